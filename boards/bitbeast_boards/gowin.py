"""Boards with a Gowin GW1N."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from amaranth import Const, Instance, Module, Signal
from amaranth.lib import io

from bitbeast_tools.errors import InputError

from .board import Board


@dataclass(frozen=True, kw_only=True)
class GowinBoard(Board):
    low_voltage: tuple[str, ...] = ()
    """The chip's pins whose bank has 1.8 V, whatever the platform says."""

    family = "gowin"
    sizes = {"GW1N-9C": (8640, 26)}
    bitstream = "top.fs"
    cell = "LUT4"
    tools = ("yosys", "nextpnr_himbaechel_gowin", "gowin_pack")
    block_shapes = ((16384, 1), (8192, 2), (4096, 4), (2048, 9), (1024, 18), (512, 36))

    @property
    def device(self) -> str:
        """A GW1NR is a GW1N with a RAM beside it."""
        return str(getattr(self.platform, "family", None)).replace("GW1NR", "GW1N")

    @property
    def chip(self) -> str:
        return str(self.platform.family)

    def pll(self) -> dict[str, Any]:
        return _pll(self.oscillator_hz, self.clock_hz)

    def add_clock(self, m: Module, platform: Any, pad: Any) -> tuple[Any, Any]:
        clock, locked = Signal(), Signal()
        m.submodules.oscillator = oscillator = io.Buffer("i", pad)
        unused = {"RESET": 1, "RESET_P": 1, "CLKFB": 1, "PSDA": 4, "DUTYDA": 4, "FDLY": 4}
        unused |= dict.fromkeys(("FBDSEL", "IDSEL", "ODSEL"), 6)
        m.submodules.pll = Instance(
            "rPLL",
            p_FCLKIN=f"{self.oscillator_hz / 1e6:g}",
            p_DEVICE=platform.family,
            **self.pll(),
            **{f"i_{name}": Const(0, width) for name, width in unused.items()},
            i_CLKIN=oscillator.i,
            o_CLKOUT=clock,
            o_LOCK=locked,
        )
        return clock, locked

    def constraints(self, pins: Mapping[str, Any]) -> dict[str, str]:
        lines = []
        for port, pin in pins.items():
            low = {"IO_TYPE": "LVCMOS18"} if pin.name in self.low_voltage else {}
            settings = " ".join(f"{key}={value}" for key, value in {**pin.attrs, **low}.items())
            lines += [f'IO_LOC "{port}" {pin.name};', f'IO_PORT "{port}" {settings};']
        return {"top.cst": "\n".join(lines) + "\n"}

    def pad_settings(self, pulled_up: bool) -> dict[str, Any]:
        return {"IO_TYPE": "LVCMOS33", "PULL_MODE": "UP" if pulled_up else "DOWN"}

    def synthesis(self) -> str:
        return "synth_gowin -top top -nolutram -nowidelut -nodsp -setundef"

    def placement(self) -> list[tuple[str, list[str]]]:
        place = f"--vopt family={self.device} --vopt cst=top.cst --write routed.json"
        chosen = ["--device", self.platform.part, *place.split(), *self.common_placement()]
        return [
            ("nextpnr_himbaechel_gowin", chosen),
            ("gowin_pack", ["-c", "-d", self.device, "-o", self.bitstream, "routed.json"]),
        ]


def _pll(source_hz: int, wanted_hz: int) -> dict[str, int]:
    """Dividers that give exactly `wanted_hz`, within the limits of the rPLL."""
    for divide, after in product(range(1, 65), (128, 112, 96, 80, 64, 48, 32, 16, 8, 4, 2)):
        multiply, rest = divmod(wanted_hz * divide, source_hz)
        usable = source_hz / divide >= 3e6 and 400e6 <= wanted_hz * after <= 900e6
        if usable and not rest and multiply <= 64:
            return {"p_IDIV_SEL": divide - 1, "p_FBDIV_SEL": multiply - 1, "p_ODIV_SEL": after}
    raise InputError(f"a Gowin PLL cannot make exactly {wanted_hz} Hz from {source_hz} Hz")
