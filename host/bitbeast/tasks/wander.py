"""The Sussex robot gets as far as it can from where it always starts. The score is in metres."""

from ..rover.robot import WANDER
from ..rover.task import Rover, RoverSettings


class Settings(RoverSettings):
    random_starts: bool = False


class Wander(Rover):
    name = "wander"
    aim = WANDER
    Settings = Settings


TASK = Wander
