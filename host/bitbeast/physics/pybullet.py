"""PyBullet as an engine, kept from printing, with worlds that repeat exactly."""

import ctypes
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bitbeast.physics import motors
from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.model import (
    GRAVITY,
    Joint,
    Link,
    Pose,
    RobotModel,
    Shape,
    Vector,
    rotation_of,
)
from bitbeast_tools.errors import InputError

_C = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


@contextmanager
def quiet(streams: tuple[int, ...] = (1, 2)) -> Iterator[None]:
    """Drop what C code prints to the standard streams."""
    sys.stdout.flush()
    sys.stderr.flush()
    kept = {stream: os.dup(stream) for stream in streams}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for stream in kept:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        _C.fflush(None)  # or it would come out later
        for stream, copy in kept.items():
            os.dup2(copy, stream)
            os.close(copy)


with quiet():
    import pybullet


def connect() -> int:
    """A new client, with no window."""
    with quiet():
        return pybullet.connect(pybullet.DIRECT)


_spare_clients: list[int] = []
_GIMBAL_MASS = 0.1
"""Of the links between a link's hinges. Stacked hinges are sounder than a spherical joint."""
_URDF_FLAGS = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER


def load_urdf(client: int, file: Path, anchored: bool, collides: bool = False) -> int:
    flags = _URDF_FLAGS | pybullet.URDF_USE_SELF_COLLISION * collides
    try:
        with quiet():
            return pybullet.loadURDF(
                str(file), useFixedBase=anchored, flags=flags, physicsClientId=client
            )
    except pybullet.error:
        raise InputError("PyBullet cannot load it; check its meshes, origins and axes") from None


