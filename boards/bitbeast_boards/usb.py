"""Finds attached boards by their USB identity, without opening any device."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from serial.tools import list_ports

from bitbeast_tools.errors import InputError

from .board import Board
from .catalog import boards as known_boards
from .catalog import find_board


@dataclass(frozen=True)
class Port:
    """One of a USB chip's serial ports. `socket` is where the chip is plugged in."""

    name: str
    ids: tuple[int, int]
    product: str
    serial_number: str | None
    socket: str
    interface: int

    def is_on(self, board: Board, trusted: bool = False) -> bool:
        """It is `trusted` if the user has said that this is the board's port."""
        usb = board.usb
        named = self.product.startswith(usb.product) or (trusted and self.product == usb.blank)
        return self.ids == (usb.vendor_id, usb.product_id) and named

    def node(self) -> Path | None:
        """On Linux, the file that a programmer opens."""
        folder = Path("/sys/bus/usb/devices") / self.socket
        if not (folder / "devnum").exists():
            return None
        bus, device = (int((folder / name).read_text()) for name in ("busnum", "devnum"))
        return Path(f"/dev/bus/usb/{bus:03}/{device:03}")


def ports() -> list[Port]:
    found: list[Port] = []
    for info in sorted(list_ports.comports(), key=lambda info: info.device):
        if info.vid and info.pid:
            # Linux says which of a chip's ports this is. Elsewhere they are named in order.
            socket, _, said = (info.location or "").partition(":1.")
            interface = int(said) if said.isdigit() else sum(p.socket == socket for p in found)
            marks = (info.vid, info.pid), info.product or "", info.serial_number or None
            found.append(Port(info.device, *marks, socket, interface))
    return found


def _port_at(name: str) -> Port | None:
    """`name` may be a link to it."""
    path = Path(name).resolve()
    return next((port for port in ports() if Path(port.name).resolve() == path), None)


@dataclass(frozen=True)
class Attached:
    board: Board
    port: Port


def attached(boards: Iterable[Board], trusted: bool = False) -> list[Attached]:
    """Each board's UART. Of kinds that look alike, the last is taken, so a plugin's comes first."""
    present = ports()
    found = {
        port: Attached(board, port)
        for board in boards
        for port in present
        if port.is_on(board, trusted) and port.interface == board.usb.uart_interface
    }
    return list(found.values())


def look_for(name: str | None) -> list[Attached]:
    """Boards of the kind called `name`, or else of every kind that cannot be mistaken."""
    distinctive = [board for board in known_boards().values() if board.usb.distinctive]
    return attached([find_board(name)] if name else distinctive)


def board_at(name: str, kind: str | None = None) -> Attached | None:
    """The board behind a port that the user has named. Its chip's other port is refused."""
    named = _port_at(name)
    for one in attached([find_board(kind)] if kind else known_boards().values(), bool(kind)):
        if one.port == named:
            return one
        if named and named.socket == one.port.socket:
            raise InputError(
                f"{name} is the {one.board.name}'s programming port; use {one.port.name}"
            )
    return None


def tracker(name: str) -> Callable[[], str | None] | None:
    """A function that gives the present name of the USB device now at `name`, if there is one."""
    ours = _port_at(name)
    if ours is None:
        return None

    def alike() -> list[Port]:
        marks = ("ids", "product", "serial_number", "interface")
        return [p for p in ports() if all(getattr(p, key) == getattr(ours, key) for key in marks)]

    unique = ours.serial_number and len(alike()) == 1

    def find() -> str | None:
        names = [port.name for port in alike() if unique or port.socket == ours.socket]
        return names[0] if len(names) == 1 else None

    return find
