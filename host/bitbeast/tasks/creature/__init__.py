"""Evolve a body of capsules together with its nervous system. docs/creatures.md has the design."""

import math
from dataclasses import replace
from functools import partial
from typing import ClassVar

from bitbeast.policies.controller import ControllerPolicy
from bitbeast.tasks.base import BOTH, Trial
from bitbeast.tasks.creature.encoding import CreatureEncoding
from bitbeast.tasks.creature.fitness import BUILT_IN, DESCRIPTORS, approach, biped, speed
from bitbeast.tasks.creature.genome import CreatureGenome
from bitbeast.tasks.creature.legs import GAIT
from bitbeast.tasks.creature.plant import CreaturePlant
from bitbeast.tasks.creature.settings import CreatureSettings, FollowSettings
from bitbeast.tasks.two_engines import TwoEngineTask
from bitbeast_model.controller import Controller
from bitbeast_model.scaling import Motor, in_common_units
from bitbeast_tools.errors import InputError
from bitbeast_tools.plugins import fitness_function

_HOPELESS = 0.5
"""An episode ends early at this share of the speed that a genome needs to survive."""
_MEANINGS = {
    "speed": ("the speed of the creature's hindmost part along the x axis", "m/s"),
    "distance": ("the creature's mean distance from its start, in any direction", "m"),
    "height": ("the mean height of the creature's centre", "m"),
    "movement": ("the mean speed of the creature's parts, wherever it takes them", "m/s"),
    "walking": ("the mean distance from the start in m, plus the parts' mean speed in m/s", ""),
    "biped": (
        "up to 1 for standing on two legs, up to 1 more for stepping with each in turn, "
        "and then more for each m/s of travel",
        "",
    ),
    "approach": ("the speed at which the creature closes on its lights", "m/s"),
}


class Creature(TwoEngineTask):
    name = "creature"
    Settings: ClassVar[type[CreatureSettings]] = CreatureSettings
    descriptors, fitnesses = DESCRIPTORS, BUILT_IN
    encoding: CreatureEncoding
    experiment: CreatureSettings

    def __init__(self, experiment: CreatureSettings) -> None:
        super().__init__(experiment)
        self.encoding = CreatureEncoding(experiment)
        self.worse_by_episode = experiment.engine == BOTH
        self.training = replace(
            self.training, coarse=self.training.coarse or bool(experiment.horizon)
        )
        self._fitness = fitness_function(experiment.fitness, self.fitnesses)
        if self._fitness is biped:
            self.descriptors = {**self.descriptors, **dict.fromkeys(GAIT, (0.0, 1.0))}
        self.score_meaning, self.score_unit = _MEANINGS.get(experiment.fitness.lower(), ("", ""))

    def controller(self, genome: CreatureGenome) -> Controller:
        own = self.encoding.develop(genome).controller()
        widest = Motor("", -math.pi, math.pi, "rad")
        common = in_common_units(own.motors, [widest, *own.motors])
        return replace(own, motors=common) if self.experiment.units == "common" else own

    def policy(self, genome: CreatureGenome) -> ControllerPolicy:
        own = (phenotype := self.encoding.develop(genome)).controller()
        readings, noise = phenotype.reading_count, self.experiment.noise
        return ControllerPolicy(
            own.network, own.sensors, own.motors, phenotype.sensors, readings, noise
        )

    def plant(self, trial: Trial) -> CreaturePlant:
        slowest = _HOPELESS * (trial.bar or 0) if self._fitness in (speed, approach) else 0
        phenotype, seconds = self.encoding.develop(trial.genome), self.experiment.seconds
        if trial.physics.coarse and self.experiment.horizon:
            seconds = min(seconds, self.experiment.horizon * self.model.tick)
        engines = partial(self.engine_for, trial.physics)
        return CreaturePlant(phenotype, trial.physics, seconds, self._fitness, engines, slowest)


class Follow(Creature):
    """It goes to a light, which moves whenever it is reached or missed."""

    name, Settings = "follow", FollowSettings
    descriptors, fitnesses = {**DESCRIPTORS, "reached": (0.0, 1.0)}, {"approach": approach}

    def vet(self) -> list[str]:
        if not self.model.links:
            raise InputError(
                f"{self.model.name} neurons have no inputs, so they cannot see the light; "
                "give a --model with links, such as oscillator"
            )
        return super().vet()
