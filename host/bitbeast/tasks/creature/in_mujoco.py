"""A creature in MuJoCo. With the native backend, a whole episode runs in C."""

import ctypes
from ctypes import POINTER, c_double, c_int32, c_void_p
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import tostring

from bitbeast_firmware.native import Slot
from bitbeast_model.definition import NeuronModel
from bitbeast_tools.cache import packaged
from bitbeast_tools.compiler import c_library

from ...engines import mujoco as engine
from ...engines.mujoco import mujoco
from ...task import Physics
from .body import TORQUE, Body, Start
from .formats import mujoco_tree
from .life import Life, sources
from .world import World


class _World(ctypes.Structure):
    """The `world` of in_mujoco.c."""

    _fields_ = [("pointers", c_void_p * 6), ("torque", c_double), ("substeps", c_int32)]


@cache
def _library(model: NeuronModel) -> ctypes.CDLL:
    files = sources(model) | packaged(__package__, "in_mujoco.c")
    files["version.txt"] = mujoco.__version__  # of the headers
    what = f"the MuJoCo creature for {model}"
    c = ctypes.CDLL(str(c_library(files, "in_mujoco.c", what=what, flags=[f"-I{engine.HEADERS}"])))
    c.world_advance.argtypes = [POINTER(_World), c_int32]
    c.world_observe.argtypes = [POINTER(_World)]
    c.world_live.argtypes = [POINTER(_World), POINTER(Slot), c_int32]
    return c


@lru_cache(maxsize=2)
def _compiled(body: Body, step: float) -> Any:
    return mujoco.MjModel.from_xml_string(tostring(mujoco_tree(body, step), "unicode"))


class MujocoWorld(World):
    def __init__(self, life: Life, model: NeuronModel, physics: Physics, start: Start) -> None:
        super().__init__(life, model, physics, start)
        self._c, self._model = _library(model), _compiled(life.body, model.tick / physics.substeps)
        self._data = data = mujoco.MjData(self._model)
        data.qpos[:7] = 0, 0, start.height, start.orientation[3], *start.orientation[:3]
        mujoco.mj_step1(self._model, data)
        responses = [axis.response for part in life.body for axis in part.axes]
        self._responses = (c_double * life.axes)(*responses)
        pointers = ctypes.addressof(life), self._model._address, data._address
        steps = engine.address("mj_step1"), engine.address("mj_step2")
        self._world = _World(
            (*pointers, ctypes.addressof(self._responses), *steps), TORQUE, physics.substeps
        )

    def advance(self) -> None:
        self._c.world_advance(self._world, self.powered)

    def observe(self) -> None:
        self._c.world_observe(self._world)

    def live(self, slot: Slot) -> None:
        self._c.world_live(self._world, slot, self.physics.motors)


WORLD = MujocoWorld
