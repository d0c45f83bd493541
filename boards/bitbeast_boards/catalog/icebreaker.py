from amaranth_boards.icebreaker import ICEBreakerPlatform

from ..board import FT2232H_BAUDS, Usb
from ..ice40 import Ice40Board

BOARD = Ice40Board(
    name="icebreaker",
    platform=ICEBreakerPlatform,
    usb=Usb(
        0x0403, 0x6010, "iCEBreaker", uart_interface=1, blank="Dual RS232-HS", bauds=FT2232H_BAUDS
    ),
    loader_name="ice40_generic",
    leds=(1, 0),  # green, red
    headers=("pmod1a", "pmod1b", "pmod2"),
    clock_on_pll_pad=True,
)
