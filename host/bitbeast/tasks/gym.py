"""Any Gymnasium environment with box or discrete spaces. The score is an episode's return."""

import json
import warnings
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bitbeast_model import Motor, Sensor
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import extra

from ..control.task import ControlSettings, ControlTask, Simulation
from ..task import Physics, Trial

gymnasium = extra("gymnasium", "gym")
spaces = gymnasium.spaces

_UNBOUNDED = 1e6
_CALIBRATION_STEPS, _MARGIN = 2000, 1.5
_NO_LIMIT_STEPS = 1000
"""Of an episode, where the environment sets no limit."""


def _registered(name: str) -> str:
    """Never `module:ID`, with which a shared run could import code."""
    known = {each.lower(): each for each in gymnasium.registry}
    if name.lower() not in known:
        problem = unknown("Gymnasium environment", name, known)
        raise InputError(f"{problem} (register one of your own in a file given with --plugin)")
    return known[name.lower()]


def _make(name: str, options: str) -> Any:
    spec = gymnasium.spec(name)
    limit = spec.max_episode_steps or _NO_LIMIT_STEPS
    settings = {"max_episode_steps": limit, **json.loads(options), "disable_env_checker": True}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # that a later version exists
            return gymnasium.make(name, **settings)
    except Exception as error:  # of whatever kind the environment raises for its options
        raise InputError(f"cannot make {name}: {type(error).__name__}: {error}") from None


def _kind(space: Any) -> str:
    image = isinstance(space, spaces.Box) and len(space.shape) > 1 and space.dtype == np.uint8
    return "image" if image else type(space).__name__


def _check_spaces(name: str, env: Any) -> None:
    flat = ("Box", "Discrete", "MultiDiscrete", "MultiBinary")
    for role, space in (("observation", env.observation_space), ("action", env.action_space)):
        kind = _kind(space)
        if kind == "Tuple" and role == "observation" and all(_kind(s) in flat for s in space):
            kind = "Box"
        if kind not in flat:
            raise InputError(
                f"{name} has {'an' if kind == 'image' else 'a'} {kind} {role} space, and bitbeast "
                "takes box and discrete ones; register a wrapped form of it with --plugin"
            )
        if (size := spaces.flatdim(space)) > MAX_SIGNALS // 2:
            raise InputError(f"{name} has {size:,} {role}s, and the limit is {MAX_SIGNALS // 2:,}")


@cache
def _sample(name: str, options: str) -> Any:
    """One for looking at."""
    _check_spaces(name, env := _make(name, options))
    return env


@cache
def _calibrate(name: str, options: str) -> list[list[float]]:
    """An unbounded observation gets the range that random actions reach, and a margin."""
    env = _sample(name, options)
    bounds = spaces.flatten_space(env.observation_space)
    low, high, seen = bounds.low.astype(float), bounds.high.astype(float), []
    bounded = (high - low < _UNBOUNDED) & (high > low)
    env.action_space.seed(0)
    env.reset(seed=0)
    for _ in range(0 if bounded.all() else _CALIBRATION_STEPS):
        observation, _, ended, cut, _ = env.step(env.action_space.sample())
        seen.append(spaces.flatten(env.observation_space, observation))
        if ended or cut:
            env.reset()
    if seen:
        least, most = np.percentile(seen, (0.5, 99.5), axis=0)
        middle = np.where((least <= 0) & (most >= 0), 0, (least + most) / 2)
        reach = _MARGIN * np.maximum(most - middle, middle - least)
        reach[reach < 1e-6] = 1
        low, high = np.where(bounded, low, middle - reach), np.where(bounded, high, middle + reach)
    return [[float(f"{end:.6g}") for end in ends] for ends in zip(low, high, strict=True)]


def _motors(name: str, space: Any) -> list[Motor]:
    if isinstance(space, spaces.Box):
        if not (space.high - space.low.astype(float) < _UNBOUNDED).all():
            raise InputError(f"{name} has an unbounded action, so no range for its motor")
        ranges = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [Motor(f"action{n}", *ends) for n, ends in enumerate(ranges)]
    if isinstance(space, spaces.MultiBinary):
        space = spaces.MultiDiscrete(np.full(space.shape, 2))
    counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
    return [
        Motor(f"action{n}", first, first + count - 1, kind="choice")
        for n, (first, count) in enumerate(zip(np.ravel(space.start).tolist(), counts, strict=True))
    ]


class Settings(ControlSettings):
    OF_ARGUMENT = ("options", "ranges", "tick")

    engine: Caseless[str] = "gymnasium"
    options: dict[str, Any] = {}
    ranges: list[Annotated[list[float], Field(min_length=2, max_length=2)]] | None = None

    @property
    def environment(self) -> tuple[str, str]:
        return _registered(self.argument), json.dumps(self.options, default=str)

    def implied(self) -> dict[str, Any]:
        inner = _sample(*self.environment).unwrapped
        tick = getattr(inner, "dt", None) or getattr(inner, "tau", None) or self.tick
        ranges = self.ranges or _calibrate(*self.environment)
        return super().implied() | {"tick": round(float(tick), 9), "ranges": ranges}


class Gym(ControlTask):
    name = "gym"
    argument = "ID"
    engines = ("gymnasium",)
    Settings = Settings
    at_once = 32

    def __init__(self, experiment: Any) -> None:
        self._environment, self._spare = experiment.environment, list[Any]()
        env = _sample(*self._environment)
        self._sees, self._acts = env.observation_space, env.action_space
        if len(experiment.ranges or ()) != (count := spaces.flatdim(self._sees)):
            raise InputError(f"ranges needs a low and a high for each of {count} observations")
        self.sensors = [
            Sensor(f"observation{n}", *ends) for n, ends in enumerate(experiment.ranges)
        ]
        self.motors = _motors(experiment.argument, self._acts)
        super().__init__(experiment)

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
        sees, acts, total, step = self._sees, self._acts, 0.0, env.step
        plain = isinstance(sees, spaces.Box) and len(sees.shape) == 1
        shape, dtype = acts.shape, acts.dtype
        try:
            observation, ended, cut = env.reset(seed=trial.seed)[0], False, False
            while not (ended or cut):
                flat = observation if plain else spaces.flatten(sees, observation)
                commands = yield flat.tolist()
                action = (
                    np.array(commands, dtype).reshape(shape)
                    if shape
                    else dtype.type(commands[0]).item()
                )
                observation, reward, ended, cut, _ = step(action)
                total += float(reward)
        finally:
            self._spare.append(env)
        return total


TASK = Gym
