"""Times real traffic with a model of a USB link, so that the simulator's speed does not count."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from bitbeast.backends.serial.link import Link, Ticket
from bitbeast_boards import Board
from bitbeast_model import framing
from bitbeast_model.protocol import BAUD, HEADER_SIZE, TRAILER, Identity, Reply


@dataclass
class Timeline:
    """When the host, the line to the board, and the board are next free, in seconds.

    The board runs a frame and sends its reply before the next.
    """

    round_trip: float
    baud: int
    host: float = 0
    line: float = 0
    board: float = 0
    working: float = 0
    """The host's processor time."""
    submitted: deque[float] = field(default_factory=deque)
    answered: deque[float] = field(default_factory=deque)
    """When each place in the window came free."""

    def work(self, seconds: float) -> None:
        self.host, self.working = self.host + seconds, self.working + seconds

    def wait(self, sent: int, computing: float, answer: int) -> None:
        """For the reply to the oldest frame. `sent` and `answer` are bytes."""
        left = max(self.submitted.popleft(), self.answered.popleft())
        self.line = max(left + self.round_trip / 2, self.line) + sent * 10 / self.baud
        self.board = max(self.board, self.line) + computing + answer * 10 / self.baud
        self.answered.append(self.board + self.round_trip / 2)
        self.host = max(self.host, self.answered[-1])


@contextmanager
def timed_link(board: Board, round_trips: Sequence[float]) -> Iterator[list[Timeline]]:
    """A timeline for each round trip, from the greeting on. The host plans for the shortest.

    Its work takes the processor time that it really took, system calls and polling included.
    """
    timelines = [Timeline(each, board.fast_baud() or BAUD) for each in round_trips]
    since = 0.0

    def count() -> None:
        seconds = time.process_time() - since
        for timeline in timelines:
            timeline.work(seconds)

    class TimedLink(Link):
        def greet(self) -> Identity:
            nonlocal since
            identity = super().greet()
            for timeline in timelines:
                timeline.answered.extend([0] * identity.window)
            since = time.process_time()
            return identity

        def submit(self, commands: bytes, extra_seconds: float = 0) -> Ticket:
            nonlocal since
            ticket = super().submit(commands, extra_seconds)
            count()
            for timeline in timelines:
                timeline.submitted.append(timeline.host)
            since = time.process_time()
            return ticket

        def collect(self, ticket: Ticket) -> Reply:
            nonlocal since
            count()
            since = time.process_time()
            reply = super().collect(ticket)
            reading = time.process_time() - since  # which cannot begin before the reply comes
            answer = framing.encode(bytes(HEADER_SIZE) + reply.results + bytes(TRAILER.size))
            for timeline in timelines:
                timeline.wait(len(ticket.frame), reply.clocks / board.clock_hz, len(answer))
                timeline.work(reading)
            since = time.process_time()
            return reply

    with (
        patch("bitbeast.backends.serial.session.Link", TimedLink),
        patch("bitbeast.backends.serial.session.round_trip", lambda link: min(round_trips)),
    ):
        yield timelines
    count()
