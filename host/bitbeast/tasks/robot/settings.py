"""The keys of `urdf:PATH`. docs/robots.md describes them."""

from collections.abc import Set
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_SUBSTEPS
from bitbeast.physics.urdf import bundle, locate
from bitbeast.tasks.control import ControlSettings
from bitbeast_model.documents import Caseless, Listed
from bitbeast_tools.errors import InputError

Drive = Caseless[Literal["auto", "position", "velocity", "torque"]]
Sense = Caseless[Literal["angle", "speed", "contact", "tilt", "gyro"]]
Share = Annotated[float, Field(ge=0, lt=1)]


class RobotSettings(ControlSettings):
    OF_ARGUMENT = ("files",)

    search: Caseless[str] = "cma-es"
    engine: Caseless[str] = "pybullet"
    substeps: int = Field(4, ge=1, le=MAX_SUBSTEPS)
    generations: int = Field(80, ge=1, le=MAX_GENERATIONS)
    episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    candidates: int = Field(6, ge=1, le=1000)
    validation_episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)
    one_tempo: bool = True

    joints: Listed[str] | None = None
    motors: Drive | dict[str, Drive] = "auto"
    effort: float | None = Field(None, gt=0)
    reach: float | None = Field(None, gt=0)
    top_speed: float | None = Field(None, gt=0)
    sensors: Listed[Sense] = ["angle", "speed", "tilt", "gyro"]
    feet: Listed[str] | None = None

    fitness: str = "speed"
    pose: dict[str, float] = {}
    seconds: float = Field(10.0, gt=0, le=3600)
    topple: float = Field(60.0, gt=0, le=180)
    forward: Caseless[Literal["x", "-x", "y", "-y"]] = "x"
    orientation: list[float] = Field([0.0, 0.0, 0.0], min_length=3, max_length=3)
    first_pose: dict[str, float] = {}
    anchored: bool = False

    noise: Share = 0.005
    delay: int = Field(0, ge=0, le=1000)
    lean: float = Field(2.0, ge=0, le=90)
    friction: float = Field(1.0, ge=0, le=100)
    vary_mass: Share = 0.0
    vary_friction: Share = 0.0

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        if not (name := str(given.get("task", "")).partition(":")[2].strip()):
            return {}
        shipped = not (folder / name).exists() and locate(name) != Path(name)
        return {"task": f"urdf:{name if shipped else folder / name}"}

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """There robots had one engine."""
        both = str(stored.get("engine")).lower() == "both"
        return super().from_version_1(stored) | ({"engine": "pybullet"} if both else {})

    def gather(self) -> dict[str, str]:
        try:
            return bundle(locate(self.argument))
        except InputError as error:
            raise InputError(f"{self.argument}: {error}") from None

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """A gait is found fastest by a wave for each joint, about a centre that evolves too."""
        implied = super().implied(given)
        implied |= {"patience": 25} if self.search == "cma-es" else {}
        if self.fitness.lower() != "speed":
            return implied | {"episodes": 3}
        waves = {
            "model": "oscillator" if "sensors" in given or self.topology == "grown" else "sine"
        }
        flat = {} if {"model", "topology", "neurons"} & given else {"layers": 0}
        return implied | waves | flat | {"trims": True}
