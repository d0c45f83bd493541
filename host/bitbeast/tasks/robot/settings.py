"""The keys of `urdf:PATH` and `mjcf:PATH`. docs/robots.md describes them."""

from collections.abc import Mapping, Set
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_SUBSTEPS
from bitbeast.physics.reading.bundle import bundle, locate
from bitbeast.physics.reading.description import joints_of
from bitbeast.tasks.control import ControlSettings
from bitbeast.tasks.robot import drives
from bitbeast.tasks.two_engines import TwoEngineSettings
from bitbeast_model import Controller
from bitbeast_model.documents import Caseless, Listed
from bitbeast_tools.errors import about

if TYPE_CHECKING:
    from bitbeast.tasks.robot.skeleton import Skeleton


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or not -1000 <= ends[0] <= ends[1] <= 1000:
        raise ValueError(f"must be [low, high], within ±1,000, not {ends}")
    return ends


Drive = Caseless[Literal["auto", "position", "velocity", "torque", "voltage", "servo"]]
Sense = Caseless[Literal["angle", "speed", "contact", "tilt", "gyro"]]
Share = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Ends = Annotated[list[float], AfterValidator(_rising)]


class RobotSettings(ControlSettings, TwoEngineSettings):
    """The defaults here are those of an `ideal` robot. defaults.py has those of a real one."""

    OF_ARGUMENT = ("files",)
    JOBS: ClassVar = ("speed", "steer", "balance", "reach")

    ideal: bool = False

    search: Caseless[str] = "cma-es"
    engine: Caseless[str] = "pybullet"
    substeps: int = Field(4, ge=1, le=MAX_SUBSTEPS)
    generations: int = Field(80, ge=1, le=MAX_GENERATIONS)
    episodes: int = Field(1, ge=1, le=MAX_EPISODES)
    candidates: int = Field(6, ge=1, le=1000)
    validation_episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    test_episodes: int = Field(20, ge=2, le=MAX_EPISODES)
    one_tempo: bool = True
    mirrored: bool = True

    joints: Listed[str] | None = None
    locked: Listed[str] | dict[str, float] = []
    motors: Drive | dict[str, Drive] = "auto"
    effort: float | None = Field(None, gt=0)
    reach: Positive | dict[str, Positive] | None = None
    top_speed: float | None = Field(None, gt=0)
    dead_band: float = Field(0.008, ge=0, le=1)
    backlash: float = Field(0.017, ge=0, le=1)
    sensors: Listed[Sense] = ["angle", "speed", "tilt", "gyro"]
    imu: Caseless[Literal["mpu-6050", "exact"]] = "exact"
    feet: Listed[str] | None = None

    fitness: str = "speed"
    pose: dict[str, float] = {}
    speeds: Ends | None = None
    turns: Ends | None = None
    tip: str | None = None
    seconds: float = Field(10.0, gt=0, le=3600)
    topple: float = Field(60.0, gt=0, le=180)
    forward: Caseless[Literal["x", "-x", "y", "-y"]] = "x"
    orientation: list[float] = Field([0.0, 0.0, 0.0], min_length=3, max_length=3)
    first_pose: dict[str, float] = {}
    anchored: bool = False
    self_collision: bool = False

    noise: Share = 0.005
    delay: int = Field(0, ge=0, le=1000)
    lean: float = Field(2.0, ge=0, le=90)
    friction: float = Field(1.0, ge=0, le=100)
    vary_mass: Share = 0.0
    vary_friction: Share = 0.0
    vary_strength: Share = 0.0
    vary_delay: int = Field(0, ge=0, le=1000)
    push: float = Field(0.0, ge=0, le=100)
    rough: float = Field(0.0, ge=0, le=10)

    @property
    def job(self) -> str:
        return self.fitness.strip().lower()

    @property
    def purpose(self) -> str:
        """Its job, or for a user's function the job whose orders it takes."""
        if self.job in (*self.JOBS, "pose") or not (self.tip or self.speeds or self.turns):
            return self.job
        return "reach" if self.tip else "steer"

    def has_hidden_neurons(self, given: Set[str]) -> bool:
        """Whether a user has asked for some."""
        return bool(self.layers) if "layers" in given else "neurons" in given

    def steered(self, given: Set[str]) -> bool:
        return self.job == "steer" or bool({"speeds", "turns"} & given)

    def locks(self) -> dict[str, float]:
        """The angle of each locked joint."""
        if not self.locked:
            return {}
        joints = {joint.name: joint for joint in joints_of(self.files)}
        if isinstance(self.locked, dict):
            return drives.within_limits("locked", self.locked, joints)
        first = drives.within_limits("first_pose", self.first_pose, joints)
        names = drives.by_joint(dict.fromkeys(self.locked), joints)
        return {name: first.get(name, joints[name].neutral) for name in names}

    def skeleton(self, locks: Mapping[str, float]) -> "Skeleton":
        from bitbeast.tasks.robot.skeleton import skeleton

        keys = self.anchored, tuple(self.orientation), self.forward
        return skeleton(tuple(self.files.items()), tuple(locks.items()), *keys)

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        task, _, name = str(given.get("task", "")).partition(":")
        if not (name := name.strip()):
            return {}
        shipped = not (folder / name).exists() and locate(name) != Path(name)
        return {"task": f"{task}:{name if shipped else folder / name}"}

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """There robots were ideal, and had one engine."""
        both = str(stored.get("engine")).lower() == "both"
        former = {"ideal": True, "search": "cma-es"} | super().from_version_1(stored)
        return former | ({"engine": "pybullet"} if both else {})

    @classmethod
    def usual_search(cls, given: Mapping[str, Any]) -> Any:
        """`es` for orders and for legs. For other jobs `cma-es` finds more."""
        if ControlSettings.usual_search(given) != "es":
            return "cma-es"
        if "files" not in given or {"spread", "withheld", "passable"} & given.keys():
            return "es"
        from bitbeast.tasks.robot.anatomy import survey

        keys = cls.parse({key: value for key, value in given.items() if key in cls.model_fields})
        ordered = keys.steered(given.keys()) or keys.job == "reach" or keys.tip
        if keys.ideal or ordered or keys.job != "speed" or keys.has_hidden_neurons(given.keys()):
            return "es" if ordered else "cma-es"
        with about(keys.argument):
            bones = keys.skeleton(keys.locks())
        return "es" if bones.model.anchored or survey(bones).legs else "cma-es"

    @classmethod
    def lent_by(cls, controller: Controller) -> dict[str, Any]:
        kinds = [
            kind
            for kind in drives.SENSES
            if any(drives.is_of(kind, name) for name in controller.inputs)
        ]
        return {"sensors": kinds} if kinds else {}

    def gather(self) -> dict[str, str]:
        with about(self.argument):
            return bundle(locate(self.argument))

    def implied(self, given: Set[str]) -> dict[str, Any]:
        from bitbeast.tasks.robot.defaults import suited

        with about(self.argument):
            found = {} if self.ideal else suited(self, given)
        return self._searched(given) | found

    def _searched(self, given: Set[str]) -> dict[str, Any]:
        """A gait with no legs is found fastest by a wave for each joint, about its own centre."""
        implied = super().implied(given)
        if self.search == "es" and self.purpose in self.JOBS and not self.ideal:
            return implied
        implied |= {"patience": 25} if self.search == "cma-es" else {}
        if self.job != "speed":
            return implied | {"episodes": 3}
        waves = {
            "model": "oscillator" if "sensors" in given or self.topology == "grown" else "sine"
        }
        flat = {} if {"model", "topology", "neurons"} & given else {"layers": 0}
        return implied | waves | flat | {"trims": True}
