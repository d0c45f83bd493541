"""The Sussex paper's noisy linear threshold unit.

A veto silences a unit's output, but not the vetoes that the unit itself gives.
"""

from fractions import Fraction

from ..definition import SIGNAL, Neuron, NeuronModel
from ..fixed_point import Combination, Rescale
from ..levels import Count, Range, Scale
from ..links import AnyOf, Sum
from ..operations import Value, clamp, select

NOISE = Scale(Fraction(-1, 10), Fraction(1, 75))
"""Sixteen even steps from -0.1 to 0.1."""


class Veto(NeuronModel):
    name = "veto"
    weight = Range(-1, 1)
    unit_weights = True
    links = {"normal": Sum(), "veto": AnyOf("vetoing")}
    parameters = {"threshold": Range(-2, 2, optional=True)}
    signals = {"output": SIGNAL, "vetoing": Count(0, 1)}
    noise_bits = 4

    def _vetoes(self, activity: Value) -> Value:
        return 4 * activity > 3 * self.signal.limits[1]

    def _emit(self, n: Neuron, activity: Value) -> dict[str, Value]:
        return {"output": select(n.veto, 0, activity), "vetoing": self._vetoes(activity)}

    def sense(self, level: Value) -> dict[str, Value]:
        return {"output": level, "vetoing": self._vetoes(level)}

    def equations(self, n: Neuron) -> dict[str, Value]:
        return self._emit(n, clamp((n.normal + NOISE.value(n.noise) - n.threshold) / 2, 0.0, 1.0))

    def prepare(self) -> None:
        terms = (0.5, self.scale("normal")), (0.5, NOISE), (-0.5, self.scale("threshold"))
        self.total = Combination(*terms)
        self.level = Rescale(self.total.scale, self.signal)

    def update(self, n: Neuron) -> dict[str, Value]:
        return self._emit(n, self.level(self.total(n.normal, n.noise, n.threshold)))
