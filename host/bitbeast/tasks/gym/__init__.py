"""Any Gymnasium environment with box or discrete spaces. The score is an episode's return."""

import json
import math
import os
import warnings
from collections.abc import Set
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bitbeast_model import Sensor
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS
from bitbeast_tools.errors import BitbeastError, InputError, unknown
from bitbeast_tools.extras import extra

from ...control.task import ControlSettings, ControlTask, Simulation
from ...task import Physics, Result, Trial
from . import spaces

gymnasium = extra("gymnasium", "gym")

_CALIBRATION_STEPS, _MARGIN = 2000, 1.5
_NO_LIMIT_STEPS = 1000
"""Of an episode, where the environment sets no limit."""
_CUT = (
    f"were cut at {_NO_LIMIT_STEPS:,} steps, which bitbeast allows an environment with no time "
    "limit; give another with --set 'options={max_episode_steps=N}'"
)


def _registered(name: str) -> str:
    """Never `module:ID`, with which a shared run could import code."""
    known = {each.lower(): each for each in gymnasium.registry}
    if name.lower() not in known:
        problem = unknown("Gymnasium environment", name, known)
        raise InputError(f"{problem} (register one of your own in a file given with --plugin)")
    return known[name.lower()]


def _make(name: str, options: str) -> Any:
    limit = gymnasium.spec(name).max_episode_steps or _NO_LIMIT_STEPS
    settings = {"max_episode_steps": limit, **json.loads(options), "disable_env_checker": True}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # that a later version exists
            return gymnasium.make(name, **settings)
    except Exception as error:  # of whatever kind the environment raises for its options
        raise InputError(f"cannot make {name}: {type(error).__name__}: {error}") from None


@cache
def _sample(name: str, options: str) -> Any:
    """One for looking at."""
    env = _make(name, options)
    try:
        spaces.describe(env.observation_space, "observation")
        spaces.describe(env.action_space, "action")
        spaces.motors(env.action_space, rounded=False)
        if (size := gymnasium.spaces.flatdim(env.observation_space)) > MAX_SIGNALS // 2:
            raise InputError(f"it has {size:,} observations, and the limit is {MAX_SIGNALS // 2:,}")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return env


def _is_stock(name: str) -> bool:
    """Whether it is one of Gymnasium's own, which share no state."""
    spec = gymnasium.spec(name)
    return str(spec.entry_point).startswith("gymnasium.envs.") and not spec.additional_wrappers


def _own_step(env: Any) -> float | None:
    """Seconds. Only the cart and pole calls that `tau`, which elsewhere is a time constant."""
    inner = env.unwrapped
    cart = any(each.__name__ == "CartPoleEnv" for each in type(inner).__mro__)
    step = getattr(inner, "tau" if cart else "dt", None)
    return round(float(step), 9) if isinstance(step, Real) and 1e-4 <= float(step) <= 10 else None


@cache
def _calibrate(name: str, options: str) -> list[list[float]]:
    """An unbounded observation gets the range that random actions reach, and a margin."""
    env = _sample(name, options)
    bounds = gymnasium.spaces.flatten_space(env.observation_space)
    low, high, seen = bounds.low.astype(float), bounds.high.astype(float), []
    bounded = (high - low < spaces.UNBOUNDED) & (high > low)
    read = spaces.describe(env.observation_space, "observation").reader()
    env.action_space.seed(0)
    env.reset(seed=0)
    for _ in range(0 if bounded.all() else _CALIBRATION_STEPS):
        observation, _, ended, cut, _ = env.step(env.action_space.sample())
        seen.append(read(observation))
        if ended or cut:
            env.reset()
    if seen:
        for step, sensor in np.argwhere(~np.isfinite(seen)):
            raise BitbeastError(f"the sensor 'observation{sensor}' read {seen[step][sensor]}")
        least, most = np.percentile(np.array(seen, bounds.dtype), (0.5, 99.5), axis=0)
        middle = np.where((least <= 0) & (most >= 0), 0, (least + most) / 2)
        reach = _MARGIN * np.maximum(most - middle, middle - least)
        reach[reach < 1e-6] = 1
        low, high = np.where(bounded, low, middle - reach), np.where(bounded, high, middle + reach)
    return [[float(f"{end:.6g}") for end in ends] for ends in zip(low, high, strict=True)]


