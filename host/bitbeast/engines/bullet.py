"""PyBullet, kept from printing, with worlds that repeat exactly."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


def borrow() -> int:
    """A client for one episode: a body's path depends on who shares its world."""
    return _spare_clients.pop() if _spare_clients else connect()


def give_back(client: int) -> None:
    _spare_clients.append(client)


def add_ground(client: int) -> int:
    """Its friction is 1, since PyBullet multiplies those of two bodies."""
    plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
    ground = pybullet.createMultiBody(0, plane, physicsClientId=client)
    pybullet.changeDynamics(ground, -1, lateralFriction=1, physicsClientId=client)
    return ground


def empty_world(
    client: int, gravity: float, step: float, solver_iterations: int = 50, substeps: int = 1
) -> None:
    """Only a whole reset repeats exactly, and it forgets these settings."""
    pybullet.resetSimulation(physicsClientId=client)
    pybullet.setGravity(0, 0, -gravity, physicsClientId=client)
    pybullet.setPhysicsEngineParameter(
        fixedTimeStep=step,
        numSolverIterations=solver_iterations,
        numSubSteps=substeps,
        deterministicOverlappingPairs=1,
        physicsClientId=client,
    )
