"""The defaults that follow from a robot's body and its job. docs/robots.md explains them."""

import math
from collections.abc import Set
from typing import TYPE_CHECKING, Any

from bitbeast.physics.model import GRAVITY
from bitbeast.tasks.robot import anatomy, drives, guesses
from bitbeast.tasks.robot.skeleton import Angles, Skeleton
from bitbeast_tools.errors import InputError

if TYPE_CHECKING:
    from bitbeast.tasks.robot.settings import RobotSettings

_MILD = {"vary_mass": 0.1, "vary_friction": 0.2, "vary_strength": 0.1, "vary_delay": 1}
_SPARE = 1.2
"""A leg's joint may go so many times as far as a trot needs."""
_FASTEST_TURN = 1.5  # rad/s


def _short(value: float) -> float:
    return float(f"{value:.2g}")


def _only(bones: Skeleton, needed: Set[str], given: Set[str]) -> dict[str, Any]:
    """Joints that the job has no use for are locked."""
    idle = [j.name for j in bones.limits.values() if j.name not in needed and not j.passive]
    return {} if {"joints", "locked"} & given else {"locked": idle}


def _arm(keys: "RobotSettings", bones: Skeleton, given: Set[str]) -> dict[str, Any]:
    tip = (keys.tip if "tip" in given else None) or anatomy.farthest(bones)
    link = bones.names.index(drives.find("link", tip, bones.names))
    chain = tuple(name for name in bones.chains[link] if not bones.limits[name].passive)
    aimed = set(keys.motors.values() if isinstance(keys.motors, dict) else [keys.motors])
    sensors = ["angle", "speed"] * bool(aimed & {"torque", "velocity", "voltage"})
    found = {"tip": tip, "reach": 0.8, "sensors": sensors, "seconds": 6.0}
    if not chain:
        return found
    motors = {"motors": "position", "first_pose": anatomy.poised(bones, link, chain)}
    return found | motors | _only(bones, set(chain), given)


def _order_ranges(
    keys: "RobotSettings", bones: Skeleton, stance: Angles, given: Set[str]
) -> dict[str, Any]:
    """What its height allows, as for a pendulum, unless its motors are slower."""
    body, placed, height = anatomy.survey(bones), bones.place(stance), bones.height(stance)
    legs = [
        math.dist(placed.at(*leg.tip), bones.hinge(placed, leg.joints[0])[0]) for leg in body.legs
    ]
    spin = keys.top_speed if "top_speed" in given else None
    spin = spin or min(bones.limits[n].velocity or drives.USUAL_SPEED for n in _movers(bones))
    pace = math.sqrt(GRAVITY * height)
    fastest = min(0.45 * pace, 0.5 * spin * (body.radius or max(legs, default=height) / 2))
    turn = 1.25 * fastest / min(0.6, bones.size) if body.wheels else 0.175 * pace / height
    turn, back = _short(min(turn, _FASTEST_TURN)), fastest if body.wheels else fastest / 2
    return {"speeds": [_short(-back), _short(fastest)], "turns": [-turn, turn]}


def _movers(bones: Skeleton) -> list[str]:
    body = anatomy.survey(bones)
    return body.wheels or [name for leg in body.legs for name in leg.joints] or list(bones.limits)


def _reaches(keys: "RobotSettings", bones: Skeleton, stance: Angles) -> dict[str, float]:
    """Little more than a trot needs, so that each level is a small step."""
    full = [max(map(abs, each or (0,))) for each in (keys.speeds, keys.turns)]
    swings = guesses.swings(bones, anatomy.survey(bones), {**bones.neutral, **stance}, full)
    needs = {joint: math.hypot(a, max(abs(b), abs(c))) for joint, (a, b, c) in swings.items()}
    least = max(0.03, max(needs.values()) / 3)
    return {joint: _short(_SPARE * max(need, least)) for joint, need in needs.items()}


