"""Boards with a Lattice ECP5."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from amaranth import Const, Instance, Module, Signal
from amaranth.lib import io

from bitbeast_tools.errors import InputError

from .board import Board

_SIZES = {"12k": (12144, 32), "25k": (24288, 56), "45k": (43848, 108), "85k": (83640, 208)}
_SIZES |= {f"{kind}-{name}": size for name, size in _SIZES.items() for kind in ("um", "um5g")}
"""LUTs and block RAMs."""


@dataclass(frozen=True, kw_only=True)
class Ecp5Board(Board):
    clock_hz: int = 40_000_000
    lanes: int = 8

    family = "ecp5"
    sizes = _SIZES
    bitstream = "top.bit"
    cell = "TRELLIS_COMB"
    tools = ("yosys", "nextpnr_ecp5")
    block_shapes = ((16384, 1), (8192, 2), (4096, 4), (2048, 9), (1024, 18), (512, 36))

    @property
    def device(self) -> str:
        """As nextpnr names it, such as 85k or um-45k."""
        kind, _, size = str(self.platform.device).lower().removeprefix("lfe5").partition("-")
        return f"{kind}-".removeprefix("u-") + size.replace("f", "k")

    def pll(self) -> dict[str, Any]:
        return _pll(self.oscillator_hz, self.clock_hz)

    def add_clock(self, m: Module, platform: Any, pad: Any) -> tuple[Any, Any]:
        clock, feedback, locked = Signal(), Signal(), Signal()
        m.submodules.oscillator = oscillator = io.Buffer("i", pad)
        m.submodules.pll = Instance(
            "EHXPLLL",
            a_FREQUENCY_PIN_CLKI=f"{self.oscillator_hz / 1e6:g}",
            a_FREQUENCY_PIN_CLKOS=f"{self.clock_hz / 1e6:g}",
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOS_ENABLE="ENABLED",
            **self.pll(),
            i_CLKI=oscillator.i,
            i_CLKFB=feedback,
            i_RST=Const(0),
            i_STDBY=Const(0),
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
        )
        return clock, locked

    def constraints(self, pins: Mapping[str, Any]) -> dict[str, str]:
        lines = []
        for port, pin in pins.items():
            settings = " ".join(f"{key}={value}" for key, value in pin.attrs.items())
            lines += [
                f'LOCATE COMP "{port}" SITE "{pin.name}";',
                f'IOBUF PORT "{port}" {settings};',
            ]
        return {"top.lpf": "\n".join(lines) + "\n"}

    def pad_settings(self, pulled_up: bool) -> dict[str, Any]:
        return {"IO_TYPE": "LVCMOS33", "PULLMODE": "UP" if pulled_up else "DOWN"}

    def synthesis(self) -> str:
        return "synth_ecp5 -top top -nodsp -nolutram"

    def placement(self) -> list[tuple[str, list[str]]]:
        package = self.platform.package.upper().replace("BG", "CABGA").replace("MG", "CSFBGA")
        place = f"--{self.device} --package {package} --speed {self.platform.speed} --lpf top.lpf"
        return [
            ("nextpnr_ecp5", [*place.split(), "--textcfg", "top.config", *self.common_placement()]),
            ("ecppack", ["--compress", "top.config", self.bitstream]),
        ]


def _pll(source_hz: int, wanted_hz: int) -> dict[str, int]:
    """Dividers that give exactly `wanted_hz`, with the oscillator near 600 MHz.

    The feedback has an output of its own, so the phase detector runs at the full `source_hz`.
    """
    for multiply in sorted(range(1, 129), key=lambda n: abs(n * source_hz - 600e6)):
        divide, rest = divmod(multiply * source_hz, wanted_hz)
        if not rest and 400e6 <= multiply * source_hz <= 800e6:
            dividers = {"CLKI_DIV": 1, "CLKFB_DIV": 1, "CLKOP_DIV": multiply, "CLKOS_DIV": divide}
            phases = {"CLKOP_CPHASE": multiply - 1, "CLKOS_CPHASE": divide - 1}
            return {f"p_{key}": value for key, value in (dividers | phases).items()}
    raise InputError(f"an ECP5 PLL cannot make exactly {wanted_hz} Hz from {source_hz} Hz")
