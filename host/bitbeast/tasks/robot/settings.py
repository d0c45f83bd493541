"""The keys of `urdf:PATH` and `mjcf:PATH`. docs/keys/robot.md is made from them."""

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
    """If true in a new run, no default is found from the body, nothing is varied or pushed, and the
    IMU is exact. Links do not collide, a motor replaces its joint's friction, and PyBullet alone
    runs the robot."""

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
    """Whether `es` gives the same genes to the left and the right of a symmetric robot."""

    joints: Listed[str] | None = None
    """The joints to drive and sense. Others swing freely. If unset, every joint with a motor."""
    locked: Listed[str] | dict[str, float] = []
    """A list of joints that are fixed as they stand, or a table of joints and their angles."""
    motors: Drive | dict[str, Drive] = "auto"
    """The kind of every motor, or a table of kinds by joint: `position`, `servo`, `velocity`,
    `torque` or `voltage`. `auto` is `velocity` for a joint without limits, and otherwise
    `position`."""
    effort: float | None = Field(None, gt=0)
    """The stall torque of every motor in N m; 1 kgf cm is 0.098. If unset, it is the file's."""
    reach: Positive | dict[str, Positive] | None = None
    """How far from its stance a position or servo motor may go, or a table of that by joint. A
    small reach makes each level a fine step."""
    top_speed: float | None = Field(None, gt=0)
    """The no-load speed of every motor in rad/s; 0.1 s for 60° is 10.5. If unset, it is the file's,
    or else 10."""
    dead_band: float = Field(0.008, ge=0, le=1)
    """The whole width, in radians, within which a servo does not correct. 5 µs is about 0.008."""
    backlash: float = Field(0.017, ge=0, le=1)
    """The whole width, in radians, over which a servo's torque builds up, so that a load can move
    the joint."""
    sensors: Listed[Sense] = ["angle", "speed", "tilt", "gyro"]
    """What the robot senses: any of `angle`, `speed`, `contact`, `tilt` and `gyro`."""
    imu: Caseless[Literal["mpu-6050", "exact"]] = "exact"
    """`tilt` and `gyro` come from a simulated `mpu-6050`, or are the `exact` values plus noise."""
    feet: Listed[str] | None = None
    """The links that may touch the ground. If any other does, the robot has toppled. If unset,
    every solid link may."""

    fitness: str = "speed"
    """The job: `speed`, `steer`, `balance`, `reach`, `pose`, or the name of a plugin's function."""
    pose: dict[str, float] = {}
    """For the job `pose`, a table of joints and the angles that they should hold."""
    speeds: Ends | None = None
    """`[low, high]` of the orders for speed, in m/s."""
    turns: Ends | None = None
    """`[low, high]` of the orders for turning, in rad/s to the left."""
    tip: str | None = None
    """The link that reaches. Its origin follows the target; in an arm of up to three joints whose
    last could not move that point, the link's far end does."""
    seconds: float = Field(10.0, gt=0, le=3600)
    """The length of an episode in seconds."""
    topple: float = Field(60.0, gt=0, le=180)
    """The degrees of tilt that end an episode. 180 never does."""
    forward: Caseless[Literal["x", "-x", "y", "-y"]] = "x"
    """The axis of the base that points forward: `x`, `-x`, `y` or `-y`."""
    orientation: list[float] = Field([0.0, 0.0, 0.0], min_length=3, max_length=3)
    """The roll, pitch and yaw that stand the robot up, in degrees."""
    first_pose: dict[str, float] = {}
    """A table of joints and the angles of the stance. Others are at 0, or the nearest limit."""
    anchored: bool = False
    """Whether the base is fixed in the world, with no ground."""
    self_collision: bool = False
    """Whether links collide, except neighbours and those that touch in the stance. Either way, a
    champion whose links pass through each other gets a warning."""

    noise: Share = 0.005
    """The standard deviation of each sensor's noise, as a share of its range."""
    delay: int = Field(0, ge=0, le=1000)
    """The ticks before a command takes effect."""
    lean: float = Field(2.0, ge=0, le=90)
    """The robot starts turned by up to this many degrees about each axis."""
    friction: float = Field(1.0, ge=0, le=100)
    """The friction with the ground, which multiplies a link's own `lateral_friction`."""
    vary_mass: Share = 0.0
    """Each episode changes each link's mass by up to this share."""
    vary_friction: Share = 0.0
    """Each episode changes the friction by up to this share."""
    vary_strength: Share = 0.0
    """Each episode changes each motor's torque by up to this share."""
    vary_delay: int = Field(0, ge=0, le=1000)
    """Each episode adds up to this many ticks to `delay`."""
    push: float = Field(0.0, ge=0, le=100)
    """The most that a push adds to the robot's speed, in m/s. One comes every 2 s."""
    rough: float = Field(0.0, ge=0, le=10)
    """The height, in metres, of the slabs that lie round the robot."""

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
