"""A task whose plant is in C, as rollout.h describes. Another engine replaces only its motion."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from bitbeast.physics.engine import Engine
from bitbeast.physics.scene import Camera, Scenery
from bitbeast.policies.base import Constant
from bitbeast.policies.controller import ControllerPolicy
from bitbeast.tasks.base import Job, Physics, Played, Result, Simulation, Task, Trial
from bitbeast_tools.binding import Library, defines
from bitbeast_tools.cache import packaged
from bitbeast_tools.vectors import InstructionSet


class PlantCode:
    """The `plant.c` of `package`. It finds `constants` through plant.h, and may include `made`."""

    def __init__(self, package: str, made: Mapping[str, str] = {}, **constants: object) -> None:
        self._made = made
        self._package, self._constants, self._built = package, constants, dict[Any, Library]()

    def library(
        self, trigonometry: str = "own", lanes: tuple[InstructionSet, int] | None = None
    ) -> Library:
        """Every form has the same types. With so many `lanes` it has the loop of lanes.c too."""
        if (key := (trigonometry, lanes)) not in self._built:
            sources = defines(self._constants) | packaged("bitbeast_firmware", "generator.h")
            sources |= packaged("bitbeast.policies", "within.h")
            sources |= packaged("bitbeast.physics", "engine.h") | packaged(__package__, "plant.h")
            sources |= dict(self._made) | packaged(self._package, "plant.c")
            sources |= packaged(__package__, "rollout.h")
            flags = [f"-D{trigonometry.upper()}_TRIGONOMETRY"]
            if lanes:
                sources |= packaged(__package__, "lanes.c")
                flags += [f"-DLANES={lanes[1]}", f"-DWIDTH={lanes[0].width}", *lanes[0].flags]
            what = f"the {'lanes' if lanes else 'plant'} of {self._package.rpartition('.')[2]}"
            main = "lanes.c" if lanes else "plant.c"
            self._built[key] = Library(sources, main, what=what, flags=flags)
        return self._built[key]


class Plant(ABC):
    """One `plant` of a library, which plays one episode after another."""

    engine: Engine | None = None
    """What moves it, unless its own C does."""

    def __init__(self, library: Library, readings: int, commands: int, **fields: Any) -> None:
        self.c, self.ffi, self.state = library.c, library.ffi, library.new("plant", **fields)
        self.readings, self.commands = (self.ffi.new("double[]", n) for n in (readings, commands))

    def reset(self, seed: int) -> bool:
        """Returns whether the episode goes on."""
        return self.c.plant_begin(self.state, seed, self.readings)

    def advance(self) -> None:
        self.c.plant_advance(self.state)

    def result(self) -> Result:
        return Result(self.state.score)

    @abstractmethod
    def scenery(self) -> Scenery: ...

    @abstractmethod
    def show(self, camera: Camera) -> None: ...

    def close(self) -> None:
        if self.engine:
            self.engine.close()


class CompiledTask(Task):
    trusted, at_once = True, 128

    @abstractmethod
    def plant(self, trial: Trial) -> Plant: ...

    def simulate(self, trial: Trial) -> Simulation:
        with closing(self.plant(trial)) as plant:
            c, state, readings, unpack = plant.c, plant.state, plant.readings, plant.ffi.unpack
            going, count = plant.reset(trial.seed), len(readings)
            if trial.camera:
                trial.camera.begin(plant.scenery())
                plant.show(trial.camera)
            while going:
                c.plant_act(state, (yield unpack(readings, count)))
                plant.advance()
                going = c.plant_observe(state, readings)
                if trial.camera:
                    plant.show(trial.camera)
            return plant.result()

    def engine_for(self, physics: Physics, seed: int) -> str:
        """That of one episode."""
        return physics.engine

    def play_compiled(self, jobs: Sequence[Job]) -> Played | None:
        engines = (self.engine_for(job.physics, seed) for job in jobs for seed in job.seeds)
        if "pybullet" in engines:  # which only Python can step
            return None
        played = []
        for job in jobs:
            if (results := self.play_alone(job)) is None:
                return None
            played.append(results)
        return played

    def play_alone(self, job: Job) -> list[Result] | None:
        (policy, physics), results = self.prepare(job), []
        if policy is job.policy:
            policy = policy.fresh()
        with closing(self.plant(Trial(job.genome, 0, physics, job.bar))) as plant:
            policy.reset()
            if isinstance(policy, Constant):
                plant.commands[0 : len(plant.commands)] = policy.commands
            elif not policy.compiled():
                return None
            predict, data = policy.compiled() or (plant.ffi.NULL,) * 2
            arguments = (
                plant.state,
                plant.ffi.cast("prediction", predict),
                data,
                plant.readings,
                plant.commands,
            )
            for seed in job.seeds:
                policy.reset(seed)
                ticks = plant.c.plant_play(*arguments) if plant.reset(seed) else 0
                if ticks < 0 and isinstance(policy, ControllerPolicy):
                    raise policy.unsound(-ticks, plant.readings)
                results.append(Result(*plant.result()[:4], ticks, policy.seen()))
        return results
