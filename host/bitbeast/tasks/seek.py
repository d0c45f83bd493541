"""The Sussex robot drives to a lamp, which only its evolved eyes can find."""

from pydantic import Field

from bitbeast_model.documents import Listed

from ..rover.robot import GOAL, MAX_EYES, SEEK, Plant
from ..rover.task import Rover, RoverSettings
from ..task import Result


class Settings(RoverSettings):
    arenas: Listed[str] = Field(["hall"], min_length=1, max_length=100)
    eyes: int = Field(4, ge=0, le=MAX_EYES)


class Seek(Rover):
    name = "seek"
    aim = SEEK
    Settings = Settings
    descriptors = {**Rover.descriptors, "reached": (0.0, 1.0)}

    def result(self, plant: Plant) -> Result:
        result = super().result(plant)
        return result._replace(descriptors={**result.descriptors, "reached": plant.nearest <= GOAL})


TASK = Seek
