"""The engines by name. Each is imported when it is first asked for."""

from bitbeast.physics.engine import Engine, Stepping
from bitbeast.physics.model import Pose, RobotModel


def start_engine(name: str, model: RobotModel, stepping: Stepping, start: Pose = Pose()) -> Engine:  # noqa: B008
    if name == "mujoco":
        from bitbeast.physics.mujoco import Mujoco

        return Mujoco(model, stepping, start)
    from bitbeast.physics.pybullet import PyBullet

    return PyBullet(model, stepping, start)
