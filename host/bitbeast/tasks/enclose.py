"""The Sussex robot covers ground. The score is the area of its path's convex hull, in m²."""

from ..rover.robot import ENCLOSE
from ..rover.task import Rover, RoverSettings


class Enclose(Rover):
    name = "enclose"
    aim = ENCLOSE
    Settings = RoverSettings


TASK = Enclose
