"""Checks what a run on a board needs, and gives the remedy for each problem."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from importlib.util import find_spec
from typing import Any, NamedTuple

from bitbeast.backends.serial.line import Line
from bitbeast.backends.serial.link import Link
from bitbeast.backends.serial.session import (
    SLOW_ADVICE,
    SLOW_ROUND_TRIP,
    held_by,
    round_trip,
    self_test,
)
from bitbeast_boards import DEFAULT_BOARD, Board, find_board, usb
from bitbeast_model import neuron_model
from bitbeast_model.core import Core
from bitbeast_model.programs import trace
from bitbeast_model.protocol import BAUD, Identity
from bitbeast_sim.virtual_board import VirtualBoard
from bitbeast_tools.compiler import c_library
from bitbeast_tools.errors import BitbeastError, InputError
from bitbeast_tools.yowasp import prepare_yosys, tool_version


class Finding(NamedTuple):
    """It is a problem if it has a remedy."""

    check: str
    found: str
    remedy: str | None = None


def _tools(board: Board) -> Iterator[Finding]:
    reinstall = "run `make install`, or install bitbeast again"
    if find_spec("pybullet"):
        yield Finding("physics", "PyBullet")
    else:
        yield Finding("physics", "PyBullet is missing", reinstall)
    try:
        c_library({"a.c": "int one(void) { return 1; }"}, "a.c", what="a test of the compiler")
        yield Finding("compiler", "Zig works")
    except BitbeastError as error:
        yield Finding("compiler", str(error), reinstall)
    try:
        versions = ", ".join(f"{tool} {tool_version(tool)}" for tool in board.tools)
        prepare_yosys()
        yield Finding("synthesis", versions)
    except BitbeastError as error:
        yield Finding("synthesis", str(error), reinstall)
    yield Finding("simulator", shutil.which("iverilog") or "none yet; `make sim` installs Icarus")
    names = [command[0] for command in board.programmers("top.bin", None)]
    if programmer := next(filter(None, map(shutil.which, names)), None):
        yield Finding("programmer", programmer)
    else:
        remedy = f"install {' or '.join(names)}, such as with `sudo apt install openfpgaloader`"
        yield Finding("programmer", f"there is none for the {board.name}", remedy)


def _udev_rule(board: Board) -> str:
    ids = f'ATTRS{{idVendor}}=="{board.usb.vendor_id:04x}", '
    ids += f'ATTRS{{idProduct}}=="{board.usb.product_id:04x}"'
    return f'{ids}, MODE="0660", GROUP="dialout", TAG+="uaccess"'


def _core(link: Link, identity: Identity, flash: str) -> Finding:
    try:
        model = identity.neuron_model()
    except InputError as error:
        return Finding("core", f"{held_by(identity)}: {error}", flash)
    if trace(model).fingerprint != identity.fingerprint:
        return Finding("core", f"another version of {held_by(identity)}", flash)
    self_test(link, Core(model, identity.capacity, identity.soft))
    return Finding("core", f"{held_by(identity)}, which passes its self-test")


def _port(port: str, kind: str | None, baud: int) -> Iterator[Finding]:
    try:
        here = usb.board_at(port, kind)
    except InputError as error:
        yield Finding("port", str(error), "leave out --port, to look for the board")
        return
    board = here.board if here else find_board(kind or DEFAULT_BOARD)
    flash = f"run `make flash BOARD={board.name}`, with the MODEL and BITS that you want"
    if not (here or kind):
        flash += "; or on your own microcontroller upload `bitbeast firmware`, and give its --baud"
    rule = f"put this in /etc/udev/rules.d/53-bitbeast.rules and replug: {_udev_rule(board)}"
    if here and (node := here.port.node()) and not os.access(node, os.R_OK | os.W_OK):
        yield Finding("permissions", f"a programmer may not use {node}", rule)
    if sys.platform != "win32" and not os.access(port, os.R_OK | os.W_OK):
        if os.access(port, os.F_OK):
            yield Finding("permissions", f"you may not use {port}", rule)
        else:
            yield Finding("port", f"there is no {port}", "leave out --port, to look for the board")
        return
    try:
        line = Line(port, baud)
    except InputError as error:
        yield Finding("port", str(error), "close the other program, or name another port")
        return
    yield Finding("port", port)
    with closing(line):
        try:
            identity = (link := Link(line)).greet()
            yield _core(link, identity, flash)
            seconds = round_trip(link)
        except BitbeastError as error:
            yield Finding("core", str(error), flash)
            return
    slow = SLOW_ADVICE if seconds > SLOW_ROUND_TRIP else None
    yield Finding("latency", f"{seconds * 1000:.1f} ms a round trip, at {line.baud:,} baud", slow)


def doctor(ports: Sequence[str] = (), board: str | None = None, baud: int = BAUD) -> dict[str, Any]:
    """Check the tools, and the boards at `ports` or else those that are found on USB.

    Returns the number of `problems`, and `findings`: each has `check`, `found` and `remedy`.

    Example:
        bitbeast.doctor()["problems"]
    """
    found = usb.look_for(board)
    kind = found[0].board if found else find_board(board or DEFAULT_BOARD)
    findings = list(_tools(kind))
    for port in ports or [one.port.name for one in found]:
        if port.lower() == "virtual":
            with VirtualBoard(kind, kind.core(neuron_model("tanh", 4))) as virtual:
                findings += _port(virtual.port, board, baud)
        else:
            findings += _port(port, board, baud)
    if not ports and not found:
        remedy = "plug it in with a cable that carries data, or name it with --board or --port"
        findings.append(Finding("port", "found no board on USB", remedy))
    problems = sum(finding.remedy is not None for finding in findings)
    return {"problems": problems, "findings": [finding._asdict() for finding in findings]}
