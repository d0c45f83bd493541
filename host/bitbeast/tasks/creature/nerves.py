"""Packs the networks of a creature's parts, and the links between them, as one network."""

from typing import NamedTuple

import numpy as np

from bitbeast.genomes.networks import NetworkEncoding
from bitbeast.physics.model import Link, RobotModel
from bitbeast.tasks.creature.body import grow_body, stops_of, walk
from bitbeast.tasks.creature.genome import LIGHT, PORTS, READINGS, CreatureGenome
from bitbeast.tasks.creature.ground import ridges
from bitbeast.tasks.creature.settings import CreatureSettings
from bitbeast_model import Controller, Motor, Network, Sensor, Wiring

_CONTACT = READINGS.index("contact")


class Phenotype(NamedTuple):
    """A body's readings are the angle of every axis, whether each part touches the ground, and any
    light's direction from each part.

    `sensors` has the reading behind each of the network's inputs. The network has an output for
    each axis, and `reach` has the angle that the top level of that output asks for.
    """

    body: RobotModel
    network: Network
    sensors: tuple[int, ...]
    reach: tuple[float, ...]
    sides: tuple[int, ...] = ()
    """Where there is a light: 1 for each part that senses to its left, and -1 for its image."""

    @property
    def reading_count(self) -> int:
        return len(self.reach) + len(self.body.links) + len(LIGHT) * len(self.sides)

    def readings(self) -> list[Sensor]:
        stops = zip(self.body.joints, stops_of(self.body), strict=True)
        angles = [Sensor(j.name.replace("motor", "angle"), -stop, stop, "rad") for j, stop in stops]
        names = [link.name for link in self.body.links]
        lights = [Sensor(f"{name}_{way}", -1, 1) for name in names if self.sides for way in LIGHT]
        return angles + [Sensor(f"{name}_contact") for name in names] + lights

    def controller(self) -> Controller:
        """A motor with no gain is given a range of a microradian."""
        links, readings = self.body.links, self.readings()
        size = self.network.wiring.neurons // len(links)
        reaches = (max(r, 1e-6) for r in self.reach)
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


def develop(genome: CreatureGenome, networks: NetworkEncoding, keys: CreatureSettings) -> Phenotype:
    """Without `sensors`, every input reads a neighbour's output neuron.

    With `one_tempo`, neurons that have a frequency all take that of the root's first neuron.
    """
    model, visits = grow_body(genome, keys.symmetric), walk(genome, keys.symmetric)
    model, nodes = model._replace(obstacles=ridges(keys.rough)), [genome[v.node] for v in visits]
    body, stops = model.links, iter(stops_of(model))
    grown = {id(node): networks.grow(node.network) for node in nodes}
    own = [grown[id(node)] for node in nodes]
    size, sensors = own[0].wiring.neurons, dict[int, int]()
    first_axes = np.cumsum([0, *(len(part.joints) for part in body)]).tolist()

    def output(part: int, port: int) -> int:
        return (part + 1) * size - PORTS + port

    def sensed(reading: int) -> int:
        return len(body) * size + sensors.setdefault(reading, len(sensors))

    def signal(part: int, source: int) -> int:
        if source < size:
            return part * size + source
        if (way := source - size - PORTS) >= 0:
            if not keys.sensors:
                return output(_neighbour(body, part, 1), way)
            return sensed(first_axes[-1] + len(body) + part * len(LIGHT) + way)
        choice, what = (
            nodes[part].trait(key, source - size) for key in ("input_parts", "input_readings")
        )
        if what > _CONTACT or not keys.sensors:
            return output(_neighbour(body, part, choice or 1), (what - _CONTACT - 1) % PORTS)
        at = _neighbour(body, part, choice)
        if what < _CONTACT and body[at].joints:
            return sensed(first_axes[at] + what % len(body[at].joints))
        return sensed(first_axes[-1] + at)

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
    if keys.one_tempo and "frequency" in own[0].model.parameters:
        column = list(own[0].model.parameters).index("frequency")
        parameters[:, column] = parameters[0, column]
    wiring = Wiring(len(sensors), feeds, outputs)
    network = Network(own[0].model, wiring, weights, parameters, own[0].schedule, kinds, tables)
    sides = tuple(-1 if visit.mirrored else 1 for visit in visits if keys.LIT)
    return Phenotype(model, network, tuple(sensors), tuple(reach), sides)
