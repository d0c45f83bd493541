"""A task whose plant is in C, as plant.h describes. Another engine replaces only its motion."""

import ctypes
import importlib
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from ctypes import byref, c_double, c_uint32
from functools import cached_property
from typing import Any, ClassVar

from bitbeast_firmware.native import Slot
from bitbeast_tools.cache import packaged
from bitbeast_tools.compiler import c_library

from ..genomes.encoding import Genome
from ..scene import Camera, Scenery
from ..task import Job, Physics, Result, Trial, slot_seed
from . import harness
from .task import ControlTask, Simulation

Plant = Any
"""A ctypes structure."""


class CompiledTask(ControlTask):
    """`package` holds `plant.c`, and for each further engine a module `in_ENGINE`.

    That module's `world(plant)` is a context manager, which gives a function that runs one tick.
    The first baseline is `none`.
    """

    trusted, at_once = True, 128
    package: ClassVar[str]
    constants: ClassVar[Mapping[str, object]] = {}
    """What plant.c finds in constants.h."""

    @abstractmethod
    def plant(self, genome: Genome, physics: Physics) -> Plant: ...

    @abstractmethod
    def scenery(self, plant: Plant) -> Scenery: ...

    @abstractmethod
    def shoot(self, plant: Plant, camera: Camera) -> None: ...

    def result(self, plant: Plant) -> Result:
        return Result(plant.score, plant.ticks)

    @cached_property
    def c(self) -> ctypes.CDLL:
        constants = "".join(f"#define {key} {value}\n" for key, value in self.constants.items())
        sources = harness.sources(self.model) | packaged(__package__, "plant.h")
        sources |= packaged(self.package, "plant.c") | {"constants.h": constants}
        return ctypes.CDLL(str(c_library(sources, "plant.c", what=f"{self.name} for {self.model}")))

    @contextmanager
    def _analytic(self, plant: Plant) -> Iterator[Callable[[], object]]:
        yield lambda: self.c.plant_advance(byref(plant))

    def _world(self, plant: Plant, engine: str) -> AbstractContextManager[Callable[[], object]]:
        if engine == "analytic":
            return self._analytic(plant)
        return importlib.import_module(f"{self.package}.in_{engine}").world(plant)

    def simulate(self, trial: Trial) -> Simulation:
        """A baseline acts here, since it may see more of the plant than the sensors do."""
        c, plant = self.c, self.plant(trial.genome, trial.physics)
        values, commands = (c_double * self.values)(), (c_double * len(self.motors))()
        c.plant_begin(pointer := byref(plant), c_uint32(trial.seed), values)
        if trial.camera:
            trial.camera.begin(self.scenery(plant))
        with self._world(plant, trial.physics.engine) as advance:
            while True:
                if trial.camera:
                    self.shoot(plant, trial.camera)
                commands[:] = [*(yield values[:])]
                if isinstance(trial.genome, str) and trial.physics.motors:
                    c.plant_baseline(pointer, self.baselines.index(trial.genome), values, commands)
                c.plant_act(pointer, commands)
                advance()
                if not c.plant_observe(pointer, values):
                    return self.result(plant)

    def play_natively(self, job: Job) -> list[Result]:
        genome, physics = job.genome, job.physics
        if physics.engine != "analytic" or job.watched:
            return super().play_natively(job)
        plant, joined, results = (
            self.plant(genome, physics),
            self.harness(genome, physics.motors),
            [],
        )
        if isinstance(genome, str):
            controller: tuple[Any, int] = None, self.baselines.index(genome)
        else:
            controller = byref(Slot(self.encoding.grow(genome))), 0
        for seed in job.seeds:
            seeds = c_uint32(seed), c_uint32(slot_seed(seed))
            self.c.plant_play(byref(plant), byref(joined), *controller, *seeds)
            results.append(self.result(plant))
        return results
