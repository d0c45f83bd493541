"""Each model's iCEBreaker core: cells, Fmax, and the clocks of a tick of the pole's network.

Name models to build only those. A first run of them all takes about 40 minutes.
"""

import sys

from bitbeast.catalog import make_task, resolve
from bitbeast_boards import find_board
from bitbeast_boards.build import build
from bitbeast_model import built_in_models
from bitbeast_sim.clocks import clocks_a_tick
from bitbeast_sim.compiled import Conversation
from bitbeast_sim.netlist import check_netlist, power_up

board = find_board("icebreaker")
print(
    "| Model | Bits | Lanes | Neurons | Signals a slot | Logic cells | Fmax, MHz | Clocks a tick |"
)
print("|" + " --- |" * 8)
for name in sys.argv[1:] or built_in_models():
    for bits in (1, 4, 8):
        task = make_task(resolve({"task": "pole", "model": name, "bits": bits}))
        core = board.core(task.model)
        built = build(board, board.design(core), str(task.model))
        check_netlist(board, built, core)
        clocks = clocks_a_tick(Conversation(power_up(board, built)), core, task.encoding.largest())
        holds = (getattr(core.capacity, key) for key in ("lanes", "neurons", "signals"))
        row = f"`{name}`", bits, *holds, built.logic_cells, f"{built.fmax_mhz:.1f}", round(clocks)
        print("|", " | ".join(map(str, row)), "|", flush=True)
