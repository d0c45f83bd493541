"""The golden model: what a network computes, in plain Python. All else is compared with it."""

from collections.abc import Sequence
from types import SimpleNamespace

from .generator import Generator
from .links import Address, AnyOf
from .network import Network
from .operations import Value

Variables = dict[str, Value]


class Golden:
    """One network, just reset with `seed`. `state` holds each neuron's variables."""

    def __init__(self, network: Network, seed: int) -> None:
        self.network, self._model = network, network.model
        self.generator = Generator(seed)
        fields = self._model.parameter_fields
        self.parameters = [
            {
                name: code if field.continuous else int(code)
                for (name, field), code in zip(fields.items(), row, strict=True)
            }
            for row in network.parameters.tolist()
        ]
        self.links: list[list[tuple[int, str, Value]]] = [[] for _ in self.parameters]
        kinds = list(self._model.links)
        for target, source, kind, weight in zip(
            network.wiring.targets.tolist(),
            network.wiring.sources.tolist(),
            network.kinds.tolist(),
            network.synapse_weights.tolist(),
            strict=True,
        ):
            self.links[target].append((source, kinds[kind], weight))
        random = network.schedule.random_start
        self.state: list[Variables] = [
            self._model.start(SimpleNamespace(**own, noise=self.generator.draw(), random=random))
            for own in self.parameters
        ]

    def step(self, inputs: Sequence[Value]) -> list[Value]:
        """Advance one tick on these input levels, and return the motor levels."""
        wiring, schedule = self.network.wiring, self.network.schedule
        if len(inputs) != wiring.inputs:
            raise ValueError(f"the network has {wiring.inputs} inputs, not {len(inputs)}")
        sensed = [self._model.sense(level) for level in inputs]
        extra = self.generator.below(schedule.jitter + 1) if schedule.jitter else 0
        for _ in range(schedule.iterations + extra):
            signals = self.state + sensed
            for turn in range(wiring.neurons):
                at_random = schedule.timing == "async"
                neuron = self.generator.below(wiring.neurons) if at_random else turn
                self.state[neuron] = self._update(neuron, signals)
                if schedule.timing != "sync":
                    signals[neuron] = self.state[neuron]
        return [+self.state[neuron][self._model.motor] for neuron in wiring.outputs]

    def codes(self) -> list[list[Value]]:
        """`state` as a row for each neuron, in the order of `model.variables`."""
        return [[+own[name] for name in self._model.variables] for own in self.state]

    def _update(self, neuron: int, signals: list[Variables]) -> Variables:
        model = self._model
        gathered = dict.fromkeys(model.links, 0)
        for source, kind, weight in self.links[neuron]:
            gathered[kind] += model.term(kind, weight, signals[source][model.links[kind].signal])
        for kind, gather in model.links.items():
            if isinstance(gather, AnyOf):
                gathered[kind] = gathered[kind] > 0
            elif isinstance(gather, Address):
                address = self.network.table_starts[neuron] + gathered[kind]
                gathered[kind] = self.network.tables[address].item()
        noise = self.generator.draw() >> 32 - model.noise_bits if model.noise_bits else 0
        own = self.parameters[neuron] | self.state[neuron]
        return model.step(SimpleNamespace(**own, **gathered, noise=noise))
