"""The ways in which an evolved network is wired. docs/experiments.md describes each."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from bitbeast.experiment import Experiment
from bitbeast_model.links import MAX_FAN_IN
from bitbeast_model.network import MAX_LINKS, MAX_SIGNALS
from bitbeast_tools.errors import InputError, unknown

Feeds = list[list[int]]
"""Each neuron's sources. Inputs are numbered after the neurons, and the last neurons are motors."""


def _check(neurons: int, fan_in: int) -> None:
    """Before the lists are made, so that a huge request is refused at once."""
    if fan_in > MAX_FAN_IN or neurons > MAX_SIGNALS or neurons * fan_in > MAX_LINKS:
        raise InputError(
            f"{neurons:,} neurons with {fan_in:,} links each is too large: a network can have "
            f"{MAX_SIGNALS:,} neurons, {MAX_FAN_IN:,} links into one, and {MAX_LINKS:,} in all"
        )


def dealt(neuron: int, neurons: int, inputs: int) -> list[int]:
    """The inputs that a neuron reads when they are dealt out, one each, from the first neuron."""
    return list(range(neurons + neuron, neurons + inputs, neurons))


def _full(experiment: Experiment, inputs: int, motors: int) -> Feeds:
    _check(experiment.neurons, experiment.neurons + inputs)
    return [list(range(experiment.neurons + inputs))] * experiment.neurons


def _lattice(dimensions: int, experiment: Experiment, inputs: int, motors: int) -> Feeds:
    """Each neuron reads its neighbours, and the inputs that it is dealt."""
    neurons = experiment.neurons
    side = round(neurons ** (1 / dimensions))
    if side < 2 or side**dimensions != neurons:
        sizes = ", ".join(str(n**dimensions) for n in (2, 3, 4))
        raise InputError(f"a {experiment.topology} has {sizes}, ... neurons, not {neurons}")
    reach, measure = experiment.radius, max if experiment.neighbourhood == "moore" else sum
    cells = np.array(list(product(range(side), repeat=dimensions)))
    near = [cell for cell in cells if 0 < measure(np.minimum(cell, side - cell)) <= reach]
    _check(neurons, len(near))
    places = side ** np.arange(dimensions)[::-1]
    return [
        sorted(((cell + near) % side @ places).tolist()) + dealt(index, neurons, inputs)
        for index, cell in enumerate(cells)
    ]


def _random(experiment: Experiment, inputs: int, motors: int) -> Feeds:
    """Only the shape: `scatter` draws the sources."""
    neurons, fan_in = experiment.neurons, experiment.fan_in
    if fan_in > neurons + inputs:
        raise InputError(
            f"fan_in is {fan_in}, but there are only {neurons + inputs} neurons and inputs to read"
        )
    _check(neurons, fan_in)
    return [list(range(fan_in))] * neurons


def _layered(experiment: Experiment, inputs: int, motors: int) -> Feeds:
    """`layers` hidden layers of `neurons` each, and then a neuron for each motor."""
    sizes = [experiment.neurons] * experiment.layers + [motors]
    _check(sum(sizes), max([inputs, *sizes[:-1]]))
    feeds: Feeds = []
    before = range(sum(sizes), sum(sizes) + inputs)
    for size in sizes:
        feeds, before = feeds + [list(before)] * size, range(len(feeds), len(feeds) + size)
    return feeds


def _shortcut(experiment: Experiment, inputs: int, motors: int) -> Feeds:
    """One hidden layer, which the motors' neurons read as well as the inputs."""
    hidden = experiment.neurons
    _check(hidden + motors, hidden + inputs)
    sensed = list(range(hidden + motors, hidden + motors + inputs))
    return [sensed] * hidden + [[*range(hidden), *sensed]] * motors


TOPOLOGIES: dict[str, Callable[[Experiment, int, int], Feeds]] = {
    "full": _full,
    "ring": partial(_lattice, 1),
    "torus": partial(_lattice, 2),
    "torus3d": partial(_lattice, 3),
    "random": _random,
    "layered": _layered,
    "shortcut": _shortcut,
}
_LATTICES = ("ring", "torus", "torus3d")
_USED_BY = {
    "neighbourhood": _LATTICES,
    "radius": _LATTICES,
    "fan_in": ("random",),
    "layers": ("layered",),
}


def check_keys(experiment: Experiment) -> None:
    for key, users in _USED_BY.items():
        changed = getattr(experiment, key) != Experiment.model_fields[key].default
        if changed and experiment.topology not in users:
            raise InputError(
                f"{key} has no effect on a {experiment.topology} network, "
                f"only on {', '.join(users)}"
            )


def wire(experiment: Experiment, inputs: int, motors: int) -> Feeds:
    if experiment.topology == "grown":
        raise InputError(f"{experiment.task} cannot have a grown network, which saga needs")
    if experiment.topology not in TOPOLOGIES:
        raise InputError(unknown("topology", experiment.topology, [*TOPOLOGIES, "grown"]))
    check_keys(experiment)
    feeds = TOPOLOGIES[experiment.topology](experiment, inputs, motors)
    if len(feeds) < motors:
        raise InputError(f"{motors} motors need at least as many neurons, not {len(feeds)}")
    return feeds if experiment.neuron_model().links else [[]] * len(feeds)


def scatter(feeds: Feeds, signals: int, rng: np.random.Generator) -> Feeds:
    """As many sources for each neuron, all different, drawn at random."""
    return [rng.choice(signals, len(feed), replace=False).tolist() for feed in feeds]


def rewire(feeds: Feeds, signals: int, links: list[int], rng: np.random.Generator) -> Feeds:
    """Each of `links` takes a new source, or swaps with another link. Every fan-in is kept."""
    feeds, fan_in = list(map(list, feeds)), len(feeds[0])
    for link in links:
        neuron, its_place = divmod(int(rng.integers(len(feeds) * fan_in)), fan_in)
        own, place, other = feeds[link // fan_in], link % fan_in, feeds[neuron]
        if rng.random() < 0.5 and other[its_place] not in own and own[place] not in other:
            own[place], other[its_place] = other[its_place], own[place]
        elif unused := [signal for signal in range(signals) if signal not in own]:
            own[place] = unused[rng.integers(len(unused))]
    return feeds
