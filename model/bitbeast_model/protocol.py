"""What the host and a core say to each other. docs/protocol.md is the full account."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from enum import IntEnum

from .core import Capacity, Core, Word
from .definition import NeuronModel, Widths, describe
from .framing import CRC_SIZE, MAX_FRAME
from .programs import trace
from .registry import neuron_model

VERSION = 2
BAUD = 2_000_000
"""The rate at which every core starts."""
BAUDS = 9600, 12_000_000
"""The least and the most that a microcontroller or a robot may be given instead."""
WINDOWS = 2, 4, 8
"""Frames that a core may let the host have unanswered. It keeps the replies to as many."""
BREAK = b"\x00\xff"
"""Sent at `BAUD`, it brings a core down from its fast rate. To any other core it is junk."""
NONCE_SIZE = 4


class Kind(IntEnum):
    """The first byte of a frame. The second is its sequence number."""

    HELLO = 0x01
    COMMANDS = 0x02
    FAST_HELLO = 0x03
    """A HELLO, after whose answer the core moves to its fast rate."""
    IDENTITY = 0x81
    RESULTS = 0x82
    STRANGER = 0x83
    """The core has had no HELLO since it was reset."""
    TELEMETRY = 0x84
    """Unasked, from a board with no host."""


class Opcode(IntEnum):
    CLEAR = 0x01
    DEFINE = 0x02
    LOAD_ROWS = 0x03
    LOAD_RECORDS = 0x04
    RESET = 0x05
    READ = 0x06
    STEP = 0x80
    """The slot is in the low seven bits."""


class Status(IntEnum):
    OK = 0
    UNKNOWN_COMMAND = 1
    TRUNCATED = 2
    NO_SUCH_SLOT = 3
    SLOT_NOT_READY = 4
    OUT_OF_RANGE = 5
    OVERLAP = 6
    REPLY_TOO_LONG = 7


DEFINITION = Word(
    {
        "first_row": 16,
        "rows": 16,
        "first_neuron": 16,
        "neurons": 16,
        "inputs": 16,
        "timing": 7,
        "random_start": 1,
        "iterations": 8,
        "jitter": 8,
    }
)
STRETCH = Word({"offset": 16, "count": 8})
"""The rows, records or states that a LOAD or READ covers."""
SEED = Word({"seed": 32})
TRAILER = Word({"status": 8, "clocks": 32})

HEADER_SIZE = 2
MAX_COMMANDS = MAX_FRAME - CRC_SIZE - HEADER_SIZE
MAX_RESULTS = MAX_COMMANDS - TRAILER.size


@dataclass(frozen=True)
class Reply:
    """What a frame of commands came to. `clocks` is how long the core spent on it."""

    results: bytes
    status: int
    clocks: int

    @classmethod
    def unpack(cls, body: bytes) -> Reply:
        return cls(body[HEADER_SIZE : -TRAILER.size], **TRAILER.unpack(body[-TRAILER.size :]))


_NAME_SIZE = 16
_IDENTITY = Word(
    {
        "version": 8,
        "window": 8,
        "clock_hz": 32,
        "fingerprint": 32,
        "tick_us": 32,
        "bits": 8,
        "weight_bits": 8,
        "state_bits": 8,
        "lanes": 8,
        "slots": 8,
        "neurons": 16,
        "rows": 16,
        "signals": 16,
        "fast_baud": 32,
    }
)
IDENTITY_SIZE = _IDENTITY.size + _NAME_SIZE
"""The least size. A mixture's name may be longer, and runs to the end of the frame."""


@dataclass(frozen=True)
class Identity:
    """A core's answer to HELLO."""

    model: str
    capacity: Capacity
    soft: bool
    version: int
    window: int
    fast_baud: int
    """0 if it has no rate but the first."""
    clock_hz: int
    fingerprint: int
    tick_us: int
    bits: int
    weight_bits: int
    state_bits: int

    @classmethod
    def of(
        cls, core: Core, clock_hz: int, window: int = WINDOWS[0], fast_baud: int = 0
    ) -> Identity:
        model = core.model
        return cls(
            model.name,
            core.capacity,
            core.soft,
            VERSION,
            window,
            fast_baud,
            clock_hz,
            trace(model).fingerprint,
            round(model.tick * 1e6),
            **asdict(model.widths),
        )

    def neuron_model(self) -> NeuronModel:
        """Our model of that name and those widths. Its fingerprint may yet differ."""
        widths = {"weight_bits": self.weight_bits, "state_bits": self.state_bits}
        return neuron_model(self.model, self.bits, **widths, tick=self.tick_us / 1e6)

    def describe(self) -> str:
        widths = Widths(self.bits, self.weight_bits, self.state_bits)
        return describe(self.model, widths, self.tick_us / 1e6)

    def pack(self) -> bytes:
        numbers = _IDENTITY.pack(
            vars(self) | asdict(self.capacity) | ({"lanes": 0} if self.soft else {})
        )
        return numbers + self.model.encode().ljust(_NAME_SIZE, b"\0")

    @classmethod
    def unpack(cls, data: bytes) -> Identity:
        numbers = _IDENTITY.unpack(data)
        soft, numbers["lanes"] = numbers["lanes"] == 0, numbers["lanes"] or 1
        capacity = Capacity(**{field.name: numbers.pop(field.name) for field in fields(Capacity)})
        name = data[_IDENTITY.size :].rstrip(b"\0").decode(errors="replace")
        return cls(name, capacity, soft, **numbers)
