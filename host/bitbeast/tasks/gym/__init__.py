"""Any Gymnasium environment with box or discrete spaces. The score is an episode's return."""

import json
import math
import os
from collections.abc import Callable, Set
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bitbeast.genomes.encoding import Genome
from bitbeast.genomes.fitted import usable
from bitbeast.physics.scene import Camera
from bitbeast.policies.controller import ControllerPolicy
from bitbeast.policies.spaces import Spaces
from bitbeast.tasks.base import Physics, Result, Simulation, Trial
from bitbeast.tasks.control import ControlSettings, ControlTask
from bitbeast.tasks.gym import making, spaces, viewing
from bitbeast_model import Controller, Sensor
from bitbeast_model.documents import Caseless
from bitbeast_tools import plugins
from bitbeast_tools.errors import BitbeastError, InputError

_CALIBRATION_STEPS, _MARGIN, _EULER = 2000, 1.5, 0
_TELLING = 10.0
"""Seconds."""
_NO_LIMIT_STEPS = 1000
"""Of an episode, where the environment sets no limit."""
_CUT = (
    f"were cut at {_NO_LIMIT_STEPS:,} steps, which bitbeast allows an environment with no time "
    "limit; give another with --set 'options={max_episode_steps=N}'"
)


@cache
def _calibrate(name: str, options: str) -> list[list[float]]:
    """An unbounded observation gets the range that random actions reach, and a margin."""
    env = making.sample(name, options)
    bounds = making.gymnasium().spaces.flatten_space(env.observation_space)
    low, high, seen = bounds.low.astype(float), bounds.high.astype(float), []
    bounded = (high - low < spaces.UNBOUNDED) & (high > low)
    read = spaces.describe(env.observation_space, "observation").reader()
    env.action_space.seed(0)
    env.reset(seed=0)
    limit, steps = math.inf if making.time_limit(env) else _NO_LIMIT_STEPS, 0
    for _ in range(0 if bounded.all() else _CALIBRATION_STEPS):
        observation, _, ended, cut, _ = env.step(env.action_space.sample())
        seen.append(read(observation))
        if ended or cut or (steps := steps + 1) == limit:
            _, steps = env.reset(), 0
    if seen:
        for step, sensor in np.argwhere(~np.isfinite(seen)):
            raise BitbeastError(f"the sensor 'observation{sensor}' read {seen[step][sensor]}")
        least, most = np.percentile(np.array(seen, bounds.dtype), (0.5, 99.5), axis=0)
        middle = np.where((least <= 0) & (most >= 0), 0, (least + most) / 2)
        reach = usable(_MARGIN * np.maximum(most - middle, middle - least), middle)
        low, high = np.where(bounded, low, middle - reach), np.where(bounded, high, middle + reach)
    digits = np.where(high - low < 1e-3 * np.abs(high), 17, 6)
    return [
        [float(f"{end:.{n}g}") for end in ends] for n, *ends in zip(digits, low, high, strict=True)
    ]


@cache
def _lasts(name: str, options: str, steps: int, flailing: bool) -> bool:
    """Whether it gets so far with random actions, or else with none."""
    env = making.sample(name, options)
    env.action_space.seed(0)
    env.reset(seed=0)
    return not any(any(env.step(env.action_space.sample() * flailing)[2:4]) for _ in range(steps))


def _is_mujoco(env: Any) -> bool:
    return hasattr(env.unwrapped, "init_qpos")


def _names_a_file(value: object, folder: Path) -> bool:
    return isinstance(value, str) and "." in value[-8:] and os.path.isfile(folder / value)  # noqa: PTH113


