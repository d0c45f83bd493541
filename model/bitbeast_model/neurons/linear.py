"""A weighted sum, scaled by a power of two and clamped. It has no state, and suits control.

Signals count from -1 to 1. They and the weights have a level at exactly zero, so a centred sensor
asks for nothing, and a link of no weight can be left out.
"""

import math
from collections.abc import Mapping

from ..definition import DEFAULT_TICK, Neuron, NeuronModel, Widths
from ..fixed_point import Combination
from ..levels import Count, Declaration, Range
from ..links import Gather, Sum
from ..operations import Value, clamp, lookup, select

GAINS = [2.0**power for power in range(-3, 5)]
"""For each `scale`."""


class Linear(NeuronModel):
    name = "linear"
    links: Mapping[str, Gather] = {"input": Sum(centred=True)}
    signals = {"output": Range(0, 1, middle=True)}
    biases: tuple[str, ...] = ("bias",)
    """One for each kind of link that is summed."""
    others: Mapping[str, Declaration] = {}

    def __init__(self, widths: Widths, tick: float = DEFAULT_TICK) -> None:
        """A weight counts in a power of two, such as eighths, so that scaling is only a shift."""
        self._places = max(1, (widths.weight_bits or 8) - 1)
        most = 1 - 2.0**-self._places
        self.weight = Range(-most, most, middle=True)
        bias = Range(-most, most, middle=True)
        scale = {"scale": Count(0, len(GAINS) - 1)}
        self.parameters = {**dict.fromkeys(self.biases, bias), **scale, **self.others}
        super().__init__(widths, tick)

    def equations(self, n: Neuron) -> dict[str, Value]:
        return {"output": clamp(0.5 + (n.input + n.bias) * lookup(GAINS, n.scale) / 2, 0.0, 1.0)}

    def prepare(self) -> None:
        self.biased = Combination((1, self.scale("input")), (1, self.scale("bias")))
        # The units of that sum which make one level at the least gain: a power of two.
        self.shift = round(math.log2(2 / (self.biased.scale.step * self.signal.top * GAINS[0])))

    def level(self, total: Value, scale: Value, shift: int) -> Value:
        top, saturating = self.signal.top, 1 << shift + self.signal.width - 1
        total = clamp(total, -saturating, saturating - 1)
        for bit in range(3):
            total = select(scale >> bit & 1, total << (1 << bit), total)
        return clamp((total + (top + 1 << shift - 1)) >> shift, 0, top)

    def update(self, n: Neuron) -> dict[str, Value]:
        return {"output": self.level(self.biased(n.input, n.bias), n.scale, self.shift)}

    def start(self, n: Neuron) -> dict[str, Value]:
        return {"output": select(n.random, super().start(n)["output"], self.signal.code(0.5))}
