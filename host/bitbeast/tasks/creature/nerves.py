"""Packs the networks of a creature's parts, and the links between them, as one network."""

from typing import NamedTuple

import numpy as np

from bitbeast_model import Controller, Motor, Network, Sensor, Wiring

from ...genomes.networks import NetworkEncoding
from .body import Body, grow_body, walk
from .genome import PORTS, READINGS, CreatureGenome

_CONTACT = READINGS.index("contact")


class Phenotype(NamedTuple):
    """A body's readings are the angle of every axis, and then whether each part touches the ground.

    `sensors` has the reading behind each of the network's inputs. The network has an output for
    each axis, and `reach` has the angle that the top level of that output asks for.
    """

    body: Body
    network: Network
    sensors: tuple[int, ...]
    reach: tuple[float, ...]


def _neighbour(body: Body, part: int, choice: int) -> int:
    """0 is the part itself. The others count round its parent and its children."""
    around = [body[part].parent] * (part > 0) + [n for n, p in enumerate(body) if p.parent == part]
    return around[(choice - 1) % len(around)] if choice else part


def develop(
    genome: CreatureGenome, networks: NetworkEncoding, *, senses: bool, one_tempo: bool
) -> Phenotype:
    """Without `senses`, every input neuron reads a neighbour's output neuron.

    With `one_tempo`, neurons that have a frequency all take that of the root's first neuron.
    """
    body, nodes = grow_body(genome), [genome[visit.node] for visit in walk(genome)]
    grown = {id(node): networks.grow(node.network) for node in nodes}
    own = [grown[id(node)] for node in nodes]
    size, sensors = own[0].wiring.neurons, dict[int, int]()
    first_axes = np.cumsum([0, *(len(part.axes) for part in body)]).tolist()

    def output(part: int, port: int) -> int:
        return (part + 1) * size - PORTS + port

    def signal(part: int, source: int) -> int:
        if source < size:
            return part * size + source
        choice, what = (
            nodes[part].trait(key, source - size) for key in ("input_parts", "input_readings")
        )
        if what > _CONTACT or not senses:
            return output(_neighbour(body, part, choice or 1), (what - _CONTACT - 1) % PORTS)
        at = _neighbour(body, part, choice)
        if what < _CONTACT and body[at].axes:
            reading = first_axes[at] + what % len(body[at].axes)
        else:
            reading = first_axes[-1] + at
        return len(body) * size + sensors.setdefault(reading, len(sensors))

    feeds = [
        [signal(part, source) for source in feed]
        for part, network in enumerate(own)
        for feed in network.wiring.feeds
    ]
    outputs, reach = [], []
    for index, (part, node) in enumerate(zip(body, nodes, strict=True)):
        for port, axis in enumerate(part.axes):
            driver = _neighbour(body, index, node.trait("motor_parts", port))
            outputs.append(output(driver, node.trait("motor_outputs", port)))
            reach.append(axis.stop * node.share("gains", port))
    weights, parameters, kinds, tables = (
        np.concatenate([getattr(network, name) for network in own])
        for name in ("weights", "parameters", "kinds", "tables")
    )
    if one_tempo and "frequency" in own[0].model.parameters:
        column = list(own[0].model.parameters).index("frequency")
        parameters[:, column] = parameters[0, column]
    wiring = Wiring(len(sensors), feeds, outputs)
    network = Network(own[0].model, wiring, weights, parameters, own[0].schedule, kinds, tables)
    return Phenotype(body, network, tuple(sensors), tuple(reach))


def named(phenotype: Phenotype) -> Controller:
    """A motor with no gain is given a range of a microradian."""
    body = phenotype.body
    size = phenotype.network.wiring.neurons // len(body)
    axes = [(n, port, axis) for n, part in enumerate(body) for port, axis in enumerate(part.axes)]
    readings = [Sensor(f"part{n}_angle{port}", -a.stop, a.stop, "rad") for n, port, a in axes]
    readings += [Sensor(f"part{index}_contact") for index in range(len(body))]
    return Controller(
        phenotype.network,
        tuple(readings[sensor] for sensor in phenotype.sensors),
        tuple(f"part{index}_n{neuron}" for index in range(len(body)) for neuron in range(size)),
        tuple(
            Motor(f"part{n}_motor{port}", -max(reach, 1e-6), max(reach, 1e-6), "rad")
            for (n, port, _), reach in zip(axes, phenotype.reach, strict=True)
        ),
    )
