"""What bitbeast needs to know about a board, and the largest core that it holds."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

from amaranth import Module
from amaranth.lib import wiring

from bitbeast_firmware.mcu import firmware, mcu_core
from bitbeast_hdl import cost, soft_core
from bitbeast_hdl.datapath import sense_pipeline
from bitbeast_hdl.memories import RowMemory
from bitbeast_hdl.serial_core import SerialCore
from bitbeast_hdl.uart import MIN_DIVISOR
from bitbeast_model.core import LANES, Capacity, Core
from bitbeast_model.definition import NeuronModel
from bitbeast_model.protocol import BAUD, WINDOWS
from bitbeast_model.registry import neuron_model
from bitbeast_tools.errors import InputError, unknown

BUTTON = "button"
"""In place of a pin: the first button on the board itself."""
_FULLEST = 0.97
"""The share of the logic cells that a core may be estimated to take."""
_ROOMY = 0.9
"""The same for a wider window, which must never be what keeps a core from fitting."""
_SYNAPSES_A_NEURON = 16
"""The balance that a core's memories aim for."""


@dataclass(frozen=True)
class Usb:
    """How a board shows on USB. Its product string starts with `product`."""

    vendor_id: int
    product_id: int
    product: str
    uart_interface: int = 0
    distinctive: bool = True
    """If other products look the same, it is found only when the user names the board."""
    blank: str | None = None
    """Its product string if its EEPROM is empty. It then counts only at a named port."""
    bauds: tuple[int, ...] = ()
    """The rates above 2 Mbaud that its chip makes exactly."""


FT2232H_BAUDS = 3_000_000, 4_000_000, 6_000_000, 12_000_000


