"""The names that a pin file may use: those of an FPGA board's headers, or Arduino's."""

import re
from abc import ABC, abstractmethod

from bitbeast_model.protocol import BAUD
from bitbeast_tools.errors import InputError, unknown

from .board import BUTTON, Board


class Pins(ABC):
    """The pins of one target, each of which can be claimed once."""

    baud: int
    built_in: bool
    """Whether it has a converter and an I²C bus of its own."""

    def __init__(self, users: dict[str, str]) -> None:
        self._users, self.sharing = users, False

    @abstractmethod
    def _find(self, given: str) -> tuple[str, str, str]:
        """Its plain name, what makes it the same as another, and the name of its port."""

    @abstractmethod
    def button(self) -> str:
        """The port that arms a robot by default."""

    def claim(self, given: str | int, user: str) -> str:
        """Take the pin for `user`, and return the name of its port."""
        name, same, port = self._find(str(given).strip())
        if same in self._users:
            raise InputError(
                f"the pin {name} is used twice: for {self._users[same]}, and for {user}"
            )
        self._users[same] = user
        return port


class HeaderPins(Pins):
    baud, built_in = BAUD, False

    def __init__(self, board: Board) -> None:
        super().__init__(board.own_pins())
        self._board, self._pads = board, board.header_pins()

    def _find(self, given: str) -> tuple[str, str, str]:
        board, name = self._board, re.sub(r"[\s:_]+", ".", given.lower())
        if len(board.headers) == 1 and "." not in name:
            name = f"{board.headers[0]}.{name}"
        if name not in self._pads:
            known = unknown("pin", given, self._pads).partition("; ")[2]
            raise InputError(f"the {board.name} has no pin {given!r}: {known}")
        if name in board.shared and not self.sharing:
            raise InputError(
                f"the pin {name} also leads to the {board.name}'s {board.shared[name]}; take "
                "another, or put `shared_pins = true` first in the file if that part is idle"
            )
        return name, self._pads[name], board.port_of(name)

    def button(self) -> str:
        if not self._board.has_button:
            raise InputError(f"the {self._board.name} has no button; give arm a pin")
        return BUTTON


class ArduinoPins(Pins):
    """The sketch's own compiler checks them against the board."""

    baud, built_in = 115_200, True

    def __init__(self) -> None:
        super().__init__({})

    def _find(self, given: str) -> tuple[str, str, str]:
        if not (found := re.fullmatch(r"(?:GPIO|GP|IO)?([AD]?)0*([0-9]{1,2})", given.upper())):
            raise InputError(f"an Arduino has no pin {given!r:.40}; give one such as 9 or A0")
        name = found[1] + found[2]
        return name, name, name

    def button(self) -> str:
        raise InputError("an Arduino has no button; put `arm = PIN` first, for a switch to ground")
