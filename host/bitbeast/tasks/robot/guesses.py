"""A first controller, from a robot's geometry alone. Evolution makes it work.

Each is the weights from its orders to its motors, where both count from -1 to 1.
"""

import math
from collections.abc import Sequence

import numpy as np

from bitbeast.genomes.limbs import Gene
from bitbeast.physics.model import GRAVITY
from bitbeast.tasks.robot.anatomy import Anatomy
from bitbeast.tasks.robot.drives import Drive
from bitbeast.tasks.robot.orders import Reaching
from bitbeast.tasks.robot.skeleton import Angles, Placed, Skeleton
from bitbeast_model import Motor, Sensor

Guess = dict[Gene, float]
_LIFT = 0.05
"""Of its height, that a foot rises by."""
_CORRECTIONS = 6
_PRICE = 30.0
"""Of a balancer's full voltage, against an error of its full speed."""
_VEER = 25.0
"""A balancer's error in turning decays at so many times itself each second."""


def _velocities(at: np.ndarray, orders: Sequence[float]) -> np.ndarray:
    """Of a point of the body, at full speed and at full turn."""
    return np.array([(orders[0], 0, 0), np.cross((0, 0, orders[1]), at)])


def _halves(motors: Sequence[Motor]) -> dict[str, tuple[int, float]]:
    return {m.name: (place, (m.high - m.low) / 2) for place, m in enumerate(motors)}


def tempo(height: float) -> float:
    """Steps a second, as for a pendulum."""
    return min(max(0.5, 0.5 * math.sqrt(GRAVITY / height)), 4.0)


def swings(
    bones: Skeleton, body: Anatomy, stance: Angles, orders: Sequence[float]
) -> dict[str, np.ndarray]:
    """How far each joint swings to lift its foot, for full speed, and for a full turn.

    Each foot goes round an ellipse, half a turn from its neighbours.
    """
    placed, found = bones.place(stance), dict[str, np.ndarray]()
    centre, height = bones.centre_of_mass(placed), bones.height(stance)
    feet = [placed.at(*leg.tip) - centre for leg in body.legs]
    for leg, foot in zip(body.legs, feet, strict=True):
        ahead = sum(other[0] > foot[0] and other[1] * foot[1] > 0 for other in feet)
        nudged = (bones.place({**stance, j: stance[j] + 1e-4}).at(*leg.tip) for j in leg.joints)
        jacobian = np.transpose([(each - centre - foot) / 1e-4 for each in nudged])
        moves = np.vstack(
            [(0, 0, _LIFT * height), -_velocities(foot, orders) / (4 * tempo(height))]
        )
        angles = (-1) ** (ahead + (foot[1] > 0)) * np.linalg.pinv(jacobian, 0.05) @ moves.T
        found |= zip(leg.joints, angles, strict=True)
    return found


def trot(
    bones: Skeleton,
    body: Anatomy,
    stance: Angles,
    motors: Sequence[Motor],
    orders: Sequence[float],
    inputs: Sequence[int],
) -> Guess:
    """The input -1 is always on."""
    halves, genes = _halves(motors), [(1, -1), *((2, each) for each in inputs)]
    return {
        (halves[joint][0], *gene): float(np.clip(angle / halves[joint][1], -1.5, 1.5))
        for joint, angles in swings(bones, body, stance, orders).items()
        for gene, angle in zip(genes, angles, strict=False)
        if joint in halves and motors[halves[joint][0]].unit in ("rad", "m")
    }


def roll(
    bones: Skeleton,
    body: Anatomy,
    stance: Angles,
    motors: Sequence[Motor],
    orders: Sequence[float],
    inputs: Sequence[int],
) -> Guess:
    """Each wheel that is told a speed turns as fast as the ground passes under it."""
    placed, guess, halves = bones.place(stance), Guess(), _halves(motors)
    for wheel in (m.name for m in motors if m.name in body.wheels and m.unit == "rad/s"):
        (hub, axis), (place, half) = bones.hinge(placed, wheel), halves[wheel]
        rates = _velocities(hub - bones.centre_of_mass(placed), orders) @ np.cross(axis, (0, 0, 1))
        guess |= {
            (place, 0, n): rate / body.radius / half
            for n, rate in zip(inputs, rates.tolist(), strict=False)
        }
    return guess


def _inertias(
    bones: Skeleton, placed: Placed, about: np.ndarray, links: Sequence[int]
) -> np.ndarray:
    """Of those links, round axes along x, y and z through a point."""
    total = np.zeros(3)
    for n in links:
        link, squares = bones.model.links[n], (placed.centres[n] - about) ** 2
        total += placed.turns[n] ** 2 @ (link.inertia or (0, 0, 0)) + link.mass * (
            squares.sum() - squares
        )
    return total


