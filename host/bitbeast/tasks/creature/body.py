"""Unrolls a genome into a tree of capsules."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bitbeast.physics.model import Actuator, Joint, Link, Pose, Quaternion, RobotModel, Shape, turn
from bitbeast.tasks.creature.genome import CreatureGenome, Node
from bitbeast.tasks.creature.ground import STARTS, highest

MIN_PARTS, MAX_PARTS = 3, 20
RADIUS, ROOT_LENGTH, SHORTEST, LONGEST = 0.5, 6.5, 0.2, 10.0  # m
DENSITY = 5.0  # kg/m^3
TOUCHING = 0.02  # m from the ground, within which a contact sensor is on
NEAR = 0.1
"""Metres from the ground. A dragged part chatters, and its sensor is off half the time."""
TORQUE = 10_000.0  # N m, of a motor
DRAG = 20.0  # N m, of a motor that is off
ROTOR = 0.5  # kg m^2 about each axis, without which a ball joint would be singular at its stop

_RESPONSE = 1.6
"""A motor turns at this many times the error in its angle, where its stops are at ±π."""


def hinge(name: str, axis: tuple[float, float, float], stop: float = math.pi) -> Joint:
    return Joint(name, axis, (-stop, stop), friction=DRAG, armature=ROTOR)


def part(name: str, parent: int, pose: Pose, length: float, joints: tuple[Joint, ...]) -> Link:
    """A capsule along its own z axis, from its joint at the origin to `length`."""
    mass = DENSITY * math.pi * RADIUS**2 * (length + 4 / 3 * RADIUS)
    caps = mass - (tube := DENSITY * math.pi * RADIUS**2 * length)
    across = tube * (length**2 / 12 + RADIUS**2 / 4)
    across += caps * (0.4 * RADIUS**2 + length**2 / 4 + 0.375 * length * RADIUS)
    inertia = (across, across, (tube / 2 + 0.4 * caps) * RADIUS**2)
    shape = Shape("capsule", (RADIUS, length))
    return Link(name, parent, pose, joints, mass, Pose((0, 0, length / 2)), inertia, (shape,))


def length_of(link: Link) -> float:
    return link.shapes[0].size[1]


def stops_of(body: RobotModel) -> list[float]:
    return [joint.stops[1] for joint in body.joints if joint.stops]


def assemble(parts: Sequence[Link]) -> RobotModel:
    """Every joint has a motor."""
    body = RobotModel(tuple(parts))
    responses = (_RESPONSE * (stop / math.pi) for stop in stops_of(body))
    motors = (Actuator(n, "position", TORQUE, response=each) for n, each in enumerate(responses))
    return body._replace(actuators=tuple(motors))


class Visit(NamedTuple):
    node: int
    parent: int
    far: bool
    mirrored: bool = False


def walk(genome: CreatureGenome, symmetric: bool = False) -> list[Visit]:
    """The parts, depth first. It stops at one more than `MAX_PARTS`.

    In a `symmetric` body, each of the root's limbs is followed by its mirror image.
    """
    visits: list[Visit] = []

    def visit(step: Visit, path: tuple[int, ...]) -> Iterator[Visit]:
        yield step
        own, path = len(visits) - 1, (*path, step.node)
        node = genome[step.node]
        goes_on = path.count(step.node) < node.trait("recursion")
        recurses = goes_on and any(e.target == step.node and not e.terminal for e in node.edges)
        for edge in node.edges:
            allowed = path.count(edge.target) < genome[edge.target].trait("recursion")
            if allowed and not (edge.terminal and recurses):
                for side in (False, True) if symmetric and not own else (step.mirrored,):
                    yield from visit(Visit(edge.target, own, edge.far, side), path)

    for step in islice(visit(Visit(0, -1, True), ()), MAX_PARTS + 1):
        visits.append(step)  # one at a time, since each visit reads the count so far
    return visits


def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """`b`, and then `a`. SciPy rounds otherwise, and a stored gait depends on the last bit."""
    (x, y, z, w), (i, j, k, r) = a, b
    return (
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    )


def _joints(node: Node, name: str) -> tuple[Joint, ...]:
    """Each has the name of its motor."""
    angle, names = math.pi * node.share("axis"), [f"{name}_motor{port}" for port in range(3)]
    if node.trait("joint") == 2:
        return (
            hinge(names[0], (1, 0, 0)),
            hinge(names[1], (0, 1, 0), math.pi / 2),
            hinge(names[2], (0, 0, 1)),
        )
    axes = (math.cos(angle), math.sin(angle), 0.0), (-math.sin(angle), math.cos(angle), 0.0)
    return tuple(map(hinge, names, axes[: node.trait("joint") + 1]))


def _mirrored(link: Link) -> Link:
    """In its frame's x-z plane. A command then moves it as the opposite one moves the original.

    So a wave that swings a limb swings its image half a cycle later.
    """
    (x, y, z, w), axes = link.pose.rotation, (joint.axis for joint in link.joints)
    joints = (j._replace(axis=(a, -b, c)) for j, (a, b, c) in zip(link.joints, axes, strict=True))
    return link._replace(pose=link.pose._replace(rotation=(-x, y, -z, w)), joints=tuple(joints))


def grow_body(genome: CreatureGenome, symmetric: bool = False) -> RobotModel:
    """The root of a `symmetric` one lies in the x-z plane."""
    parts: list[Link] = []
    for visit in walk(genome, symmetric):
        node, name = genome[visit.node], f"part{len(parts)}"
        before = length_of(parts[visit.parent]) if parts else ROOT_LENGTH
        length = min(max(before * 5 ** (2 * node.share("scale") - 1), SHORTEST), LONGEST)
        azimuth, elevation = 2 * math.pi * node.share("azimuth"), math.pi * node.share("elevation")
        if symmetric and not parts:
            azimuth = math.pi * (azimuth > math.pi)
        rotation = compose(
            turn(2, azimuth), turn(1, elevation if visit.far else math.pi - elevation)
        )
        pose = Pose((0, 0, before * visit.far), rotation)
        joints = _joints(node, name) if parts else ()
        grown = part(name, visit.parent, pose, length, joints)
        parts.append(_mirrored(grown) if visit.mirrored else grown)
    return assemble(parts)


def above_ground(body: RobotModel, orientation: Quaternion) -> Pose:
    """Where the root is when, with straight joints, the lowest point is just clear."""
    frames, ends = list[tuple[float, float, Quaternion]](), []  # a height, a rise and a rotation
    for link in body.links:
        height, rotation = 0.0, orientation
        if frames:
            base, rise, above = frames[link.parent]
            height = base + rise * link.pose.position[2]
            rotation = compose(above, link.pose.rotation)
        frames.append((height, rise := 1 - 2 * (rotation[0] ** 2 + rotation[1] ** 2), rotation))
        ends.append(height + min(0, rise) * length_of(link))
    return Pose((0, 0, 0.05 - (min(ends) - RADIUS)), orientation)


def start(body: RobotModel, seed: int) -> Pose:
    """Turned a little, so that no gait can count on one landing. Among ridges it is moved too."""
    orientation, rng = body.links[0].pose.rotation, np.random.default_rng(seed)
    for axis, angle in enumerate(rng.uniform(-0.05, 0.05, 3).tolist()):
        orientation = compose(turn(axis, angle), orientation)
    pose = above_ground(body, orientation)
    if not body.obstacles:
        return pose
    return pose._replace(position=(rng.uniform(*STARTS), 0, pose.position[2] + highest(body)))
