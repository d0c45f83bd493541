"""A `linear` neuron with an oscillator, whose wave is a weighted sum too.

Its output is `input + sine * sin + cosine * cos`, scaled and clamped. So orders can set how far and
in which phase a joint swings, while sensors correct it. The wave has 16 steps a turn. A neuron that
`rests` makes none while all of its `go` links are at their middle.
"""

import math

from ..definition import DEFAULT_TICK, Neuron, Widths
from ..levels import Count, Range, exact
from ..links import AnyOf, Sum
from ..operations import Value, clamp, floor, lookup, select, wrap
from .linear import GAINS, Linear

_WAVE = [round(8 * math.sin((step + 0.5) * math.pi / 8)) for step in range(20)]
"""In eighths. A quarter turn on, it is the cosine."""
_SWING = 4
"""The most that a wave's sum counts for."""


class Gait(Linear):
    name = "gait"
    links = {
        "input": Sum(centred=True),
        "sine": Sum(centred=True),
        "cosine": Sum(centred=True),
        "go": AnyOf(centred=True),
    }
    biases = ("bias", "sine_bias", "cosine_bias")
    others = {"frequency": Range(0.5, 4.25), "rests": Count(0, 1)}

    def __init__(self, widths: Widths, tick: float = DEFAULT_TICK) -> None:
        self._turn = bits = max(5, math.ceil(math.log2(20 / max(tick, 1e-4))))
        self.state = {"turn": Range(0, 1 - 2**-bits, bits=bits)}
        super().__init__(widths, tick)

    def equations(self, n: Neuron) -> dict[str, Value]:
        step, total = clamp(floor(16 * n.turn), 0, 15), n.input + n.bias
        for swing, ahead in ((n.sine + n.sine_bias, 0), (n.cosine + n.cosine_bias, 4)):
            wave = [each / 8 for each in _WAVE[ahead:][:16]]
            total += clamp(swing, -_SWING, _SWING) * select(n.go < n.rests, 0.0, lookup(wave, step))
        turn, output = n.turn + n.frequency * self.tick, 0.5 + total * lookup(GAINS, n.scale) / 2
        return {"turn": turn - floor(turn), "output": clamp(output, 0.0, 1.0)}

    def prepare(self) -> None:
        super().prepare()
        hertz, turn = self.parameter_fields["frequency"].values, 1 << self._turn
        self.advances = [round(each * exact(self.tick) * turn) % turn for each in hertz]
        self.sine, self.cosine = _WAVE[:16], _WAVE[4:]
        self.most = round(_SWING / self.biased.scale.step)

    def update(self, n: Neuron) -> dict[str, Value]:
        step, total = n.turn >> self._turn - 4, self.biased(n.input, n.bias) << 3
        waves = (n.sine, n.sine_bias, self.sine), (n.cosine, n.cosine_bias, self.cosine)
        for swing, bias, wave in waves:
            swing = clamp(self.biased(swing, bias), -self.most, self.most)
            total += swing * select(n.go < n.rests, 0, lookup(wave, step))
        turn = wrap(n.turn + lookup(self.advances, n.frequency), self._turn)
        return {"turn": turn, "output": self.level(total, n.scale, self.shift + 3)}

    def start(self, n: Neuron) -> dict[str, Value]:
        """Every episode starts at one phase, so that joints keep step."""
        return {"turn": 0 if self.bits else 0.0, "output": self.signal.code(0.5)}
