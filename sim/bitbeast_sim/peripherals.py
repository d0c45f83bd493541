"""One of each peripheral side by side, at the iCEBreaker's clock, for their bench."""

from amaranth import Module
from amaranth.lib import wiring

from bitbeast_hdl import peripherals as p

CLOCK_HZ, CHANNELS = 24_000_000, (0, 3, 5, 6)


class Peripherals(wiring.Component):
    """A port is named after its part, as in `servo_pin`."""

    def __init__(self) -> None:
        self._parts: dict[str, wiring.Component] = {
            "switch": p.Switch(CLOCK_HZ),
            "encoder": p.Encoder(),
            "adc": p.Mcp3008(CLOCK_HZ, CHANNELS),
            "servo": p.Servo(CLOCK_HZ),
            "bridge": p.Bridge(CLOCK_HZ),
            "direction": p.Bridge(CLOCK_HZ, direction=True),
        }
        super().__init__(
            {
                f"{name}_{port}": member
                for name, part in self._parts.items()
                for port, member in part.signature.members.items()
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, part in self._parts.items():
            m.submodules[name] = part
            for port, member in part.signature.members.items():
                ours, its = getattr(self, f"{name}_{port}"), getattr(part, port)
                m.d.comb += its.eq(ours) if member.flow == wiring.In else ours.eq(its)
        return m