def upright(
    bones: Skeleton,
    body: Anatomy,
    stance: Angles,
    driven: Sequence[Drive],
    sensors: Sequence[Sensor],
    forward: Sequence[float],
    tick: float,
) -> Guess:
    """The LQR of a pendulum on wheels driven by voltage or torque, and a gain for turning."""
    from scipy.linalg import expm, solve_discrete_are

    wheels = [
        (n, d)
        for n, d in enumerate(driven)
        if d.joint.name in body.wheels and d.mode in ("voltage", "torque")
    ]
    spans = {sensor.name: (n, sensor.high) for n, sensor in enumerate(sensors)}
    if len(wheels) != 2 or "speed" not in spans:
        return {}
    placed, radius = bones.place(stance), body.radius
    hubs, axes = np.transpose([bones.hinge(placed, d.joint.name) for _, d in wheels], (1, 0, 2))
    axle, mass = hubs.mean(axis=0), sum(link.mass for link in bones.model.links)
    ahead, _, height = bones.centre_of_mass(placed) - axle
    turning = [n for n, chain in enumerate(bones.chains) if set(chain) & set(body.wheels)]
    whole, rims = (
        _inertias(bones, placed, axle, own) for own in (range(len(bones.names)), turning)
    )
    stall, free, arm = 2 * wheels[0][1].effort, wheels[0][1].speed, mass * height
    free = free if wheels[0][1].mode == "voltage" else math.inf

    # The state is the wheels' speed, the lean and its rate. The last column is the voltage.
    inertia = [[mass * radius**2 + rims[1], arm * radius], [arm * radius, whole[1] - rims[1]]]
    torque = stall * np.array([-1 / free, 0, 1 / free, 1])
    rates = np.zeros((4, 4))
    rates[[0, 2]] = np.linalg.solve(inertia, [torque, (0, arm * GRAVITY, 0, 0) - torque])
    rates[1, 2] = 1
    after, push = np.hsplit(expm(rates * tick)[:3], [3])
    cost, price = np.diag(np.array([spans["speed"][1] / radius, 0.3, 3]) ** -2), np.eye(1) * _PRICE
    value = solve_discrete_are(after, push, cost, price)
    rolling, leaning, tipping = -np.linalg.solve(
        price + push.T @ value @ push, push.T @ value @ after
    )[0]

    track, (x, y, _), guess = abs(hubs[0, 1] - axle[1]), forward, Guess()
    veering = _VEER * whole[2] * radius / (stall * track)
    for (place, _), hub, axis in zip(wheels, hubs, axes, strict=True):
        side = np.sign(axle[1] - hub[1])
        gains = {"roll": -y * leaning, "pitch": x * leaning, "gyro_z": -side * veering}
        gains |= {"gyro_x": -y * (tipping + rolling), "gyro_y": x * (tipping + rolling)}
        gains |= {
            "speed": (1 / free - rolling) / radius,
            "turn": side * (veering + track / radius / free),
        }
        gains |= {
            f"{d.joint.name}_speed": rolling / 2 * np.sign(own[1])
            for (_, d), own in zip(wheels, axes, strict=True)
        }
        weights = {
            spans[name][0]: gain * spans[name][1] for name, gain in gains.items() if name in spans
        }
        weights[-1] = leaning * ahead / height
        guess |= {(place, 0, n): float(np.sign(axis[1]) * weight) for n, weight in weights.items()}
    return guess


def point(reaching: Reaching, motors: Sequence[Motor], inputs: Sequence[int], hidden: int) -> Guess:
    """Fitted to angles that put the tip on some targets. Hidden neurons bend the line at random."""
    (poses, targets), rng = reaching.examples, np.random.default_rng(0)
    ends = np.array([(sensor.low, sensor.high) for sensor in reaching.sensors])

    def signals(places: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [(2 * places - ends.sum(axis=1)) / np.ptp(ends, axis=1), np.ones(len(places))]
        )

    line = np.linalg.lstsq(sensed := signals(targets), poses, 0.02)[0]
    poses = sensed @ line
    for _ in range(_CORRECTIONS):
        poses = np.clip(poses + 0.7 * (sensed - signals(reaching.tips(poses))) @ line, -1.6, 1.6)
    bends = rng.standard_normal((4, hidden))
    numbers = range(-hidden - 1, -1)
    sources = [*inputs, -1]
    bends[3] = np.sign(bends[3]) - sensed[:hidden, :3].dot(bends[:3]).diagonal()
    guess = {
        (n, 0, source): weight
        for n, own in zip(numbers, bends.T.tolist(), strict=True)
        for source, weight in zip(sources, own, strict=True)
    }
    features, angles = np.hstack([np.clip(sensed @ bends, -1, 1), sensed]), reaching.angles(poses)
    ridged = features.T @ features + 0.1 * np.eye(features.shape[1])
    for place, motor in enumerate(motors):
        if motor.name in angles and motor.unit in ("rad", "m"):
            wanted = (2 * angles[motor.name] - motor.low - motor.high) / (motor.high - motor.low)
            fitted = np.linalg.solve(ridged, features.T @ wanted).tolist()
            guess |= {(place, 0, n): w for n, w in zip([*numbers, *sources], fitted, strict=True)}
    return guess
