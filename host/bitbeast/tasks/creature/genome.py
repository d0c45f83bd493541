"""A creature's genome: a directed graph of nodes, each a template for parts and their networks."""

from typing import NamedTuple

from bitbeast.genomes.genes import Run
from bitbeast.genomes.networks import NetworkGenome
from bitbeast_model.levels import Choice, Count, Field, Range

MAX_NODES, MAX_EDGES = 8, 4
"""Edges are counted for each node."""
PORTS = 3
"""The inputs of a part's network, its outputs, and the most axes of a joint."""
LIGHT = ("light_ahead", "light_aside")
"""Further inputs, where there is a light: its level direction, along the part and across it."""
JOINTS = ("hinge", "universal", "ball")
READINGS = ("angle0", "angle1", "angle2", "contact", "output0", "output1", "output2")

SHARE = Field(Range(0, 1), 8)
"""A body's genes have 8 bits, whatever the width of its neurons."""
_NEIGHBOUR = Field(Count(0, 3), None)
"""The part itself, its parent, or one of its children."""

TRAITS = {
    "scale": Run(SHARE, 1),
    "azimuth": Run(SHARE, 1),
    "elevation": Run(SHARE, 1),
    "axis": Run(SHARE, 1),
    "joint": Run(Field(Choice(JOINTS), None), 1, ordered=False),
    "recursion": Run(Field(Count(1, 3), None), 1),
    "input_parts": Run(_NEIGHBOUR, PORTS, ordered=False),
    "input_readings": Run(Field(Choice(READINGS), None), PORTS, ordered=False),
    "motor_parts": Run(_NEIGHBOUR, PORTS, ordered=False),
    "motor_outputs": Run(Field(Count(0, PORTS - 1), None), PORTS, ordered=False),
    "gains": Run(SHARE, PORTS),
}
_STARTS = {
    name: sum(run.count for run in list(TRAITS.values())[:at]) for at, name in enumerate(TRAITS)
}


class Edge(NamedTuple):
    """A child at the parent's `far` or near end. A `terminal` one ends a recursion."""

    target: int
    far: bool
    terminal: bool


class Node(NamedTuple):
    traits: tuple[int, ...]
    """The codes of `TRAITS`, end to end."""
    edges: tuple[Edge, ...]
    network: NetworkGenome

    def trait(self, name: str, port: int = 0) -> int:
        return self.traits[_STARTS[name] + port]

    def share(self, name: str, port: int = 0) -> float:
        """From 0 to 1."""
        return self.trait(name, port) / SHARE.top


CreatureGenome = tuple[Node, ...]
"""The first node is the root."""
