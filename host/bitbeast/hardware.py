"""Building and programming boards, as Python calls. Each returns what `--json` prints."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from bitbeast_boards import DEFAULT_BOARD, find_board
from bitbeast_boards import boards as known_boards
from bitbeast_boards.build import build as build_bitstream
from bitbeast_boards.flash import flash as program
from bitbeast_boards.usb import attached
from bitbeast_model.core import Core, check_integer
from bitbeast_model.definition import NeuronModel
from bitbeast_sim.netlist import check_netlist
from bitbeast_tools.errors import InputError


def is_soft(backend: str) -> bool:
    if backend.lower() not in ("fpga", "mcu"):
        raise InputError(f"a board takes the fpga or the mcu backend, not {backend!r}")
    return backend.lower() == "mcu"


def _capacity(core: Core) -> dict[str, int]:
    return vars(core.capacity) | {"synapses": core.capacity.synapses}


def boards(model: NeuronModel) -> dict[str, Any]:
    """Each kind of board, what its array and its soft core hold of `model`, and where it is."""
    check_integer(model)
    listed = []
    for board in known_boards().values():
        entry: dict[str, Any] = {"name": board.name, "device": board.platform.device}
        for backend in ("fpga", "mcu"):
            entry[backend] = None
            with suppress(InputError):
                entry[backend] = _capacity(board.core(model, soft=is_soft(backend)))
        listed.append(entry | {"ports": [one.port.name for one in attached([board])]})
    return {"boards": listed}


def build(
    model: NeuronModel,
    board: str = DEFAULT_BOARD,
    *,
    backend: str = "fpga",
    lanes: int | None = None,
    out: str | Path = "build",
) -> dict[str, Any]:
    """Build the largest core for `model` that `board` holds, and put its bitstream in `out`.

    A bitstream that misses timing, or whose netlist differs from the golden model, is refused.
    """
    target = find_board(board)
    core = target.core(model, lanes, soft=is_soft(backend))
    built = build_bitstream(target, target.design(core), str(model))
    check_netlist(target, built, core)
    capacity = core.capacity
    kind = "mcu" if core.soft else f"{capacity.lanes}lanes"
    name = f"{target.name}-{model.label}-{kind}{built.bitstream.suffix}"
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
        bitstream = shutil.copyfile(built.bitstream, Path(out) / name)
    except OSError as error:
        raise InputError(f"cannot copy {built.bitstream} to {out}: {error.strerror}") from None
    return {
        "bitstream": str(bitstream.absolute()),
        **{key: getattr(built, key) for key in ("logic_cells", "clock_mhz", "fmax_mhz")},
        "capacity": _capacity(core),
    }


def flash(
    model: NeuronModel, board: str = DEFAULT_BOARD, *, port: str | None = None, **options: Any
) -> dict[str, Any]:
    """`build`, and program the attached board. With several attached, `port` says which."""
    built = build(model, board, **options)
    return built | {"port": program(find_board(board), Path(built["bitstream"]), port)}
