"""What stands between a controller and a robot's wires. Each takes the clock's rate, in Hz."""

import math
from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import cdc, data, wiring
from amaranth.lib.wiring import In, Out

from bitbeast_model import hookup
from bitbeast_model.hookup import ANALOG_BITS, COUNT_BITS, DEBOUNCE_SECONDS, SERVO_SECONDS

from .uart import Receiver

PWM_HZ = 20_000
SPI_HZ = 1_000_000
"""An MCP3008 takes 1.35 MHz at 2.7 V."""


def _synchronised(m: Module, pin: Signal) -> Signal:
    inside = Signal.like(pin)
    m.submodules += cdc.FFSynchronizer(pin, inside, init=pin.init)
    return inside


def onward(timer: Signal, period: int) -> Value:
    """The next value of a timer that wraps to 0.

    One that counted down would reload a mix of ones and zeros. Flip-flops that are set cannot share
    an iCE40 tile with those that are reset, so its carry chain would be cut up, and miss timing.
    """
    return Mux(timer == period - 1, 0, timer + 1)


def pwm_period(clock_hz: int) -> int:
    return max(8, round(clock_hz / PWM_HZ))


class Switch(wiring.Component):
    """A contact to ground. `closed` changes at once, and then ignores bounces for 5 ms.

    With `patient` it changes only once the pin has held still for 5 ms, so that no spike passes.
    """

    pin: In(1, init=1)
    closed: Out(1)

    def __init__(self, clock_hz: int, *, patient: bool = False) -> None:
        self._clocks, self._patient = math.ceil(DEBOUNCE_SECONDS * clock_hz), patient
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, timer = Module(), Signal(range(self._clocks + 1))
        differs = _synchronised(m, self.pin) == self.closed
        if self._patient:
            m.d.sync += timer.eq(Mux(differs, timer + 1, 0))
            with m.If(timer == self._clocks):
                m.d.sync += [self.closed.eq(~self.closed), timer.eq(0)]
        else:
            with m.If(timer != 0):
                m.d.sync += timer.eq(onward(timer, self._clocks + 1))
            with m.Elif(differs):
                m.d.sync += [self.closed.eq(~self.closed), timer.eq(1)]
        return m


class Encoder(wiring.Component):
    """Counts all four edges of a quadrature cycle, upward when `a` leads `b`.

    A level must last two clocks. `clear` starts again from 0, and loses no edge.
    """

    a: In(1, init=1)
    b: In(1, init=1)
    clear: In(1)
    count: Out(signed(COUNT_BITS))

    def elaborate(self, platform: object) -> Module:
        m, latest, before = Module(), Signal(2, init=3), Signal(2, init=3)
        now, waking = Cat(_synchronised(m, self.a), _synchronised(m, self.b)), Signal(5, init=31)
        m.d.sync += [latest.eq(now), waking.eq(waking >> 1)]
        steady = now == latest
        with m.If(steady):
            m.d.sync += before.eq(latest)
        moved = steady & (latest ^ before).xor() & ~waking[0]
        step = Mux(moved, Mux(latest[0] ^ before[1], 1, -1), 0)
        m.d.sync += self.count.eq(Mux(self.clear, 0, self.count) + step)
        return m


class Mcp3008(wiring.Component):
    """Converts the single-ended `channels` by turns, without end, in SPI mode 0.

    A conversion takes 18 periods of `sclk`, the first with `cs` high. The chip is `absent` if the
    null bit of the latest one was high, as it is on a pin that is only pulled up.
    """

    def __init__(self, clock_hz: int, channels: Sequence[int]) -> None:
        self._half, self._channels = max(3, math.ceil(clock_hz / SPI_HZ / 2)), channels
        pins = {
            "cs": Out(1, init=1),
            "sclk": Out(1),
            "mosi": Out(1),
            "miso": In(1),
            "absent": Out(1),
        }
        super().__init__(pins | {"counts": Out(data.ArrayLayout(ANALOG_BITS, len(channels)))})

    def elaborate(self, platform: object) -> Module:
        m, miso = Module(), Signal()
        m.d.comb += miso.eq(_synchronised(m, self.miso))
        timer, half, turn = (
            Signal(range(self._half)),
            Signal(range(36)),
            Signal(range(len(self._channels))),
        )
        heard, period = Signal(ANALOG_BITS), half[1:]
        # Period 1 is the start bit, 2 asks for single-ended, and 3 to 5 are the channel.
        requests = [0b110 | (n >> 2 | n & 2 | (n & 1) << 2) << 3 for n in self._channels]
        request = Cat(Const(each, 6) for each in requests).word_select(turn, 6)
        m.d.sync += [
            timer.eq(Mux(timer == 0, self._half - 1, timer - 1)),
            self.cs.eq(period == 0),
            self.sclk.eq(half[0] & (period != 0)),
            self.mosi.eq((request >> period)[0]),
        ]
        with m.If(timer == 0):
            m.d.sync += half.eq(onward(half, 36))
            with m.If(half[0]):
                m.d.sync += heard.eq(Cat(miso, heard))
            with m.If(half == 35):
                m.d.sync += self.absent.eq(heard[-1])
                m.d.sync += self.counts[turn].eq(Cat(miso, heard))
                m.d.sync += turn.eq(onward(turn, len(self._channels)))
        return m


