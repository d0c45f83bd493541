from amaranth_boards.ulx3s import ULX3S_85F_Platform

from ..board import Usb
from ..ecp5 import Ecp5Board

BOARD = Ecp5Board(
    name="ulx3s",
    platform=ULX3S_85F_Platform,
    # The size that follows in the product string is not always the true one.
    usb=Usb(0x0403, 0x6015, "ULX3S", bauds=(3_000_000,)),
    loader_name="ulx3s",
    held_high=("L2", "F1"),  # wifi_gpio0, before and from v3.1. If it is low, the ESP32 takes JTAG
    shared={
        f"gpio0.{n}{side}": "ESP32" if n < 14 else "ADC" for n in range(11, 18) for side in "+-"
    },
    advice="if its flash is protected, it holds a DFU bootloader: give --offset 0x200000",
)
