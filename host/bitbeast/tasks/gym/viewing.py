"""Shows an environment to a camera: one of MuJoCo's as a scene, and any other as its pictures.

Each function shows the first frame, and returns what shows a further one.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from bitbeast.physics.scene import GREY, Camera, Hinge, Mesh, Scenery, colour_of
from bitbeast.tasks.gym import making
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

_FREE, _SLIDE, _HINGE = 0, 2, 3
_PLANE = _TO_A_JOINT = 0


def _scenery(model: Any, lift: np.ndarray, tick: float) -> Scenery:
    """Each body but the world is a part."""
    from bitbeast.physics.reading.looks import of_mujoco

    shapes, looks = [], of_mujoco(model, {str(body): body for body in range(model.nbody)})
    for part, own in enumerate(looks.values(), -1):
        for points, faces, colour, _ in own:
            if part < 0:
                shapes.append(Mesh(points + lift, faces, colour or GREY))
            else:
                shapes.append(Mesh(points, faces, colour or colour_of(part), part))
    parts, length = (model.jnt_bodyid - 1).tolist(), model.stat.meansize / 2
    names = {
        f"action{n}": parts[model.actuator_trnid[n, 0]]
        for n in np.flatnonzero(model.actuator_trntype == _TO_A_JOINT)
    }
    hinges = [
        Hinge(parts[n], model.jnt_pos[n].tolist(), (length * model.jnt_axis[n]).tolist())
        for n in np.flatnonzero(model.jnt_type == _HINGE)
    ]
    roams = np.isin(model.jnt_type, (_FREE, _SLIDE)) & ~model.jnt_limited.astype(bool)
    return Scenery(shapes, tick, hinges, follows=bool(roams.any()), names=names)


def bodies(env: Any, camera: Camera, tick: float) -> Callable[[], None] | None:
    """They are raised or lowered so that their floor is the ground."""
    model, data = env.unwrapped.model, env.unwrapped.data
    floors = data.geom_xpos[model.geom_type == _PLANE, 2]
    lift = np.array([0, 0, -floors.min() if len(floors) else model.stat.extent / 4])
    if not (scenery := _scenery(model, lift, tick)).shapes:
        return None

    def show() -> None:
        poses = np.hstack([data.xpos[1:] + lift, np.roll(data.xquat[1:], -1, axis=1)])
        camera.frame(poses, (data.contact.pos + lift).tolist())

    camera.begin(scenery)
    show()
    return show


def drawing(name: str, options: str) -> Any:
    """The environment, made so that `render` gives pictures. None if it does not."""
    env = making.sample(name, options)
    if "rgb_array" not in env.metadata.get("render_modes", ()):
        return None
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")  # pygame looks for a sound card otherwise
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # and complains that it has no screen
    try:
        if not making.is_given(name):
            env = making.make(name, json.dumps(json.loads(options) | {"render_mode": "rgb_array"}))
        if env.render_mode != "rgb_array":
            raise InputError('make it with render_mode="rgb_array"')
        env.reset(seed=0)
        _picture(env)
    except Exception as error:  # of whatever kind it raises, as for a library that it lacks
        announce(f"warning: {name} cannot draw itself: {error}")
        return None
    return env


def _picture(env: Any) -> np.ndarray:
    picture = np.asarray(env.render())
    if picture.ndim != 3 or picture.shape[2] not in (3, 4) or not picture.size:
        raise InputError(f"its render gave the shape {picture.shape}, not rows of RGB pixels")
    return np.ascontiguousarray(picture[..., :3], np.uint8)


def pictures(env: Any, camera: Camera, tick: float) -> Callable[[], None]:
    """One that has no step of its own goes at the rate that it asks to be shown at."""
    rate = None if making.own_step(env) else env.metadata.get("render_fps")

    def show() -> None:
        camera.picture(lambda: _picture(env))

    camera.begin(Scenery((), 1 / rate if rate else tick))
    show()
    return show
