% drifts(From, To): a leaf dropped into one water turns up in the other.

pos(drifts(spring, brook)). pos(drifts(spring, mill_pond)). pos(drifts(mill_pond, creek)).
pos(drifts(mill_pond, sea)). pos(drifts(tarn, reservoir)). pos(drifts(beck, reservoir)).
pos(drifts(canal, sea)). pos(drifts(reservoir, estuary)). pos(drifts(marsh, creek)).
pos(drifts(marsh, sea)). pos(drifts(ditch, estuary)). pos(drifts(glacier, torrent)).
pos(drifts(glacier, outflow)). pos(drifts(glacier, sea)). pos(drifts(lake, estuary)).
pos(drifts(river, estuary)). pos(drifts(torrent, estuary)). pos(drifts(creek, sea)).

neg(drifts(spring, creek)). neg(drifts(spring, sea)). neg(drifts(brook, creek)).
neg(drifts(brook, estuary)). neg(drifts(tarn, canal)). neg(drifts(beck, river)).
neg(drifts(tarn, sea)). neg(drifts(sea, river)). neg(drifts(creek, marsh)).
neg(drifts(lake, river)). neg(drifts(marsh, outflow)). neg(drifts(canal, creek)).
neg(drifts(glacier, reservoir)). neg(drifts(estuary, lake)). neg(drifts(outflow, torrent)).
neg(drifts(ditch, mill_pond)). neg(drifts(river, creek)). neg(drifts(sea, estuary)).
