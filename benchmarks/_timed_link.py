"""Times real traffic with a model of a USB link, so that the simulator's speed does not count."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from bitbeast.backends.serial.line import Line
from bitbeast.backends.serial.link import Link, Ticket
from bitbeast_model import framing
from bitbeast_model.protocol import BAUD, HEADER_SIZE, TRAILER, WINDOW, Reply

_BYTE_SECONDS = 10 / BAUD


@dataclass
class Timeline:
    """When the host, the line to the board, and the board are next free, in seconds.

    The host's own work takes no time. The board runs a frame and sends its reply before the next.
    """

    round_trip: float
    clock_hz: float = 24e6
    host: float = 0
    line: float = 0
    board: float = 0

    def answer(self, sent: float, ticket: Ticket, reply: Reply) -> float:
        """When the reply to a frame reaches the host."""
        arrived = max(sent + self.round_trip / 2, self.line)
        self.line = arrived + len(ticket.frame) * _BYTE_SECONDS
        answer = framing.encode(bytes(HEADER_SIZE) + reply.results + bytes(TRAILER.size))
        self.board = max(self.board, self.line) + reply.clocks / self.clock_hz
        self.board += len(answer) * _BYTE_SECONDS
        return self.board + self.round_trip / 2


@contextmanager
def timed_link(round_trip: float) -> Iterator[Timeline]:
    timeline = Timeline(round_trip)

    class TimedLink(Link):
        def __init__(self, line: Line) -> None:
            super().__init__(line)
            self._submitted: dict[int, float] = {}
            self._answered = [0.0] * WINDOW

        def submit(self, commands: bytes, extra_seconds: float = 0) -> Ticket:
            ticket = super().submit(commands, extra_seconds)
            self._submitted[id(ticket)] = timeline.host
            return ticket

        def collect(self, ticket: Ticket) -> Reply:
            reply = super().collect(ticket)
            sent = max(self._submitted.pop(id(ticket)), self._answered.pop(0))
            self._answered.append(timeline.answer(sent, ticket, reply))
            timeline.host = max(timeline.host, self._answered[-1])
            return reply

    with (
        patch("bitbeast.backends.serial.session.Link", TimedLink),
        patch("bitbeast.backends.serial.session.round_trip", lambda link: round_trip),
    ):
        yield timeline
