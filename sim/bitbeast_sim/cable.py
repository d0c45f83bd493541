"""What lies between the host and the virtual board, and what can go wrong there."""

import random
from collections import Counter
from dataclasses import dataclass

from bitbeast_model import framing
from bitbeast_model.protocol import Kind
from bitbeast_tools.errors import InputError

ABSENT_SECONDS, STALL_SECONDS = 0.5, 0.3
PSEUDO_BAUD, PSEUDO_FAST_BAUD = 38_400, 115_200
"""What stands for a core's two rates on a pseudo-terminal, which on macOS takes no unusual one."""


@dataclass(frozen=True)
class Cable:
    latency_ms: float = 0
    """Added to each round trip."""
    damage: float = 0
    """The chance that a byte is dropped, doubled or corrupted, in each direction."""
    reset_every: int = 0
    """The board loses everything after each so many bytes from the host."""
    unplug_every: int = 0
    """The same, and its port is gone for `ABSENT_SECONDS`."""
    stall_every: int = 0
    """Nothing moves for `STALL_SECONDS`."""
    junk: bool = False
    """Stale bytes reach a host that has just opened the port, after any flush of its own."""
    seed: int = 0
    uart: bool = False
    """Shift every bit through the UART even with no faults. It is several times slower."""
    fast_damage: float = 0
    """Added to `damage` while the host is at the core's fast rate."""

    def __post_init__(self) -> None:
        for chance in (self.damage, self.fast_damage):
            if not 0 <= chance <= 1:
                raise InputError(f"damage is a chance from 0 to 1, not {chance}")
        if not 0 <= self.latency_ms <= 1000:
            raise InputError(f"latency must be 0 to 1,000 ms, not {self.latency_ms}")
        if min(self.reset_every, self.unplug_every, self.stall_every) < 0:
            raise InputError("the bytes between faults cannot be below 0")

    @property
    def bit_level(self) -> bool:
        """Whether bytes go through the UART. Faults always meet it, as they would on a board."""
        faults = self.damage, self.reset_every, self.unplug_every, self.stall_every, self.junk
        return any((self.uart, self.fast_damage, *faults))


class Faults:
    """Damages bytes as a `Cable` says, and counts what it did."""

    def __init__(self, cable: Cable) -> None:
        self._cable, self._random = cable, random.Random(cable.seed)
        self.counts: Counter[str] = Counter()
        self._periods = {
            "resets": cable.reset_every,
            "unplugs": cable.unplug_every,
            "stalls": cable.stall_every,
        }
        self._received, self._junk, self._just_opened = 0, cable.junk, True

    def due(self, received: int) -> set[str]:
        """The faults that come with so many more bytes from the host."""
        before, self._received = self._received, self._received + received
        due = {name for name, n in self._periods.items() if n and before // n < self._received // n}
        if received:
            due |= {"junk"} if self._junk and self._just_opened else set()
            self._just_opened = "unplugs" in due
        self.counts.update(due)
        return due

    def junk(self) -> bytes:
        """Noise, and a sound answer to some earlier host's HELLO."""
        stale = framing.encode(bytes([Kind.IDENTITY, 0]) + self._random.randbytes(60))
        return self._random.randbytes(300) + stale + self._random.randbytes(9)

    def damage(self, data: bytes, fast: bool) -> bytes:
        if not (chance := self._cable.damage + fast * self._cable.fast_damage):
            return data
        return b"".join(
            self._damaged(byte) if self._random.random() < chance else bytes([byte])
            for byte in data
        )

    def _damaged(self, byte: int) -> bytes:
        outcomes = {
            "dropped": [],
            "doubled": [byte, byte],
            "corrupted": [byte ^ self._random.randrange(1, 256)],
        }
        fault = self._random.choice(list(outcomes))
        self.counts[fault] += 1
        return bytes(outcomes[fault])
