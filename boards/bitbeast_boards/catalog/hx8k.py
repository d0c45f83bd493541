"""Lattice's iCE40-HX8K breakout board, with its jumpers set to program the flash."""

from amaranth_boards.ice40_hx8k_b_evn import ICE40HX8KBEVNPlatform

from ..board import FT2232H_BAUDS, Usb
from ..ice40 import Ice40Board

BOARD = Ice40Board(
    name="hx8k",
    platform=ICE40HX8KBEVNPlatform,
    usb=Usb(
        0x0403, 0x6010, "Lattice FTUSB", uart_interface=1, distinctive=False, bauds=FT2232H_BAUDS
    ),
    loader_name="ice40_generic",
)