def _mover(keys: "RobotSettings", bones: Skeleton, given: Set[str]) -> dict[str, Any]:
    stance = (body := anatomy.survey(bones)).stance
    if "first_pose" in given:
        stance = drives.by_joint(keys.first_pose, bones.limits, keys.locks())
    pace = math.sqrt(GRAVITY * (height := bones.height(stance)))
    found: dict[str, Any] = {
        "push": _short(pace * (0.2 if body.legs else 0.1)),
        "rough": _short(height / 100),
    }
    if body.legs:
        whole = keys.skeleton({})  # a locked leg still has its foot, and its place in the stance
        stands = anatomy.survey(whole) if anatomy.survey(whole).legs else body
        feet = [bones.names[link] for leg in stands.legs for link in leg.links]
        angles = body.stance if isinstance(keys.locked, dict) else stands.stance
        found |= {"first_pose": angles, "feet": feet, "seconds": 6.0}
        found |= {} if keys.job == "pose" else {"reach": 0.8}
    if body.casters:
        powered = (j.name for j in bones.limits.values() if not j.passive)
        found["joints"] = [name for name in powered if name not in body.casters]
    if keys.steered(given):
        needed = {name for each in _movers(bones) for name in bones.chains[bones.link_of[each]]}
        found |= _order_ranges(keys, bones, stance, given)
        found |= _only(bones, needed | set(body.casters), given)
        found |= {"seconds": 6.0, "topple": 45.0}
        if body.legs:
            found["reach"] = _reaches(keys, bones, stance)
        if body.balances:
            found |= {"motors": dict.fromkeys(body.wheels, "voltage"), "tick": 0.01}
    if keys.search == "es" or keys.steered(given):
        found["sensors"] = ["speed"] * bool(body.wheels) + ["tilt", "gyro"]
    return found


def _network(keys: "RobotSettings", bones: Skeleton, given: Set[str]) -> dict[str, Any]:
    """For `es`: a neuron for each motor, which steps if the robot has no wheels."""
    body = anatomy.survey(bones)
    found: dict[str, Any] = {"generations": 100 if body.legs else 60, "patience": 15}
    found |= {"episodes": 1, "validation_episodes": 8, "withheld": 0.0}
    found["cross_training"] = 0.3 if body.legs and "engine" not in given else 0.0
    found["spread"] = {"speed": 1.0, "reach": 0.1}.get(keys.purpose, 0.5)
    found["substeps"] = max(1, round(keys.tick / 0.005))
    if body.balances or keys.purpose == "reach":
        found |= {"scaling": "fixed", "bits": 8}
    if keys.purpose == "reach" or "topology" in given:
        return found
    if not keys.has_hidden_neurons(given):
        found |= {"topology": "layered", "layers": 0} | ({} if body.wheels else {"model": "gait"})
    elif body.legs and "model" not in given:
        raise InputError(
            "a gait has one neuron for each motor; leave out neurons and layers, "
            "or give a model too, such as oscillator"
        )
    return found


def suited(keys: "RobotSettings", given: Set[str]) -> dict[str, Any]:
    bones = keys.skeleton(locks := keys.locks() if "locked" in given else {})
    plain = keys.model_copy(update={"forward": "x"}).skeleton(locks)
    anchored, modes = bones.model.anchored, keys.motors
    found: dict[str, Any] = _MILD | {"self_collision": True, "scored_on": "both"}
    found["imu"] = "mpu-6050"
    found["forward"] = "y" if anatomy.faces_y(plain) else "x"
    found["orientation"] = list(bones.described.orientation)
    only = drives.beyond_pybullet(keys, bones)
    found["engine"] = "mujoco" if only else bones.quicker_engine
    blind = "servo" in (modes.values() if isinstance(modes, dict) else [modes])
    found["sensors"] = ["angle", "speed"] * (not blind) + ["tilt", "gyro"] * (not anchored)
    if "fitness" not in given and (
        bones.described.anchored or "tip" in given or ("anchored" in given and anchored)
    ):
        found["fitness"] = "reach"
    elif "fitness" not in given and {"speeds", "turns"} & given:
        found["fitness"] = "steer"
    if keys.purpose == "reach":
        found |= {"anchored": True} | _arm(keys, bones, given)
    elif not anchored:
        found |= _mover(keys, bones, given)
    return found | (
        _network(keys, bones, given) if keys.search == "es" and keys.purpose in keys.JOBS else {}
    )
