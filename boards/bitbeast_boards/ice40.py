"""Boards with a Lattice iCE40."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from amaranth import Const, Instance, Module, Signal
from amaranth.lib import io

from bitbeast_hdl import spram
from bitbeast_hdl.memories import RowMemory
from bitbeast_tools.errors import InputError

from .board import Board

_SIZES = {"up5k": (5280, 30), "hx1k": (1280, 16), "hx4k": (3520, 20), "hx8k": (7680, 32)}
_SIZES |= {name.replace("hx", "lp"): size for name, size in _SIZES.items()}
"""Logic cells and block RAMs."""


@dataclass(frozen=True, kw_only=True)
class Ice40Board(Board):
    clock_on_pll_pad: bool = False
    """The oscillator is wired to the PLL's own pad, which then cannot be a plain input."""

    family = "ice40"
    sizes = _SIZES
    bitstream = "top.bin"
    cell = "ICESTORM_LC"
    tools = ("yosys", "nextpnr_ice40")
    block_shapes = ((2048, 2), (1024, 4), (512, 8), (256, 16))

    @property
    def device(self) -> str:
        return str(self.platform.device).lower().removeprefix("ice40")

    def large_memory(self, width: int) -> type[RowMemory]:
        return spram.Spram if self.device == "up5k" and width <= spram.WIDTH else RowMemory

    def pll(self) -> dict[str, Any]:
        return _pll(self.oscillator_hz, self.clock_hz)

    def add_clock(self, m: Module, platform: Any, pad: Any) -> tuple[Any, Any]:
        clock, locked = Signal(), Signal()
        if self.clock_on_pll_pad:
            cell, source = "SB_PLL40_PAD", {"i_PACKAGEPIN": pad.io}
        else:
            m.submodules.oscillator = oscillator = io.Buffer("i", pad)
            cell, source = "SB_PLL40_CORE", {"i_REFERENCECLK": oscillator.i}
        m.submodules.pll = Instance(
            cell,
            p_FEEDBACK_PATH="SIMPLE",
            **self.pll(),
            **source,
            i_RESETB=Const(1),
            i_BYPASS=Const(0),
            o_PLLOUTGLOBAL=clock,
            o_LOCK=locked,
        )
        return clock, locked

    def constraints(self, pins: Mapping[str, Any]) -> dict[str, str]:
        return {"top.pcf": "".join(f"set_io {port} {pin.name}\n" for port, pin in pins.items())}

    def pad_settings(self, pulled_up: bool) -> dict[str, Any]:
        return {"IO_STANDARD": "SB_LVCMOS"} | ({"PULLUP": 1} if pulled_up else {})

    def synthesis(self) -> str:
        # Never -dsp: it drops multipliers, and they go untimed. And Yosys 0.71 lets the unused bits
        # of a ROM's block spoil the used ones, unless they are defined before the block is mapped.
        return (
            "synth_ice40 -top top -run :map_ram; memory_libmap -lib +/ice40/brams.txt\n"
            "setundef -zero -params t:$__ICE40_RAM4K_; synth_ice40 -top top -run map_ram:"
        )

    def placement(self) -> list[tuple[str, list[str]]]:
        place = f"--{self.device} --package {self.platform.package.lower()} --pcf top.pcf"
        return [
            ("nextpnr_ice40", [*place.split(), "--asc", "top.asc", *self.common_placement()]),
            ("icepack", ["top.asc", self.bitstream]),
        ]

    def programmers(
        self, bitstream: Path | str, serial_number: str | None, offset: int = 0
    ) -> list[list[str]]:
        usb = f"s:0x{self.usb.vendor_id:04x}:0x{self.usb.product_id:04x}:{serial_number}"
        options = ["-d", usb] * bool(serial_number) + ["-o", str(offset)] * bool(offset)
        # openFPGALoader ignores a serial number for boards that it programs over SPI.
        return [
            ["iceprog", *options, str(bitstream)],
            *super().programmers(bitstream, None, offset),
        ]


def _pll(source_hz: int, wanted_hz: int) -> dict[str, Any]:
    """Dividers that give exactly `wanted_hz`, within the limits of the iCE40's PLL."""
    for divide, multiply, halvings in product(range(1, 17), range(1, 129), range(1, 7)):
        compared = source_hz / divide
        oscillator = compared * multiply
        usable = 10e6 <= compared <= 133e6 and 533e6 <= oscillator <= 1066e6
        if usable and 16e6 <= wanted_hz <= 275e6 and oscillator == wanted_hz << halvings:
            filter_range = 1 + sum(compared >= mhz * 1e6 for mhz in (17, 26, 44, 66, 101))
            return {
                "p_DIVR": Const(divide - 1, 4),
                "p_DIVF": Const(multiply - 1, 7),
                "p_DIVQ": Const(halvings, 3),
                "p_FILTER_RANGE": Const(filter_range, 3),
            }
    raise InputError(
        f"an iCE40 PLL cannot make exactly {wanted_hz} Hz from {source_hz} Hz; its least is 16 MHz"
    )