def _expiry(m: Module, clocks: int, renewed: Value) -> Value:
    """Whether so many clocks have passed since it was `renewed`."""
    age = Signal(range(clocks + 1))
    m.d.sync += age.eq(Mux(renewed, 0, age + (age != clocks)))
    return age == clocks


class Pulse(wiring.Component):
    """The `microseconds` of an RC receiver's latest sound pulse, or 0 once those have stopped."""

    pin: In(1, init=1)
    microseconds: Out(range(hookup.PULSES[1] + 1))

    def __init__(self, clock_hz: int) -> None:
        self._clock_hz = clock_hz
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m, (least, most), clocks = Module(), hookup.PULSES, self._clock_hz // 1_000_000
        high, timer = _synchronised(m, self.pin), Signal(range(clocks))
        width, sound = Signal(range(most + 2), init=most + 1), Signal()
        m.d.sync += [timer.eq(onward(timer, clocks)), sound.eq(0)]
        with m.If(~high):
            m.d.sync += width.eq(0)
            with m.If((width >= least) & (width <= most)):
                m.d.sync += [self.microseconds.eq(width), sound.eq(1)]
        with m.Elif((timer == 0) & (width <= most)):
            m.d.sync += width.eq(width + 1)
        stale = _expiry(m, round(hookup.PULSE_SECONDS * self._clock_hz), sound)
        with m.If(stale & (high | (width == 0)) & ~sound):
            m.d.sync += self.microseconds.eq(0)
        return m


class Orders(wiring.Component):
    """The `bytes` of the latest whole packet at `rx`. Once packets stop, they ask for nothing."""

    def __init__(self, clock_hz: int, divisor: int, count: int) -> None:
        self._clock_hz, self._divisor, self._count = clock_hz, divisor, count
        given = Out(data.ArrayLayout(8, count), init=[hookup.NO_ORDER] * count)
        super().__init__({"rx": In(1, init=1), "bytes": given})

    def elaborate(self, platform: object) -> Module:
        m, heard, whole = Module(), Signal(8 * self._count), Signal()
        m.submodules.receiver = receiver = Receiver(self._divisor)
        byte, left = receiver.bytes.payload, Signal(range(self._count + 1))
        m.d.comb += receiver.rx.eq(self.rx)
        m.d.sync += whole.eq(0)
        with m.If(receiver.bytes.valid & (byte == hookup.ORDERS_BEGIN)):
            m.d.sync += left.eq(self._count)
        with m.Elif(receiver.bytes.valid & (left != 0)):
            m.d.sync += [heard.eq(Cat(heard[8:], byte)), left.eq(left - 1), whole.eq(left == 1)]
        stale = _expiry(m, round(hookup.ORDER_SECONDS * self._clock_hz), whole)
        with m.If(whole):
            m.d.sync += self.bytes.eq(heard)
        with m.Elif(stale):
            m.d.sync += [each.eq(hookup.NO_ORDER) for each in self.bytes]
        return m


class Servo(wiring.Component):
    """A pulse of `clocks` every 20 ms, from the moment that it is `enabled`.

    A pulse that has begun is always finished: a servo would take a shorter one for a command.
    """

    def __init__(self, clock_hz: int) -> None:
        self._period = round(SERVO_SECONDS * clock_hz)
        super().__init__({"clocks": In(range(self._period // 4)), "enabled": In(1), "pin": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, timer, left = Module(), Signal(range(self._period)), Signal.like(self.clocks)
        m.d.sync += self.pin.eq(left != 0)
        with m.If(left != 0):
            m.d.sync += left.eq(left - 1)
        with m.If((timer != 0) | self.enabled):
            m.d.sync += timer.eq(onward(timer, self._period))
        with m.If((timer == 0) & self.enabled):
            m.d.sync += left.eq(self.clocks)
        return m


class Bridge(wiring.Component):
    """PWM at 20 kHz, on for the magnitude of `clocks` in each `period`.

    `first` carries it forward and `second` backward. With `direction`, `first` always carries it,
    and `second` is high for backward. Around a reversal the motor is off for two periods.
    """

    def __init__(self, clock_hz: int, *, direction: bool = False) -> None:
        self.period, self._direction = pwm_period(clock_hz), direction
        wanted = {"clocks": In(range(-self.period, self.period + 1)), "enabled": In(1)}
        super().__init__(wanted | {"first": Out(1), "second": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, timer, width = Module(), Signal(range(self.period)), Signal(range(self.period + 1))
        backward = Signal()
        m.d.sync += timer.eq(timer + 1)
        with m.If(timer == self.period - 1):
            reversing = (self.clocks != 0) & ((self.clocks < 0) != backward)
            m.d.sync += [timer.eq(0), width.eq(Mux(reversing | ~self.enabled, 0, abs(self.clocks)))]
            with m.If(reversing & self.enabled & (width == 0)):
                m.d.sync += backward.eq(~backward)
        on = self.enabled & (timer < width)
        if self._direction:
            m.d.sync += [self.first.eq(on), self.second.eq(backward & self.enabled)]
        else:
            m.d.sync += [self.first.eq(on & ~backward), self.second.eq(on & backward)]
        return m
