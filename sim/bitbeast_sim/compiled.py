"""A design with a UART, compiled into a library and run in this process."""

import ctypes
import weakref
from pathlib import Path

from amaranth.lib import wiring

from bitbeast_hdl import netlist
from bitbeast_model import framing
from bitbeast_model.protocol import BAUD, HEADER_SIZE, NONCE_SIZE, Identity, Kind, Reply
from bitbeast_tools import compiler
from bitbeast_tools.cache import cached, packaged
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.yowasp import tool_version, yosys, yosys_share

PATIENCE = 100_000
"""Clocks that one call runs for, at most, after its last byte."""
_LONGEST_ANSWER = 200
"""Calls that `Conversation` waits for a reply."""


def compile_design(design: wiring.Component, what: str) -> Path:
    """The library in which CXXRTL simulates `design`."""
    sources, read = netlist.sources(design, netlist.to_rtlil(design))
    script = f"{read}\nread_verilog spram.v; hierarchy -top top; proc; flatten\n"
    script += "opt -fast -noff; opt_clean -purge; opt -fast; write_cxxrtl -g0 top.cc"

    def build(folder: Path) -> None:
        yosys(script, folder)
        runtime = yosys_share() / "include/backends/cxxrtl/runtime"
        compiler.compile_library(folder, "harness.cc", ["-w", f"-I{runtime}"])

    folder = cached(
        "cxxrtl",
        sources | harness("cxxrtl_design.h"),
        build,
        recipe=(script, tool_version("yosys"), compiler.recipe()),
        doing=f"Compiling the virtual board for {what} (once; about 15 s)",
    )
    return folder / compiler.LIBRARY


def harness(design: str) -> dict[str, str]:
    """The sources that go around a design. `design` names the header that simulates it."""
    sources = packaged(__package__, "harness.cc", "spram.v", design)
    return {"design.h": sources.pop(design)} | sources


class Compiled:
    """One powered-up copy of the design in `library`. `divisor` is clocks a bit at our end."""

    def __init__(self, library: Path, divisor: int) -> None:
        self._library = lib = ctypes.CDLL(str(library))
        lib.board_new.restype = ctypes.c_void_p
        self._board = ctypes.c_void_p(lib.board_new())
        weakref.finalize(self, lib.board_free, self._board)
        self.divisor, self.idle = divisor, False

    def run(self, data: bytes, patience: int = PATIENCE) -> bytes:
        """Send `data` and return what came back. Unless `idle`, call again for more."""
        idle = self._library.board_run(self._board, self.divisor, data, len(data), patience)
        self.idle = bool(idle)
        heard = ctypes.c_void_p()
        count = self._library.board_heard(self._board, ctypes.byref(heard))
        return ctypes.string_at(heard, count)


class Conversation:
    """Frames in lock step with a compiled design, over a line with no faults.

    It moves to the design's fast rate, if that has one.
    """

    def __init__(self, design: Compiled) -> None:
        self._design, self._decoder, self._number = design, framing.Decoder(), 0
        design.run(bytes([framing.END]) * 16)  # while it comes out of reset
        greeting = self._ask(Kind.HELLO, bytes(NONCE_SIZE))
        self.identity = Identity.unpack(greeting[HEADER_SIZE + NONCE_SIZE :])
        if self.identity.fast_baud:
            self._ask(Kind.FAST_HELLO, bytes(NONCE_SIZE))
            design.divisor = design.divisor * BAUD // self.identity.fast_baud

    def exchange(self, commands: bytes) -> Reply:
        return Reply.unpack(self._ask(Kind.COMMANDS, commands))

    def _ask(self, kind: Kind, payload: bytes) -> bytes:
        data = framing.encode(bytes([kind, self._number]) + payload)
        self._number = (self._number + 1) % 256
        for _ in range(_LONGEST_ANSWER):
            if bodies := self._decoder.feed(self._design.run(data)):
                return bodies[0]
            if self._design.idle:
                break
            data = b""
        raise BitbeastError("the simulated design did not answer a sound frame")