class PyBullet(Engine):
    """It has a client to itself, since a body's path depends on who shares its world."""

    def __init__(self, model: RobotModel, stepping: Stepping, start: Pose) -> None:
        super().__init__(model, stepping, start)
        self.client = _spare_clients.pop() if _spare_clients else connect()
        self._step = stepping.tick / stepping.substeps
        # PyBullet turns a force into an impulse over a whole call, and gives that each substep.
        self._inner = stepping.substeps if stepping.in_one_call else 1
        self._call("resetSimulation")  # only this repeats exactly, and it forgets every setting
        self._call("setGravity", 0, 0, -GRAVITY)
        self._call(
            "setPhysicsEngineParameter",
            fixedTimeStep=stepping.tick if stepping.in_one_call else self._step,
            numSolverIterations=stepping.iterations,
            numSubSteps=self._inner,
            deterministicOverlappingPairs=1,
        )
        self.body, self._joints, self._links = (
            self._load(model.file) if model.file else self._build(start)
        )
        self._link_of = {own: link for link, own in enumerate(self._links)}
        # A setting of the whole body makes PyBullet forget the link, so those go by themselves.
        self._change(-1, linearDamping=0, angularDamping=0, maxJointVelocity=1e4)
        for own, link in zip(self._links, model.links, strict=True):
            inertia = {"localInertiaDiagonal": link.inertia} if link.inertia else {}
            self._change(own, lateralFriction=link.friction, **inertia)
        if model.file:
            self._complete()
        brakes = [joint.friction / self._inner for joint in model.joints]
        self._control(self._joints, pybullet.VELOCITY_CONTROL, forces=brakes)
        self._plan_motors()

    def _call(self, function: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(pybullet, function)(*arguments, **keywords, physicsClientId=self.client)

    def _change(self, link: int, **settings: Any) -> None:
        self._call("changeDynamics", self.body, link, **settings)

    def _control(self, joints: Sequence[int], mode: int, **settings: Any) -> None:
        self._call("setJointMotorControlArray", self.body, joints, mode, **settings)

    def _shape(self, shape: Shape, offset: Vector) -> int:
        kind, size = getattr(pybullet, f"GEOM_{shape.kind.upper()}"), shape.size
        sizes = (
            {"halfExtents": size}
            if shape.kind == "box"
            else dict(zip(("radius", "height"), size, strict=False))
        )
        return self._call("createCollisionShape", kind, **sizes, collisionFramePosition=offset)

    def _surroundings(self) -> None:
        """The ground's friction is 1, since PyBullet multiplies those of two bodies."""
        frictions, surface = {}, dict[str, float]()
        if not self.model.anchored:
            plane = self._call("createCollisionShape", pybullet.GEOM_PLANE)
            frictions[self._call("createMultiBody", 0, plane)] = 1.0
        for each in self.model.obstacles:  # as plain rigid bodies, they cost nothing until touched
            shape = self._shape(each, (0, 0, 0))
            slab = self._call(
                "createMultiBody", 0, shape, -1, *each.pose, useMaximalCoordinates=True
            )
            frictions[slab] = self.model.obstacle_friction
        if give := self.model.give:
            mass = sum(link.mass for link in self.model.links)
            surface |= {"contactStiffness": mass / give**2, "contactDamping": 2 * mass / give}
        for body, friction in frictions.items():
            self._call("changeDynamics", body, -1, lateralFriction=friction, **surface)

    def _load(self, file: Path) -> tuple[int, list[int], list[int]]:
        """Returns the body, and PyBullet's number for each joint and for each link."""
        links, collides = self.model.links, self.model.apart is not None
        self.body = load_urdf(self.client, file, self.model.anchored, collides)
        self._surroundings()
        for own, link in enumerate(links, -1):
            if link.mass:
                self._change(own, mass=link.mass)  # which also takes its inertia from its shape
        movable = [own for own, link in enumerate(links, -1) if link.joints]
        return self.body, movable, list(range(-1, len(links) - 1))

    def _complete(self) -> None:
        """Add what PyBullet does not read from a URDF: collision filters, rotors and gears."""
        for first, second in sorted(self.model.apart or ()):
            self._call("setCollisionFilterPair", self.body, self.body, first - 1, second - 1, False)
        numbers = {j.name: own for j, own in zip(self.model.joints, self._joints, strict=True)}
        for joint, own in zip(self.model.joints, self._joints, strict=True):
            if joint.gentler is not None:
                self._change(own, jointDamping=joint.gentler)
            if joint.armature and not joint.slides:  # the nearest that it has to a rotor
                axis = (
                    rotation_of(self.model.links[own + 1].centre.rotation).inv().apply(joint.axis)
                )
                inertia = (
                    self._call("getDynamicsInfo", self.body, own)[2] + joint.armature * axis**2
                )
                self._change(own, localInertiaDiagonal=inertia.tolist())
            if gear := joint.follows:
                ends = self.body, own, self.body, numbers[gear.joint]
                added = self._call("createConstraint", *ends, pybullet.JOINT_GEAR, *[(0, 0, 1)] * 3)
                ratio = {"gearRatio": -gear.factor, "relativePositionTarget": gear.offset}
                self._call("changeConstraint", added, **ratio, erp=0.2, maxForce=1e6)

    def _build(self, start: Pose) -> tuple[int, list[int], list[int]]:
        """Like `_load`, for a model with no file. A link may have one shape, about its centre."""

        def solid(link: Link) -> int:
            return self._shape(link.shapes[0], link.centre.position) if link.shapes else -1

        self._surroundings()
        (base, *others), rows, ends, hinged = self.model.links, list[dict[str, Any]](), [0], []
        for link in others:
            for place, joint in enumerate(stack := link.joints or (Joint("", (0, 1, 0)),)):
                last, pose = place == len(stack) - 1, Pose() if place else link.pose
                kind = "PRISMATIC" if joint.slides else "REVOLUTE" if link.joints else "FIXED"
                hinged += [len(rows)] * bool(link.joints)
                rows.append(
                    {
                        "linkMasses": link.mass if last else _GIMBAL_MASS,
                        "linkCollisionShapeIndices": solid(link) if last else -1,
                        "linkVisualShapeIndices": -1,
                        "linkPositions": pose.position,
                        "linkOrientations": pose.rotation,
                        "linkInertialFramePositions": (link.centre if last else Pose()).position,
                        "linkInertialFrameOrientations": Pose().rotation,
                        "linkParentIndices": len(rows) if place else ends[link.parent],
                        "linkJointTypes": getattr(pybullet, f"JOINT_{kind}"),
                        "linkJointAxis": joint.axis,
                    }
                )
            ends.append(len(rows))
        columns = {key: [row[key] for row in rows] for key in rows[0]}
        self.body = self._call(
            "createMultiBody", base.mass, solid(base), -1, *start, base.centre.position, **columns
        )
        # PyBullet reorders links, and only their names tell the order that they were given in.
        names = [self._call("getJointInfo", self.body, n)[12] for n in range(len(rows))]
        own = [names.index(b"link%d" % number) for number in range(1, len(rows) + 1)]
        for row, joint in zip(hinged, self.model.joints, strict=True):
            if joint.stops:
                low, high = joint.stops
                self._change(
                    own[row], jointLowerLimit=low, jointUpperLimit=high, jointLimitForce=1e9
                )
            if joint.armature:
                self._change(own[row], localInertiaDiagonal=[joint.armature] * 3)
        return self.body, [own[row] for row in hinged], [-1, *(own[end - 1] for end in ends[1:])]

    def _plan_motors(self) -> None:
        """Servos with no top speed take one call together, as do the motors of each other mode."""
        groups: dict[tuple[str, int | None], list[int]] = {}
        for place, each in enumerate(actuators := self.model.actuators):
            alone = place if each.mode == "position" and each.speed < math.inf else None
            ours = each.friction or each.mode in ("governed", "voltage", "servo")
            groups.setdefault(("ours", None) if ours else (each.mode, alone), []).append(place)
        self._ours = groups.pop(("ours", None), [])
        self._drive = self._plan_ours() if self._ours else None
        self._motors: list[tuple[Any, str, list[int] | int]] = []
        self._twisted = groups.pop(("torque", None), [])
        self._torque_joints = [self._joints[actuators[place].joint] for place in self._twisted]
        self._governed = any(actuators[place].speed < math.inf for place in self._twisted)
        self._calls = range(self.stepping.substeps // self._inner)
        twisted = self.body, self._torque_joints, pybullet.TORQUE_CONTROL
        self._twist = partial(
            pybullet.setJointMotorControlArray, *twisted, physicsClientId=self.client
        )
        for (mode, alone), places in groups.items():
            own = [actuators[place] for place in places]
            joints = [self._joints[a.joint] for a in own]
            forces = [a.effort * a.strength / self._inner for a in own]
            gains = [min(1.0, each.response * self._step) for each in own]
            kind = getattr(pybullet, f"{mode.upper()}_CONTROL")
            if alone is not None:
                limits = {"force": forces[0], "positionGain": gains[0], "maxVelocity": own[0].speed}
                call = partial(pybullet.setJointMotorControl2, self.body, joints[0], kind, **limits)
                self._motors.append((call, "targetPosition", alone))
                continue
            call = partial(
                pybullet.setJointMotorControlArray, self.body, joints, kind, forces=forces
            )
            if mode == "position":
                call = partial(call, positionGains=gains, velocityGains=[1.0] * len(own))
            self._motors.append(
                (call, "targetPositions" if mode == "position" else "targetVelocities", places)
            )

    def _plan_ours(self) -> Callable[[list[float]], None]:
        """The motors that PyBullet lacks follow motors.c, at each step."""
        library, own = motors.library(), [self.model.actuators[place] for place in self._ours]
        structs, ffi = motors.structs(library.ffi, self.model, own), library.ffi
        joints, count = [self._joints[each.joint] for each in own], len(own)
        wanted, forces = ffi.new("double[]", count), ffi.new("double[]", count)

        def drive(commands: list[float]) -> None:
            states = pybullet.getJointStates(self.body, joints, self.client)
            flat = [number for state in states for number in state[:2]]
            library.c.motors_drive(structs, count, commands, flat, self._step, wanted, forces)
            limits = {
                "targetVelocities": ffi.unpack(wanted, count),
                "forces": ffi.unpack(forces, count),
            }
            self._control(joints, pybullet.VELOCITY_CONTROL, **limits)

        return drive

    def advance(self, commands: Sequence[float] | None) -> None:
        client, torques = self.client, None
        if commands is not None:
            for call, target, at in self._motors:
                wanted = commands[at] if isinstance(at, int) else [commands[n] for n in at]
                call(**{target: wanted}, physicsClientId=client)
            torques = [commands[n] for n in self._twisted]
        for _ in self._calls:
            if self._drive and commands is not None:
                self._drive([commands[n] for n in self._ours])
            if torques:  # which last one step
                self._twist(forces=self._within_speed(torques) if self._governed else torques)
            pybullet.stepSimulation(client)

    def _within_speed(self, torques: Sequence[float]) -> list[float]:
        states = pybullet.getJointStates(self.body, self._torque_joints, self.client)
        return [
            (a := self.model.actuators[place]).strength
            * torque
            * (state[1] * math.copysign(1, torque) < a.speed)
            for torque, state, place in zip(torques, states, self._twisted, strict=True)
        ]

    def joints(self) -> tuple[Sequence[float], Sequence[float]]:
        angles, speeds = [], []
        for state in pybullet.getJointStates(self.body, self._joints, self.client):
            angles.append(state[0])
            speeds.append(state[1])
        return angles, speeds

    def base(self) -> Pose:
        return Pose(*pybullet.getBasePositionAndOrientation(self.body, self.client))

    def spin(self) -> Vector:
        return pybullet.getBaseVelocity(self.body, self.client)[1]

    def poses(self) -> list[float]:
        links = self._call(
            "getLinkStates",
            self.body,
            self._links[1:],
            computeForwardKinematics=bool(self.model.file),
        )
        return [number for state in (self.base(), *links) for number in state[0] + state[1]]

    def contacts(self, within: float) -> list[tuple[int, Vector]]:
        points = pybullet.getContactPoints(self.body, physicsClientId=self.client)
        outer = (each for each in points if each[8] < within and each[2] != self.body)
        return [(self._link_of[point[3]], point[6]) for point in outer]

    def push(self, velocity: Vector) -> None:
        along, about = self._call("getBaseVelocity", self.body)
        pushed = [a + b for a, b in zip(along, velocity, strict=True)]
        self._call("resetBaseVelocity", self.body, pushed, about)

    def set_joints(self, angles: Sequence[float], speeds: Sequence[float]) -> None:
        for n, joint in enumerate(self._joints):
            pybullet.resetJointState(self.body, joint, angles[n], speeds[n], self.client)

    def set_base(self, pose: Pose) -> None:
        pybullet.resetBasePositionAndOrientation(self.body, *pose, self.client)

    def close(self) -> None:
        _spare_clients.append(self.client)
