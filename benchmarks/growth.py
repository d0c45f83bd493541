"""A pole run on `analytic` at ten times each size: do time and memory outgrow the work?

Work is counted as ticks times links. Memory is the peak of the process.
"""

import json
import tempfile

from _earlier import ROOT, python

RUN = """
import json, resource, sys, time, bitbeast
keys = json.loads(sys.argv[2]) | {"engine": "analytic", "jobs": 1}
bitbeast.evolve("pole", sys.argv[1] + "/warm", **keys | {"generations": 1})
began = time.process_time()
ticks = bitbeast.evolve("pole", sys.argv[1] + "/timed", **keys)["ticks"]
print(time.process_time() - began, ticks, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
USUAL = {"population": 50, "generations": 50, "neurons": 4, "episodes": 5}


def measured(keys: dict[str, int]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        printed = python(ROOT, "-c", RUN, folder, json.dumps(keys))[0] or ""
    seconds, ticks, memory = map(float, printed.split())
    return [ticks * keys["neurons"] * (keys["neurons"] + 4), seconds, memory]


usual = measured(USUAL)
for key, size in USUAL.items():
    ratios = (a / b for a, b in zip(measured(USUAL | {key: 10 * size}), usual, strict=True))
    print("{}: {:.1f} times the work, {:.1f} the time, {:.2f} the memory".format(key, *ratios))
