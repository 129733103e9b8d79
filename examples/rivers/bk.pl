% Made-up waters, as a task in Popper's layout. Try:
%   rulelearn learn examples/rivers

flows_into(spring, brook). flows_into(brook, mill_pond). flows_into(mill_pond, creek).
flows_into(creek, river). flows_into(river, estuary). flows_into(estuary, sea).
flows_into(tarn, beck). flows_into(beck, reservoir). flows_into(reservoir, canal).
flows_into(canal, river). flows_into(marsh, ditch). flows_into(ditch, creek).
flows_into(glacier, torrent). flows_into(torrent, lake). flows_into(lake, outflow).
flows_into(outflow, estuary).

dammed(mill_pond). dammed(reservoir).
salty(estuary). salty(sea).
