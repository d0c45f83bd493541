"""Which joints a controller drives and senses, and over what ranges."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from bitbeast.physics.urdf import Limits
from bitbeast.tasks.robot.settings import RobotSettings
from bitbeast_model import Motor, Sensor
from bitbeast_tools.errors import InputError, unknown

USUAL_SPEED = 10.0
"""Of a joint whose file gives none, in its own unit a second."""
_FASTEST_SPIN = 6.0  # rad/s, that the gyro reads


class Drive(NamedTuple):
    joint: Limits
    mode: Any
    effort: float
    speed: float
    sweep: tuple[float, float] = (-math.inf, math.inf)
    """What a position motor keeps within, besides its limits."""

    @property
    def travel(self) -> tuple[float, float]:
        joint = self.joint
        return (
            (-math.pi, math.pi)
            if joint.low is None or joint.high is None
            else (joint.low, joint.high)
        )

    def motor(self) -> Motor:
        name, unit = self.joint.name, self.joint.unit
        if self.mode == "position":
            (low, high), (least, most) = self.travel, self.sweep
            return Motor(name, max(low, least), min(high, most), unit)
        if self.mode == "velocity":
            return Motor(name, -self.speed, self.speed, f"{unit}/s")
        return Motor(name, -self.effort, self.effort, "N" if unit == "m" else "N m")


def find(what: str, name: str, names: Iterable[str]) -> str:
    """The one of `names` that a user means, in any case unless two differ only by it."""
    alike = [each for each in names if each.lower() == name.strip().lower()]
    if name not in alike and len(alike) != 1:
        raise InputError(unknown(what, name, names))
    return name if name in alike else alike[0]


def by_joint(table: dict[str, Any], joints: Sequence[Limits]) -> dict[str, Any]:
    names = [joint.name for joint in joints]
    return {find("movable joint", name, names): value for name, value in table.items()}


def first_pose(given: dict[str, float], joints: Sequence[Limits]) -> dict[str, float]:
    """A joint that is not named starts as near to 0 as it can."""
    angles = by_joint(given, joints)
    for joint in joints:
        low, high = (
            (-math.inf, math.inf)
            if joint.low is None or joint.high is None
            else (joint.low, joint.high)
        )
        if not low <= angles.setdefault(joint.name, min(max(0.0, low), high)) <= high:
            raise InputError(
                f"first_pose puts {joint.name!r} outside its limits, {low:g} to {high:g}"
            )
    return angles


def drives(
    experiment: RobotSettings, joints: Sequence[Limits], first_pose: dict[str, float]
) -> list[Drive]:
    named = {joint.name: joint for joint in joints}
    chosen = by_joint(
        dict.fromkeys(named if experiment.joints is None else experiment.joints), joints
    )
    if not chosen:
        raise InputError("joints names nothing to drive")
    modes = experiment.motors
    modes = by_joint(modes, joints) if isinstance(modes, dict) else dict.fromkeys(chosen, modes)
    found = []
    for joint in map(named.__getitem__, chosen):
        if (mode := modes.get(joint.name, "auto")) == "auto":
            mode = "velocity" if joint.low is None else "position"
        if not (effort := experiment.effort or joint.effort):
            raise InputError(
                f"its joint {joint.name!r} has no effort, or one of 0, so its motor could do "
                "nothing; give its <limit> one, or give all joints one with --set effort=N"
            )
        speed, reach = (
            experiment.top_speed or joint.velocity or USUAL_SPEED,
            experiment.reach or math.inf,
        )
        first = first_pose[joint.name]
        found.append(Drive(joint, mode, effort, speed, (first - reach, first + reach)))
    return found


def sensors(kinds: Sequence[str], driven: Sequence[Drive], feet: Sequence[str]) -> list[Sensor]:
    """In the order of `Body.readings`. A wheel's angle says nothing, so it has no sensor."""
    every = {
        "angle": [
            Sensor(f"{d.joint.name}_angle", *d.travel, d.joint.unit) for d in driven if has_angle(d)
        ],
        "speed": [
            Sensor(f"{d.joint.name}_speed", -d.speed, d.speed, f"{d.joint.unit}/s") for d in driven
        ],
        "contact": [Sensor(f"{link}_contact") for link in feet],
        "tilt": [Sensor(name, -math.pi / 4, math.pi / 4, "rad") for name in ("roll", "pitch")],
        "gyro": [Sensor(f"gyro_{axis}", -_FASTEST_SPIN, _FASTEST_SPIN, "rad/s") for axis in "xyz"],
    }
    return [sensor for kind, own in every.items() if kind in kinds for sensor in own]


def has_angle(drive: Drive) -> bool:
    return drive.joint.low is not None or drive.mode != "velocity"
