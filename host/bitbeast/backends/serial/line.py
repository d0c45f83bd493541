"""A serial port, with every way it can fail turned into one error."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import serial

from bitbeast_model.protocol import BAUD
from bitbeast_sim.cable import PSEUDO_BAUD, PSEUDO_FAST_BAUD
from bitbeast_tools.errors import BitbeastError, InputError

_FAULTS: tuple[type[Exception], ...] = (OSError, ValueError)
if sys.platform != "win32":
    import termios

    _FAULTS += (termios.error,)

POLL_SECONDS = 0.005
_PSEUDO_TERMINAL = re.compile(r"/dev/(pts/|ttys)\d+")


class Unplugged(BitbeastError):
    pass


class Line:
    def __init__(self, name: str, baud: int = BAUD) -> None:
        self.name, self.first_baud, self.baud = name, baud, baud
        try:
            self._pseudo = _PSEUDO_TERMINAL.fullmatch(os.path.realpath(name))
            self._port = serial.Serial(
                name, self._setting(), timeout=POLL_SECONDS, write_timeout=5, exclusive=True
            )
        except _FAULTS as error:
            raise InputError(
                f"cannot open the port {name}: {error}. Check that the board is plugged in, that "
                "you may use the port, and that no other program has it"
            ) from None
        # An FTDI bridge otherwise holds each reply for 16 ms. Not every system lets us say so.
        with suppress(ValueError, NotImplementedError, AttributeError):
            self._port.set_low_latency_mode(True)

    @property
    def fast(self) -> bool:
        return self.baud != self.first_baud

    def _setting(self) -> int:
        return (PSEUDO_FAST_BAUD if self.fast else PSEUDO_BAUD) if self._pseudo else self.baud

    def set_baud(self, baud: int) -> None:
        if baud != self.baud:
            self.baud = baud
            with self._attached():
                self._port.baudrate = self._setting()

    @contextmanager
    def _attached(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            raise Unplugged(f"lost the board at {self.name}: {error}") from None

    def write(self, data: bytes) -> None:
        with self._attached():
            self._port.write(data)

    def read(self) -> bytes:
        """What has arrived, or nothing after a short wait."""
        with self._attached():
            return self._port.read(max(1, self._port.in_waiting))

    def close(self) -> None:
        with suppress(*_FAULTS):
            self._port.close()


def lasting(port: str) -> bool:
    """Whether a name stays with its device: a link, or a UART that is built in."""
    return Path(port).is_symlink() or bool(re.match(r"/dev/tty(S|AMA|THS)\d", port))