def _names_a_file(value: object, folder: Path) -> bool:
    return isinstance(value, str) and "." in value[-8:] and os.path.isfile(folder / value)  # noqa: PTH113


class Settings(ControlSettings):
    OF_ARGUMENT = ("options", "ranges", "tick")
    FORMER = {**ControlSettings.FORMER, "integer_actions": "truncated"}

    engine: Caseless[str] = "gymnasium"
    options: dict[str, Any] = {}
    ranges: list[Annotated[list[float], Field(min_length=2, max_length=2)]] | None = None
    integer_actions: Caseless[Literal["rounded", "truncated"]] = "rounded"

    @property
    def environment(self) -> tuple[str, str]:
        return _registered(self.argument), json.dumps(self.options, default=str)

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
        tick = _own_step(_sample(*self.environment)) or self.tick
        ranges = self.ranges or _calibrate(*self.environment)
        return super().implied(given) | {"tick": tick, "ranges": ranges}


class Gym(ControlTask):
    name = "gym"
    argument = "ID"
    engines = ("gymnasium",)
    Settings = Settings

    def __init__(self, experiment: Any) -> None:
        self._environment, self._spare = experiment.environment, list[Any]()
        env, name = _sample(*self._environment), self._environment[0]
        self.at_once = 32 if _is_stock(name) else 1
        self._unlimited = not (
            gymnasium.spec(name).max_episode_steps or "max_episode_steps" in experiment.options
        )
        self._read = spaces.describe(env.observation_space, "observation").reader()
        self._write = spaces.describe(env.action_space, "action").writer()
        if len(experiment.ranges or ()) != (
            count := gymnasium.spaces.flatdim(env.observation_space)
        ):
            raise InputError(f"ranges needs a low and a high for each of {count} observations")
        self.sensors = [
            Sensor(f"observation{n}", *ends) for n, ends in enumerate(experiment.ranges)
        ]
        self.motors = spaces.motors(env.action_space, experiment.integer_actions == "rounded")
        super().__init__(experiment)

    def vet(self) -> list[str]:
        """The `dt` of a user's environment may be something other than its step."""
        step, tick = _own_step(_sample(*self._environment)), self.experiment.tick
        if step is None or math.isclose(step, tick):
            return []
        problem = f"{self._environment[0]} steps by {step:g} s, which tick = {tick:g} cannot change"
        if _is_stock(self._environment[0]):
            raise InputError(f"{problem}; leave out tick, or change the step through its options")
        return [f"by its dt, {problem}"]

    def physics(
        self, engine: str | None = None, substeps: int | None = None, motors: bool = True
    ) -> Physics:
        if (substeps or self.experiment.substeps) != 1:
            raise InputError("a Gymnasium environment has its own step, so substeps must be 1")
        return super().physics(engine, substeps, motors)

    @property
    def scoring(self) -> Physics:
        return self.training

    def libraries(self) -> dict[str, str]:
        inner = _sample(*self._environment).unwrapped
        return {"gymnasium": "gym"} | ({"mujoco": "mujoco"} if hasattr(inner, "init_qpos") else {})

    def simulate(self, trial: Trial) -> Simulation:
        env = self._spare.pop() if self._spare else _make(*self._environment)
        read, write, step, total, ticks = self._read, self._write, env.step, 0.0, 0
        try:
            observation, ended, cut = env.reset(seed=trial.seed)[0], False, False
            while not (ended or cut):
                observation, reward, ended, cut, _ = step(write((yield read(observation))))
                total += _one_number(reward) if hasattr(reward, "__len__") else float(reward)
                ticks += 1
        finally:
            self._spare.append(env)
        ours = self._unlimited and ticks == _NO_LIMIT_STEPS and not ended
        return Result(total, ticks, warning=_CUT if ours else None)


def _one_number(reward: Any) -> float:
    if np.size(reward) != 1:
        raise BitbeastError(f"a reward must be one number, not {reward!r:.60}")
    return float(np.ravel(reward)[0])


TASK = Gym
