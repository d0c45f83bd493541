"""What a board with no host says after each tick. docs/protocol.md gives the format."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bitbeast_tools.errors import InputError

from .controller import Controller
from .core import Word
from .framing import CRC_SIZE
from .protocol import Kind
from .unrolled import state_name

HEADER = Word({"kind": 8, "part": 8, "fingerprint": 32, "tick": 31, "armed": 1})
PART_SIZE = 240


class Report(NamedTuple):
    """`states` has a row of codes for each live neuron."""

    tick: int
    armed: bool
    levels: list[int]
    states: list[list[int]]


class Telemetry:
    def __init__(self, controller: Controller) -> None:
        model, self._live = controller.network.model, controller.network.wiring.live
        self._inputs, self._variables = len(controller.sensors), model.variables
        self.fingerprint = zlib.crc32(controller.to_text().encode())
        self.word = Word(
            {f"level_{index}": model.signal.width for index in range(self._inputs)}
            | {
                state_name(n, key): f.width
                for n in self._live
                for key, f in model.variables.items()
            }
        )
        self.parts = -(-self.word.size // PART_SIZE)
        self.size = self.word.size + self.parts * (HEADER.size + CRC_SIZE + 2)
        """Bytes a tick, if none is escaped."""

    def reports(self, bodies: Iterable[bytes]) -> Iterator[Report]:
        """From the bodies of frames. A tick that has lost a part is left out."""
        parts: dict[tuple[int, int], bytes] = {}
        for body in bodies:
            if len(body) <= HEADER.size or body[0] != Kind.TELEMETRY:
                continue
            header = HEADER.unpack(body)
            if header["fingerprint"] != self.fingerprint:
                raise InputError("the board holds another controller; flash this one, or name that")
            parts = parts if header["part"] else {}
            parts[header["tick"], header["part"]] = body[HEADER.size :]
            if list(parts) == [(header["tick"], part) for part in range(self.parts)]:
                codes = list(self.word.unpack(b"".join(parts.values())).values())
                size = len(self._variables)
                states = [codes[at : at + size] for at in range(self._inputs, len(codes), size)]
                yield Report(header["tick"], bool(header["armed"]), codes[: self._inputs], states)
