import errno
import termios
from contextlib import closing
from unittest.mock import Mock

import pytest
import serial

from bitbeast.backends.serial.line import Line
from bitbeast.backends.serial.link import Link
from bitbeast_boards import find_board
from bitbeast_model import neuron_model
from bitbeast_model.protocol import BAUD
from bitbeast_sim.cable import Cable
from bitbeast_sim.virtual_board import VirtualBoard

BOARD = find_board("icebreaker")
CORE = BOARD.core(neuron_model("tanh", 4))


def test_only_a_faultless_cable_bypasses_the_uart():
    assert not Cable().bit_level and not Cable(latency_ms=2).bit_level
    periods = "reset_every", "unplug_every", "stall_every"
    for name in ("damage", "fast_damage", *periods, "junk", "uart"):
        assert Cable(**{name: 1}).bit_level


def test_the_port_opens_where_a_pseudo_terminal_takes_only_standard_rates(monkeypatch):
    """As on macOS, where pyserial asks for any other rate with an ioctl that only drivers know."""

    def refuse(port, baud):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    monkeypatch.delattr(termios, f"B{BAUD}", raising=False)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)
    with VirtualBoard(BOARD, CORE) as virtual:
        with pytest.raises(OSError, match="Inappropriate ioctl"):
            serial.Serial(virtual.port, BAUD)
        with closing(Line(virtual.port)) as line:
            assert Link(line).greet().capacity == CORE.capacity


@pytest.mark.parametrize(
    ("name", "full_rate"),
    [("/dev/ttys004", False), ("/dev/ttyS4", True), ("/dev/cu.usbserial-ib1", True)],
)
def test_every_other_port_gets_the_full_rate(monkeypatch, name, full_rate):
    monkeypatch.setattr(serial, "Serial", opened := Mock())
    Line(name)
    assert (opened.call_args.args == (name, BAUD)) == full_rate
