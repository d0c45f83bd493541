"""Packs the networks of a creature's parts, and the links between them, as one network."""

from typing import NamedTuple

import numpy as np

from bitbeast.genomes.networks import NetworkEncoding
from bitbeast.physics.model import Link, RobotModel
from bitbeast.tasks.creature.body import grow_body, stops_of, walk
from bitbeast.tasks.creature.genome import PORTS, READINGS, CreatureGenome
from bitbeast_model import Controller, Motor, Network, Sensor, Wiring

_CONTACT = READINGS.index("contact")


class Phenotype(NamedTuple):
    """A body's readings are the angle of every axis, and then whether each part touches the ground.

    `sensors` has the reading behind each of the network's inputs. The network has an output for
    each axis, and `reach` has the angle that the top level of that output asks for.
    """

    body: RobotModel
    network: Network
    sensors: tuple[int, ...]
    reach: tuple[float, ...]

    def readings(self) -> list[Sensor]:
        stops = zip(self.body.joints, stops_of(self.body), strict=True)
        angles = [Sensor(j.name.replace("motor", "angle"), -stop, stop, "rad") for j, stop in stops]
        return angles + [Sensor(f"{link.name}_contact") for link in self.body.links]

    def controller(self) -> Controller:
        """A motor with no gain is given a range of a microradian."""
        links, readings = self.body.links, self.readings()
        size, reaches = (
            self.network.wiring.neurons // len(links),
            (max(r, 1e-6) for r in self.reach),
        )
        return Controller(
            self.network,
            tuple(readings[sensor] for sensor in self.sensors),
            tuple(f"{link.name}_n{neuron}" for link in links for neuron in range(size)),
            tuple(
                Motor(j.name, -r, r, "rad") for j, r in zip(self.body.joints, reaches, strict=True)
            ),
        )


def _neighbour(body: tuple[Link, ...], part: int, choice: int) -> int:
    """0 is the part itself. The others count round its parent and its children."""
    around = [body[part].parent] * (part > 0) + [n for n, p in enumerate(body) if p.parent == part]
    return around[(choice - 1) % len(around)] if choice else part


def develop(
    genome: CreatureGenome, networks: NetworkEncoding, *, senses: bool, one_tempo: bool
) -> Phenotype:
    """Without `senses`, every input neuron reads a neighbour's output neuron.

    With `one_tempo`, neurons that have a frequency all take that of the root's first neuron.
    """
    model, nodes = grow_body(genome), [genome[visit.node] for visit in walk(genome)]
    body, stops = model.links, iter(stops_of(model))
    grown = {id(node): networks.grow(node.network) for node in nodes}
    own = [grown[id(node)] for node in nodes]
    size, sensors = own[0].wiring.neurons, dict[int, int]()
    first_axes = np.cumsum([0, *(len(part.joints) for part in body)]).tolist()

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
        if what < _CONTACT and body[at].joints:
            reading = first_axes[at] + what % len(body[at].joints)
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
        for port in range(len(part.joints)):
            driver = _neighbour(body, index, node.trait("motor_parts", port))
            outputs.append(output(driver, node.trait("motor_outputs", port)))
            reach.append(next(stops) * node.share("gains", port))
    weights, parameters, kinds, tables = (
        np.concatenate([getattr(network, name) for network in own])
        for name in ("weights", "parameters", "kinds", "tables")
    )
    if one_tempo and "frequency" in own[0].model.parameters:
        column = list(own[0].model.parameters).index("frequency")
        parameters[:, column] = parameters[0, column]
    wiring = Wiring(len(sensors), feeds, outputs)
    network = Network(own[0].model, wiring, weights, parameters, own[0].schedule, kinds, tables)
    return Phenotype(model, network, tuple(sensors), tuple(reach))