@dataclass(frozen=True, kw_only=True)
class Board(ABC):
    """An amaranth-boards platform with a `uart` resource. A subclass knows one family of FPGA."""

    name: str
    platform: Any
    usb: Usb
    loader_name: str
    """What openFPGALoader calls it."""
    clock_hz: int = 24_000_000
    lanes: int = 4
    leds: tuple[int, ...] = (0, 1)
    """The `led` resources for activity and for a fault."""
    button: int = 0
    """The `button` resource that arms a robot."""
    headers: tuple[str, ...] = ()
    """What is printed beside each of the platform's connectors, if not its name and number."""
    held_high: tuple[str, ...] = ()
    """The chip's pins that every design must drive high."""
    shared: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Header pins, and the other part of the board that each leads to."""
    advice: str = "`bitbeast doctor` may say why"
    """What the user is told if its programmer fails."""

    family: ClassVar[str]
    """The family of FPGA, as Yosys names it."""
    sizes: ClassVar[Mapping[str, tuple[int, int]]]
    """Each device's logic cells and block RAMs."""
    bitstream: ClassVar[str]
    """The file that `placement` leaves."""
    cell: ClassVar[str]
    """What nextpnr calls a logic cell."""
    tools: ClassVar[tuple[str, ...]]
    block_shapes: ClassVar[tuple[tuple[int, int], ...]]
    """The depths and widths that a block RAM can take."""

    def __post_init__(self) -> None:
        if self.clock_hz % BAUD or self.clock_hz < MIN_DIVISOR * BAUD:
            raise InputError(f"the {self.name}'s clock_hz must be 4 or more whole times {BAUD:,}")
        if self.device not in self.sizes:
            raise InputError(
                f"{self.name}: {unknown(f'{self.family} device', self.device, self.sizes)}"
            )
        resources = {(resource.name, resource.number) for resource in self.platform.resources}
        if (clock := self.platform.default_clk, 0) not in resources:
            raise InputError(
                f"the {self.name}'s clock {clock} is inside its chip, and too inexact for a UART; "
                "set its platform's default_clk to a resource with a crystal"
            )
        for needed in (("uart", 0), ("led", self.leds[0])):
            if needed not in resources:
                raise InputError(f"the {self.name}'s platform has no {needed[0]} {needed[1]}")
        self.pll()

    @property
    def oscillator_hz(self) -> int:
        return round(self.platform().default_clk_frequency)

    @property
    @abstractmethod
    def device(self) -> str:
        """The chip, as nextpnr names it."""

    @property
    def chip(self) -> str:
        """The chip, as its maker names it."""
        return str(self.platform.device)

    @abstractmethod
    def pll(self) -> dict[str, Any]:
        """The parameters that make `clock_hz` from the oscillator. It refuses if there are none."""

    @abstractmethod
    def add_clock(self, m: Module, platform: Any, pad: Any) -> tuple[Any, Any]:
        """Make `clock_hz` from the oscillator. Returns the clock, and whether it is steady."""

    @abstractmethod
    def constraints(self, pins: Mapping[str, Any]) -> dict[str, str]:
        """The files that tie each top-level port to its pin."""

    @abstractmethod
    def pad_settings(self, pulled_up: bool) -> dict[str, Any]:
        """The attributes of a 3.3 V pin."""

    def header_pins(self) -> dict[str, str]:
        """The chip's pin behind each name such as pmod1a.3."""
        usual = [f"{each.name}{each.number}" for each in self.platform.connectors]
        return {
            f"{header}.{pin}".lower(): pad
            for header, connector in zip(
                self.headers or usual, self.platform.connectors, strict=True
            )
            for pin, pad in connector.mapping.items()
        }

    def port_of(self, pin: str) -> str:
        return re.sub(r"\W", "_", pin.replace("+", "p").replace("-", "n"))

    @property
    def has_button(self) -> bool:
        return any(
            (each.name, each.number) == (BUTTON, self.button) for each in self.platform.resources
        )

    def own_pins(self) -> dict[str, str]:
        """The chip's pins that every design uses, and what for."""
        used = {(self.platform.default_clk, 0), ("uart", 0), (BUTTON, self.button)}
        used |= {("led", number) for number in self.leds}
        return {
            pad: f"the board's {each.name}"
            for each in self.platform.resources
            if (each.name, each.number) in used
            for part in each.ios
            for pins in getattr(part, "ios", [part])
            for pad in getattr(pins, "names", ())
        }

    @abstractmethod
    def synthesis(self) -> str:
        """The Yosys commands that map the design to cells."""

    @abstractmethod
    def placement(self) -> list[tuple[str, list[str]]]:
        """The tools, with arguments, from top.json to the bitstream and report.json."""

    def programmers(
        self, bitstream: Path | str, serial_number: str | None, offset: int = 0
    ) -> list[list[str]]:
        """Commands that program this board, the preferred one first."""
        chosen = ["--ftdi-serial", serial_number] if serial_number else []
        chosen += ["-o", str(offset)] * bool(offset)
        return [["openFPGALoader", "-b", self.loader_name, *chosen, "-f", str(bitstream)]]

    def common_placement(self) -> list[str]:
        timing = f"--freq {self.clock_hz / 1e6:g} --timing-allow-fail --report report.json"
        return f"--json top.json --seed 1 {timing}".split()

    def large_memory(self, width: int) -> type[RowMemory]:
        """The kind of memory for the array's rows, or the soft core's RAM."""
        return RowMemory

    def _holds(self, buffers: list[tuple[int, int]], depth: int, width: int) -> bool:
        buffers = buffers + [(depth, width)] * self.large_memory(width).in_block_ram
        return self.sizes[self.device][1] >= sum(
            min(-(-words // deep) * -(-bits // wide) for deep, wide in self.block_shapes)
            for words, bits in buffers
        )

    def holds(self, core: Core, window: int = WINDOWS[0]) -> bool:
        """Whether its memories are large enough."""
        if core.soft:
            return self._holds(
                soft_core.buffers(firmware(core, self.clock_hz)), soft_core.RAM_WORDS, 32
            )
        return self._holds(
            cost.buffers(core, window), core.capacity.rows, core.synapse.bits * core.capacity.lanes
        )

    def core(self, model: NeuronModel, lanes: int | None = None, *, soft: bool = False) -> Core:
        """The largest core for `model` that fits. An array has the board's lanes, or else fewer."""
        if not soft:
            return self._array(model, lanes)
        if lanes is not None:
            raise InputError("the soft core has no lanes; leave out --lanes, or use --backend fpga")
        if not self.holds(core := mcu_core(model)):
            raise InputError(
                f"the soft core for {model} does not fit the memories of the {self.name}; "
                "--backend fpga takes less"
            )
        return core

    def _array(self, model: NeuronModel, lanes: int | None) -> Core:
        sense_pipeline(model)  # refuses a model before any gateware is made
        if lanes is not None and (core := self._largest(model, lanes)):
            return core
        fewer = (n for n in reversed(LANES) if (n <= self.lanes if lanes is None else n < lanes))
        core = next(filter(None, (self._largest(model, count) for count in fewer)), None)
        if core and lanes is None:
            return core
        if core:
            remedy = f"with {lanes} lanes; --lanes {core.capacity.lanes} would fit"
        else:
            narrower = (neuron_model(model.name, n) for n in range(model.signal.width, 0, -1))
            fits = next((each for each in narrower if self._largest(each, 1)), None)
            remedy = f"even with one lane; {fits or 'no width of it'} would fit"
        raise InputError(f"a core for {model} does not fit the {self.name} {remedy}")

    def _largest(self, model: NeuronModel, lanes: int) -> Core | None:
        if cost.logic_cells(Core(model, Capacity(lanes))) > _FULLEST * self.sizes[self.device][0]:
            return None
        sizes = product(_halves(4096, 32), _halves(16384, 32), _halves(512, 32))
        capacities = [Capacity(lanes, neurons=n, rows=r, signals=s) for n, r, s in sizes if s <= n]
        cores = (Core(model, each) for each in sorted(capacities, key=_worth, reverse=True))
        return next(filter(self.holds, cores), None)

    def window(self, core: Core) -> int:
        """The most unanswered frames whose buffers fit in what the array leaves free."""
        cells = _ROOMY * self.sizes[self.device][0]
        fitting = (n for n in WINDOWS if self.holds(core, n) and cost.logic_cells(core, n) <= cells)
        return max(fitting, default=WINDOWS[0])

    def fast_baud(self, divisor: int | None = None) -> int:
        """The USB chip's highest rate whose bits take enough whole clocks, or 0 if none does."""
        clock_hz = self.clock_hz if divisor is None else divisor * BAUD
        rates = (n for n in self.usb.bauds if clock_hz % n == 0 and clock_hz >= MIN_DIVISOR * n)
        return max(rates, default=0)

    def least_divisor(self, core: Core) -> int:
        """The fewest clocks a bit at `BAUD` with which a simulation still has each rate."""
        fast_baud = 0 if core.soft else self.fast_baud()
        return MIN_DIVISOR * (fast_baud or BAUD) // BAUD

    def design(self, core: Core, divisor: int | None = None) -> wiring.Component:
        """The gateware, without pins or clock. Only a simulation changes `divisor`."""
        divisor = self.clock_hz // BAUD if divisor is None else divisor
        if core.soft:
            rom = firmware(core, self.clock_hz)
            return soft_core.SoftCore(rom, divisor=divisor, ram=self.large_memory(32))
        return SerialCore(
            core,
            clock_hz=self.clock_hz,
            divisor=divisor,
            window=self.window(core),
            fast_baud=self.fast_baud(divisor),
            rows=self.large_memory(core.synapse.bits * core.capacity.lanes),
        )


def _halves(most: int, least: int) -> list[int]:
    return [most >> places for places in range((most // least).bit_length())]


def _worth(capacity: Capacity) -> tuple[int, ...]:
    balanced = min(capacity.neurons, capacity.synapses // _SYNAPSES_A_NEURON, 1024)
    return balanced * capacity.signals, balanced, capacity.synapses, capacity.neurons