class GymSettings(ControlSettings):
    OF_ARGUMENT = ("options", "ranges", "tick")

    engine: Caseless[str] = "gymnasium"
    options: dict[str, Any] = {}
    """A table of keywords for `gymnasium.make`. A path among them counts from the TOML file."""
    ranges: list[Annotated[list[float], Field(min_length=2, max_length=2)]] | None = None
    """A low and a high for each number of the observation."""
    integrator: Caseless[Literal["stock", "euler"]] = "stock"
    """MuJoCo's integrator in training: the environment's `stock` one, or the quicker `euler`.
    Validation and the score always use the stock one."""
    horizon: int = Field(0, ge=0)
    """The ticks of a training episode, whose return is then scaled up to that of a whole one. With
    0, training episodes are whole."""
    integer_actions: Caseless[Literal["rounded", "truncated"]] = "rounded"
    """Whether the actions of an integer `Box` are `rounded` or `truncated`."""

    @property
    def environment(self) -> tuple[str, str]:
        return making.find(self.argument), json.dumps(self.options, default=str)

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"integer_actions": "truncated"} | super().from_version_1(stored)

    @classmethod
    def relocate(cls, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        if not isinstance(options := given.get("options"), dict):
            return {}
        moved = {  # Gymnasium looks for a path that has no ./ among its own files
            key: os.path.join(".", folder / value)  # noqa: PTH118
            for key, value in options.items()
            if _names_a_file(value, folder)
        }
        return {"options": options | moved} if moved else {}

    def outside_files(self) -> list[Path]:
        return [Path(value) for value in self.options.values() if _names_a_file(value, Path())]

    def implied(self, given: Set[str]) -> dict[str, Any]:
        tick = making.own_step(making.sample(*self.environment)) or self.tick
        ranges = self.ranges or _calibrate(*self.environment)
        implied = super().implied(given) | {"tick": tick, "ranges": ranges}
        if self.search == "es":
            env = making.sample(*self.environment)
            cheap = making.is_stock(self.environment[0]) and _is_mujoco(env)
            mark = getattr(env.spec, "reward_threshold", None)
            implied["integrator"] = "euler" if cheap else "stock"
            # What stays up by itself shows its gait early, and what cannot fall may be bold.
            if cheap and _lasts(*self.environment, steps := round(_TELLING / tick), False):
                bold = _lasts(*self.environment, 4 * steps, True)
                implied |= {"horizon": steps, "spread": 2.0 if bold else 1.0}
            implied["passable"] = None if mark is None or self.options else float(mark)
        return implied


def _shape_of(ends: Controller | ControlTask) -> str:
    actions = [
        f"choice of {motor.high - motor.low + 1:g}" if motor.kind == "choice" else motor.kind
        for motor in ends.motors
    ]
    return f"{len(ends.sensors)} observations and actions {actions}"


class Gym(ControlTask):
    name = "gym"
    argument = "ID"
    engines, bounded = ("gymnasium",), False
    score_meaning = "an episode's return, which is the sum of the environment's rewards"
    Settings = GymSettings
    experiment: GymSettings

    def __init__(self, experiment: GymSettings) -> None:
        self._environment, self._spare = experiment.environment, list[Any]()
        self._sample = env = making.sample(*self._environment)
        if stock := making.is_stock(name := self._environment[0]):
            self.at_once, self.side_by_side = 32, 8
        self.local = not stock and (making.is_given(name) or not plugins.loaded())
        self._limit = math.inf if making.time_limit(env) else _NO_LIMIT_STEPS
        self._spaces = Spaces(
            observation=spaces.describe(env.observation_space, "observation"),
            action=spaces.describe(env.action_space, "action"),
        )
        self._read, self._write = self._spaces.observation.reader(), self._spaces.action.writer()
        if not experiment.ranges or len(experiment.ranges) != self._spaces.observation.size(True):
            count = self._spaces.observation.size(one_hot=True)
            raise InputError(f"ranges needs a low and a high for each of {count} observations")
        self.sensors = [
            Sensor(f"observation{n}", low, high) for n, (low, high) in enumerate(experiment.ranges)
        ]
        self.motors = spaces.motors(env.action_space, experiment.integer_actions == "rounded")
        super().__init__(experiment)
        self._euler = experiment.integrator == "euler"
        if self._euler:
            if not _is_mujoco(env):
                raise InputError(f"integrator is for MuJoCo's environments, unlike {name}")
            self._stock_integrator = env.unwrapped.model.opt.integrator
        whole = making.time_limit(env) or _NO_LIMIT_STEPS
        self._horizon = min(experiment.horizon or whole, whole)
        self._stretch = whole / self._horizon
        self.training = replace(self.training, coarse=self._euler or self._stretch > 1)

    def controller(self, genome: Genome) -> Controller:
        form = self._spaces.model_dump(exclude_defaults=True)
        return replace(super().controller(genome), spaces=form)

    def connect(self, controller: Controller) -> ControllerPolicy:
        """Every environment's ends have the same names, so those do not show that it fits."""
        own, wanted = _shape_of(controller), _shape_of(self)
        if controller.spaces and own != wanted:
            raise InputError(f"the controller is for {own:.200}, and the task has {wanted:.200}")
        return super().connect(controller)

    def preparation(self) -> Callable[[], object] | None:
        name = self._environment[0]
        return making.for_a_worker(name) if making.is_given(name) else None

    def vet(self) -> list[str]:
        """The `dt` of a user's environment may be something other than its step."""
        step, tick = making.own_step(self._sample), self.experiment.tick
        if step is None or math.isclose(step, tick):
            return []
        problem = f"{self._environment[0]} steps by {step:g} s, which tick = {tick:g} cannot change"
        if making.is_stock(self._environment[0]):
            raise InputError(f"{problem}; leave out tick, or change the step through its options")
        return [f"by its dt, {problem}"]

    def physics(self, engine: str | None = None, substeps: int | None = None) -> Physics:
        if (substeps or self.experiment.substeps) != 1:
            raise InputError("a Gymnasium environment has its own step, so substeps must be 1")
        return super().physics(engine, substeps)

    @property
    def scoring(self) -> Physics:
        return self.physics()

    def libraries(self) -> dict[str, str]:
        return {"gymnasium": "gym"} | ({"mujoco": "mujoco"} if _is_mujoco(self._sample) else {})

    @cached_property
    def _drawn(self) -> Any:
        """An environment that draws pictures, if it needs to and can."""
        return None if _is_mujoco(self._sample) else viewing.drawing(*self._environment)

    def _viewer(self, env: Any, camera: Camera) -> Callable[[], None] | None:
        if _is_mujoco(env):
            return viewing.bodies(env, camera, self.experiment.tick)
        return viewing.pictures(env, camera, self.experiment.tick) if self._drawn else None

    def simulate(self, trial: Trial) -> Simulation:
        camera = trial.camera
        drawn = self._drawn if camera else None
        spare = [drawn] if drawn else self._spare
        env = spare.pop() if spare else making.make(*self._environment)
        read, write, step, total, ticks = self._read, self._write, env.step, 0.0, 0
        brief = trial.physics.coarse and self._stretch > 1
        limit = self._horizon if brief else self._limit
        if self._euler:
            env.unwrapped.model.opt.integrator = (
                _EULER if trial.physics.coarse else self._stock_integrator
            )
        try:
            observation, ended, cut = env.reset(seed=trial.seed)[0], False, False
            show = camera and self._viewer(env, camera)
            while not (ended or cut or ticks == limit):
                observation, reward, ended, cut, _ = step(write((yield read(observation))))
                total += _one_number(reward) if hasattr(reward, "__len__") else float(reward)
                ticks += 1
                if show:
                    show()
        finally:
            spare.append(env)
        if brief:  # so that a fitness compares with a score
            return Result(total * self._stretch)
        return Result(total, warning=None if ended or cut else _CUT)


def _one_number(reward: Any) -> float:
    if np.size(reward) != 1:
        raise BitbeastError(f"a reward must be one number, not {reward!r:.60}")
    return float(np.ravel(reward)[0])
