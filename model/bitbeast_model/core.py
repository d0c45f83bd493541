"""What a core is generated for, and the layout of its memory words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from bitbeast_tools.errors import InputError

from .definition import NeuronModel
from .network import MAX_SIGNALS

LANES = (1, 2, 4, 8, 16)
MAX_SLOTS = 128


def check_integer(model: NeuronModel) -> None:
    if model.bits is None:
        raise InputError("floating point runs on the host only; hardware needs 1 to 8 bits")


@dataclass(frozen=True)
class Word:
    """Unsigned fields packed from the least significant bit. On the wire it is little-endian."""

    widths: Mapping[str, int]

    @cached_property
    def bits(self) -> int:
        return sum(self.widths.values())

    @cached_property
    def size(self) -> int:
        """Bytes on the wire."""
        return (self.bits + 7) // 8

    def pack(self, values: Mapping[str, int]) -> bytes:
        word = 0
        for name, width in reversed(list(self.widths.items())):
            if not 0 <= (value := int(values[name])) < 1 << width:
                raise ValueError(f"{name} = {value} does not fit {width} bits")
            word = word << width | value
        return word.to_bytes(self.size, "little")

    def unpack(self, data: bytes) -> dict[str, int]:
        word, values = int.from_bytes(data[: self.size], "little"), {}
        for name, width in self.widths.items():
            values[name] = word & (1 << width) - 1
            word >>= width
        return values


@dataclass(frozen=True)
class Capacity:
    """The size of a core. Slots share `neurons` and `rows`; `signals` is the limit for each one."""

    lanes: int = 4
    """Synapses read in one clock: a row of synapse memory."""
    slots: int = MAX_SLOTS
    neurons: int = 1024
    rows: int = 16384
    signals: int = 512

    def __post_init__(self) -> None:
        if self.lanes not in LANES:
            raise InputError(f"lanes must be 1, 2, 4, 8 or 16, not {self.lanes}")
        limits = {"slots": MAX_SLOTS, "neurons": 65535, "rows": 65535, "signals": MAX_SIGNALS}
        for name, most in limits.items():
            if not 2 <= getattr(self, name) <= most:
                raise InputError(f"a core has 2 to {most} {name}, not {getattr(self, name)}")

    def facts(self) -> dict[str, int]:
        return vars(self) | {"synapses": self.synapses}

    @property
    def synapses(self) -> int:
        return self.rows * self.lanes


@dataclass(frozen=True)
class Core:
    model: NeuronModel
    capacity: Capacity
    soft: bool = False
    """Firmware on a processor, whose rows have one lane, and not the neuron array."""

    def __post_init__(self) -> None:
        check_integer(self.model)

    @property
    def bits(self) -> int:
        return self.model.signal.width

    @cached_property
    def synapse(self) -> Word:
        """One lane of a row. A table entry takes the place of a synapse, from its lowest bit."""
        source = max((self.capacity.signals - 1).bit_length(), self.bits * self.model.has_table)
        kind = max(len(self.model.links) - 1, 0).bit_length()
        return Word({"source": source, "kind": kind, "weight": self.model.synapse_weight.width})

    @cached_property
    def record(self) -> Word:
        """What is fixed about a neuron."""
        pointer = self.capacity.synapses.bit_length()
        own = {"end": pointer, "table": pointer * self.model.has_table, "wait": 1, "report": 1}
        fields = self.model.parameter_fields
        return Word(own | {f"parameter.{name}": field.width for name, field in fields.items()})

    @cached_property
    def state(self) -> Word:
        """What changes in a neuron."""
        return Word({name: field.width for name, field in self.model.variables.items()})

    @cached_property
    def emitted(self) -> Word:
        """What links read of a neuron or an input."""
        return Word({name: self.state.widths[name] for name in self.model.emits})

    @property
    def row_size(self) -> int:
        """Bytes of a row on the wire."""
        return self.synapse.size * self.capacity.lanes

    @cached_property
    def levels_a_byte(self) -> int:
        return 8 // self.bits
