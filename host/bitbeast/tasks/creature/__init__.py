"""Evolve a body of capsules together with its nervous system. docs/creatures.md has the design."""

import ctypes
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from bitbeast_firmware.native import Slot, kernel
from bitbeast_model.controller import Controller
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS

from ...experiment import MAX_EPISODES, MAX_SUBSTEPS, Experiment
from ...task import Episode, Job, Result, Task, Trial, slot_seed
from .body import MAX_PARTS, MIN_PARTS, start
from .encoding import CreatureEncoding
from .fitness import DESCRIPTORS, describe, find_fitness, speed
from .genome import CreatureGenome
from .life import LIVING, RESTLESS, Life
from .nerves import Phenotype, named
from .scenery import scenery, shoot
from .world import World, world_of

_HOPELESS = 0.5
"""An episode ends early at this share of the speed that a genome needs to survive."""


class Settings(Experiment):
    model: Caseless[str] = "sine"
    neurons: int = Field(4, ge=1, le=MAX_SIGNALS // MAX_PARTS - 3)
    substeps: int = Field(4, ge=1, le=MAX_SUBSTEPS)
    episodes: int = Field(2, ge=1, le=MAX_EPISODES)
    race: bool = True
    candidates: int = Field(6, ge=1, le=1000)
    validation_episodes: int = Field(5, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)

    fitness: str = "speed"
    seconds: float = Field(30.0, gt=0, le=3600)
    sensors: bool = True
    one_tempo: bool = True
    noise: float = Field(0.005, ge=0, le=1)
    max_parts: int = Field(MAX_PARTS, ge=MIN_PARTS, le=MAX_PARTS)

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """Survivors are the dearest to evaluate, since they play every episode to its end."""
        return super().implied(given) | ({"elite": 0.1} if self.search == "ga" else {})


class Creature(Task):
    name = "creature"
    engines = ("pybullet", "mujoco")
    Settings = Settings
    descriptors = DESCRIPTORS
    at_once = 24  # a PyBullet client takes 30 MB
    fragile = True
    encoding: CreatureEncoding

    def __init__(self, experiment: Any) -> None:
        super().__init__(experiment)
        self.encoding, self._fitness = (
            CreatureEncoding(experiment),
            find_fitness(experiment.fitness),
        )

    def controller(self, genome: CreatureGenome) -> Controller:
        phenotype = self.encoding.develop(genome)
        return named(phenotype)

    @contextmanager
    def world(self, phenotype: Phenotype, trial: Trial) -> Iterator[World]:
        life = Life(phenotype, trial.seed, self.experiment.seconds, self.experiment.noise)
        if trial.bar is not None and self._fitness is speed:
            life.slowest = _HOPELESS * trial.bar
        dropped = start(life.body, trial.seed)
        world = world_of(trial.physics.engine)(life, self.model, trial.physics, dropped)
        try:
            yield world
        finally:
            world.close()

    def _judge(self, life: Life) -> Result:
        motion = life.motion()
        ticks = (len(motion.ends) - 1) * life.stride
        if fault := "restless" if life.phase == RESTLESS else motion.fault():
            return Result(0.0, ticks, fault=fault)
        return Result(float(self._fitness(motion)), ticks, describe(motion))

    def episode(self, trial: Trial) -> Episode:
        with self.world(self.encoding.develop(trial.genome), trial) as world:
            life, row = world.life, ctypes.c_double * world.life.axes
            world.settle()
            if trial.camera:
                trial.camera.begin(scenery(life.body, self.model.tick))
            while life.phase == LIVING:
                for _ in range(life.stride):
                    if trial.camera:
                        world.observe()
                        shoot(life, trial.camera)
                    world.c.life_sense(life)
                    motors = yield life.signals[:]
                    world.c.life_act(life, row(*motors[: life.axes]))
                    world.advance()
                world.sample()
        return self._judge(life)

    def live(self, phenotype: Phenotype, trial: Trial) -> Life:
        """A whole episode with the native backend."""
        kernel(self.model).reset(slot := Slot(phenotype.network), slot_seed(trial.seed))
        with self.world(phenotype, trial) as world:
            world.live(slot)
        return world.life

    def play_natively(self, job: Job) -> list[Result]:
        phenotype = self.encoding.develop(job.genome)
        return [self._judge(self.live(phenotype, trial)) for trial in job.trials()]


TASK = Creature
