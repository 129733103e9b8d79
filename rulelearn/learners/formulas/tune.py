import json
import os

P = dict(
    slope=0.08,
    visit=0.25,
    niche=0.3,
    rows=64,
    noisy=256,
    cap=70,
    small=2500,
    smallu=100,
    big=15000,
    bigu=1000,
    take=3,
    mut=3,
    low=10,
    skew=1,
    first=300,
    round=800,
    motifs=2,
    carry=2,
    nat=1.0,
    toll=1.0,
    share=0.002,
    reach=0.15,
    rootreach=1.0,
    search=5,
    fewest=8,
    fewshare=0.01,
    freedom=0.5,
    lawtoll=0.5,
)
P.update(json.loads(os.environ.get("P", "{}")))
