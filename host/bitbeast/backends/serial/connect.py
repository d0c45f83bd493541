"""Opens the port that the user asked for. It never chooses the virtual board by itself."""

import shlex
from collections.abc import Callable
from contextlib import ExitStack

from bitbeast.backends.serial.backend import SerialBackend
from bitbeast.backends.serial.line import Line, lasting
from bitbeast.backends.serial.session import SLOW_ADVICE, SLOW_ROUND_TRIP, Session
from bitbeast_boards import DEFAULT_BOARD, Board, catalog, find_board, usb
from bitbeast_model.core import check_integer
from bitbeast_model.definition import DEFAULT_TICK, NeuronModel
from bitbeast_model.protocol import Identity
from bitbeast_model.registry import plugins_of
from bitbeast_sim.virtual_board import VirtualBoard
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

_VIRTUAL_HZ = 200_000
"""A virtual board on a busy machine is at least this fast."""


def remedy_for(board: Board | None, model: NeuronModel, soft: bool, baud: int) -> str:
    """The line that puts a core for `model` on `board`, or else on a user's microcontroller."""
    given: dict[str, object] = {"model": model.name, "bits": model.bits}
    given |= {key: n for key, n in vars(model.widths).items() if n != model.bits}
    given |= {"tick": model.tick} if model.tick != DEFAULT_TICK else {}
    if board:
        given = {"board": board.name} | given | ({"backend": "mcu"} if soft else {})
    else:
        given |= {"baud": baud, "out": "serve"}
    files = dict.fromkeys(filter(None, (*plugins_of(model), board and catalog.plugin_of(board))))
    pairs = [*given.items(), *(("plugin", file) for file in files)]
    options = shlex.join(f"--{key.replace('_', '-')}={value}" for key, value in pairs)
    if not board:
        return f"the sketch of `bitbeast firmware {options}`"
    make = shlex.join(f"{key.upper()}={value}" for key, value in pairs)
    return f"`make flash {make}`, or " * (len(files) < 2) + f"`bitbeast flash {options}`"


def _reopener(port: str, baud: int) -> Callable[[], Line]:
    """A board that is plugged in again may have a new name, and its old one may be another's."""
    find = usb.tracker(port)

    def reopen() -> Line:
        name = find() if find else port if lasting(port) else None
        if name is None:
            raise InputError(f"the board that was at {port} is not attached")
        return Line(name, baud)

    return reopen


def the_only(found: list[usb.Attached]) -> str:
    if not found:
        raise InputError(
            "found no board on USB. Plug one in, name its port with --port DEVICE, or simulate "
            "one with --port virtual"
        )
    if len(found) > 1:
        ports = ", ".join(one.port.name for one in found)
        raise InputError(f"found boards at {ports}; give --port for each one to use")
    return found[0].port.name


def connect(
    model: NeuronModel, soft: bool, port: str, board_name: str | None, baud: int
) -> SerialBackend:
    check_integer(model)  # before a port is touched
    board, named = find_board(board_name or DEFAULT_BOARD), port.lower() not in ("virtual", "auto")
    with ExitStack() as resources:
        if port.lower() == "virtual":
            port = resources.enter_context(VirtualBoard(board, board.core(model, soft=soft))).port
        elif port.lower() == "auto":
            port = the_only(usb.look_for(board_name))
        here = usb.board_at(port, board_name)

        def remedy(held: Identity | None) -> str:
            """An unknown port is a user's microcontroller's, unless a board's core answers."""
            ours = held and (not held.soft or held.clock_hz == board.clock_hz)
            own = soft and named and not (here or board_name or ours)
            return remedy_for(None if own else here.board if here else board, model, soft, baud)

        resources.callback((line := Line(port, baud)).close)
        session = Session(line, _reopener(port, baud), model, soft, remedy)
        resources.callback(session.close)
        if here and session.round_trip > SLOW_ROUND_TRIP:
            announce(f"A round trip takes {session.round_trip * 1000:.0f} ms; {SLOW_ADVICE}")
        slowest_hz = session.identity.clock_hz / 2 if here else _VIRTUAL_HZ
        return SerialBackend(session, resources.pop_all(), slowest_hz)
