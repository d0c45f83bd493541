"""A pole run through a cable with every fault: what was injected, and what was sent again."""

import tempfile
from typing import Any

import bitbeast
from bitbeast_boards import find_board
from bitbeast_sim.cable import Cable
from bitbeast_sim.virtual_board import VirtualBoard

CABLE = Cable(damage=0.001, reset_every=30_000, unplug_every=50_000, stall_every=40_000, junk=True)


def digest(**setup: Any) -> str | None:
    setup |= {"episodes": 2, "validation_episodes": 2, "test_episodes": 10}
    setup |= {"engine": "analytic", "population": 10, "generations": 5, "jobs": 1}
    with tempfile.TemporaryDirectory() as folder:
        return bitbeast.evolve("pole", folder, **setup)["digest"]


board, native = find_board("icebreaker"), digest()
for backend in ("fpga", "mcu"):
    core = board.core(bitbeast.neuron_model("tanh"), soft=backend == "mcu")
    with VirtualBoard(board, core, CABLE) as virtual:
        same = digest(backend=backend, port=virtual.port) == native
    print(f"{backend}: {'the native' if same else 'ANOTHER'} digest, after {dict(virtual.faults)}")
