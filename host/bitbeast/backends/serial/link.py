"""The host's end of the protocol: numbered frames, sent again until they are answered."""

import secrets
import time
from collections import deque
from dataclasses import dataclass

from bitbeast.backends.serial.line import Line, Unplugged
from bitbeast_model import framing
from bitbeast_model.protocol import (
    BREAK,
    HEADER_SIZE,
    IDENTITY_SIZE,
    MAX_COMMANDS,
    NONCE_SIZE,
    TRAILER,
    VERSION,
    WINDOWS,
    Identity,
    Kind,
    Reply,
)
from bitbeast_tools.errors import BitbeastError, InputError

GREETING_SECONDS, PATIENCE_SECONDS = 3, 5
_SHORTEST_WAIT, _LONGEST_WAIT = 0.02, 0.5
_GREETING_WAIT = 0.1
_PATTERNS = [bytes(range(256))[::way][: MAX_COMMANDS - NONCE_SIZE] for way in (1, -1)]
"""Two whole frames, which between them have every byte."""
_STRIKES, _FRAMES_A_PARDON = 3, 256
"""Each timeout is a strike against the fast rate, and so many answered frames take one back."""


class Silent(BitbeastError):
    pass


class Stranger(BitbeastError):
    """The core does not know us, so it has been reset."""


@dataclass
class Ticket:
    """A frame of commands. `extra_seconds` allows for one that takes long to run."""

    commands: bytes
    extra_seconds: float = 0
    number: int = 0
    frame: bytes = b""
    sent_at: float | None = None
    reply: Reply | None = None


def _greeting(kind: Kind, pattern: bytes = b"") -> tuple[bytes, bytes]:
    """A frame, and how its answer starts. The nonce tells that from stale bytes."""
    nonce = secrets.token_bytes(NONCE_SIZE)
    return framing.encode(bytes([kind, 0]) + nonce + pattern), bytes([Kind.IDENTITY, 0]) + nonce


class Link:
    """It counts the `frames` of commands, and the `repeats` of them.

    Too many timeouts take it back to the first rate, with no frame lost, until the next `greet`.
    """

    def __init__(self, line: Line) -> None:
        self.line, self._decoder = line, framing.Decoder()
        self._unsent: deque[Ticket] = deque()
        self._in_flight: deque[Ticket] = deque()
        self._number, self._round_trip = 0, _SHORTEST_WAIT
        self.window, self._strikes = WINDOWS[0], 0.0
        self.frames = self.repeats = 0

    def greet(self) -> Identity:
        """Shake hands, forget every frame that is not yet answered, and try the fast rate."""
        self._unsent.clear()
        self._in_flight.clear()
        identity = self._hello(Kind.HELLO)
        self._number, self.window, self._strikes = 1, identity.window, 0.0
        if identity.fast_baud > self.line.baud:
            self._hello(Kind.FAST_HELLO)
            if not self._passes(identity.fast_baud):
                self._hello(Kind.HELLO)
        return identity

    def _hello(self, kind: Kind) -> Identity:
        """At the first rate, whichever the core was left at."""
        self.line.set_baud(self.line.first_baud)
        frame, expected = _greeting(kind)
        for _ in range(round(GREETING_SECONDS / _GREETING_WAIT)):
            self.line.write(BREAK + frame)
            if body := self._hear(expected, _GREETING_WAIT):
                return self._identity(body.removeprefix(expected))
        raise Silent(f"no bitbeast core answers at {self.line.name}, at {self.line.baud:,} baud")

    def _passes(self, baud: int) -> bool:
        """Whether each test pattern is answered at `baud`, at the first try."""
        try:
            self.line.set_baud(baud)
        except Unplugged:  # or its driver has refused, which the next HELLO will tell
            return False
        for pattern in _PATTERNS:
            frame, expected = _greeting(Kind.HELLO, pattern)
            self.line.write(frame)
            if not self._hear(expected, _LONGEST_WAIT):
                return False
        return True

    def _hear(self, start: bytes, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for body in self._decoder.feed(self.line.read()):
                if body.startswith(start):
                    return body
        return None

    def _identity(self, data: bytes) -> Identity:
        if len(data) < IDENTITY_SIZE or data[0] != VERSION:
            raise Silent(f"the core at {self.line.name} speaks another version of the protocol")
        try:
            return Identity.unpack(data)
        except InputError as error:
            raise Silent(f"the core at {self.line.name} is not sound: {error}") from None

    def submit(self, commands: bytes, extra_seconds: float = 0) -> Ticket:
        self._unsent.append(ticket := Ticket(commands, extra_seconds))
        self._fill_window()
        return ticket

    def collect(self, ticket: Ticket) -> Reply:
        while ticket.reply is None:
            self._await_oldest()
            while self._in_flight and self._in_flight[0].reply:
                self._in_flight.popleft()
            self._fill_window()
        return ticket.reply

    def exchange(self, commands: bytes) -> Reply:
        return self.collect(self.submit(commands))

    def _fill_window(self) -> None:
        while self._unsent and len(self._in_flight) < self.window:
            ticket = self._unsent.popleft()
            ticket.number, self._number = self._number, (self._number + 1) % 256
            ticket.frame = framing.encode(bytes([Kind.COMMANDS, ticket.number]) + ticket.commands)
            ticket.sent_at = time.monotonic()
            self._in_flight.append(ticket)
            self.frames += 1
            self.line.write(ticket.frame)

    def _await_oldest(self) -> None:
        # A repeat before the window has been sent would only lengthen the queue.
        sending = 10 * framing.MAX_FRAME * (self.window + 1) / self.line.baud
        oldest, wait = self._in_flight[0], max(_SHORTEST_WAIT, 3 * self._round_trip, sending)
        working = sum(ticket.extra_seconds for ticket in self._in_flight)
        # Time is counted a poll at a time, so a suspended host does not blame the board.
        waited, repeat_at, then = 0.0, wait, time.monotonic()
        while oldest.reply is None:
            for body in self._decoder.feed(self.line.read()):
                self._receive(body)
            now = time.monotonic()
            waited, then = waited + min(now - then, _LONGEST_WAIT), now
            if oldest.reply is None and waited > repeat_at:
                if waited > working + PATIENCE_SECONDS:
                    raise Silent(f"the board at {self.line.name} has stopped answering")
                wait = max(min(1.5 * wait, _LONGEST_WAIT), sending)
                repeat_at = waited + wait
                self._strikes += waited > working
                self._repeat()
        self._strikes = max(0.0, self._strikes - 1 / _FRAMES_A_PARDON)

    def _repeat(self) -> None:
        if self._strikes >= _STRIKES:
            self.line.set_baud(self.line.first_baud)
        if not self.line.fast:
            self.line.write(BREAK)
        for ticket in self._in_flight:
            if ticket.reply is None:
                ticket.sent_at = None  # its reply no longer measures the round trip
                self.repeats += 1
                self.line.write(ticket.frame)

    def _receive(self, body: bytes) -> None:
        ticket = next((each for each in self._in_flight if each.number == body[1]), None)
        if ticket is None or ticket.reply:
            return
        if body[0] == Kind.STRANGER:
            raise Stranger(f"the board at {self.line.name} was reset")
        if body[0] == Kind.RESULTS and len(body) >= HEADER_SIZE + TRAILER.size:
            ticket.reply = Reply.unpack(body)
            if ticket.sent_at is None:
                self._round_trip = min(1.05 * self._round_trip, _LONGEST_WAIT)
            else:
                self._round_trip += (time.monotonic() - ticket.sent_at - self._round_trip) / 8
