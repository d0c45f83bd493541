"""A task whose body is given, so that only its controller evolves."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from ctypes import byref
from itertools import islice
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from bitbeast_firmware.native import Slot, kernel
from bitbeast_model.controller import Controller
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS
from bitbeast_model.scaling import MAX_READING_BITS, Motor, Sensor
from bitbeast_tools.errors import BitbeastError, InputError

from ..experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_POPULATION, Experiment
from ..genomes.encoding import BrainEncoding, Genome
from ..genomes.fitted import FittedEncoding
from ..genomes.genes import Genes
from ..genomes.grown import GrownEncoding
from ..genomes.networks import NetworkEncoding
from ..task import Episode, Job, Result, Task, Trial, follow, slot_seed
from . import fittings
from .harness import Harness, library, rest

Simulation = Generator[Any, list[float], float | Result]
"""Each tick it yields the sensors' values and is sent the motors', all in their own units."""
Ends = tuple[Sequence[Sensor], Sequence[Motor]]


class BodySettings(Experiment):
    """The keys of every task with a given body."""

    FORMER: ClassVar[Mapping[str, Any]] = {"ties": "first"}

    ties: Caseless[Literal["evolved", "first"]] = "evolved"
    gains: bool = False
    reading_bits: int = Field(12, ge=8, le=MAX_READING_BITS)
    trims: bool = False
    one_tempo: bool = False

    def genetic(self) -> set[str]:
        waves = "frequency" in self.neuron_model().parameters
        return super().genetic() | ({"one_tempo"} if waves else set())


class ControlSettings(BodySettings):
    """The defaults that control an unknown plant best."""

    gains: bool = True
    topology: Caseless[str] = "layered"
    neurons: int = Field(10, ge=1, le=MAX_SIGNALS)
    start: Caseless[Literal["random", "rest"]] = "rest"
    search: Caseless[str] = "cma-es"
    population: int = Field(16, ge=2, le=MAX_POPULATION)
    generations: int = Field(375, ge=1, le=MAX_GENERATIONS)
    engine: Caseless[str] = "analytic"
    episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    candidates: int = Field(16, ge=1, le=1000)
    test_episodes: int = Field(100, ge=2, le=MAX_EPISODES)


class ControlTask(Task):
    """A subclass has a `name`, `sensors` and `motors`, and defines `simulate`."""

    engines: ClassVar[tuple[str, ...]] = ("analytic",)
    Settings: ClassVar[type[BodySettings]] = ControlSettings
    at_once, trusted = 1, False
    baselines: Sequence[str] = ("none",)
    sensors: Sequence[Sensor]
    motors: Sequence[Motor]
    own_fittings: Sequence[int] = ()
    """The usual code of each further gene that shapes its body."""
    encoding: BrainEncoding

    def __init__(self, experiment: Any) -> None:
        super().__init__(experiment)
        outputs = [name for motor in self.motors for name in motor.outputs]
        for names in ([sensor.name for sensor in self.sensors], outputs):
            for name, count in Counter(name.strip().lower() for name in names).items():
                if count > 1 or not name:
                    raise InputError(f"sensors and motors each need their own name, not {name!r}")
        self.sources: Sequence[int] = range(len(self.sensors))
        """The place of each sensor among the values that `simulate` yields."""
        self.values = len(self.sensors)
        sizes = experiment, len(self.sensors), len(outputs)
        if experiment.topology == "grown":
            self.encoding = GrownEncoding(*sizes)
        else:
            self.encoding = NetworkEncoding(*sizes, one_tempo=experiment.one_tempo)
        self._gains = len(self.sensors) * (experiment.gains and bool(self.model.links))
        self._trims = len(self.motors) * experiment.trims
        evolved = experiment.ties == "evolved" and bool(self.model.bits)
        self._ties = evolved * sum(len(m.outputs) for m in self.motors if fittings.can_tie(m))
        self._usual = [
            fittings.PLAIN_GAIN * self._gains,
            fittings.PLAIN_TRIM * self._trims,
            fittings.PLAIN_PRECEDENCE * self._ties,
            self.own_fittings,
        ]
        kinds = fittings.GENE, fittings.GENE, fittings.PRECEDENCE, fittings.GENE
        if runs := [run for run, usual in zip(kinds, self._usual, strict=True) for _ in usual]:
            self.encoding = FittedEncoding(self.encoding, Genes(runs, experiment))

    def facts(self) -> dict[str, Any]:
        return {
            role: [{key: getattr(end, key) for key in keys} for end in ends]
            for role, ends, keys in (
                ("sensors", self.sensors, ("name", "low", "high", "unit")),
                ("motors", self.motors, ("name", "low", "high", "unit", "kind")),
            )
        }

    def adopt(self, ancestor: Task, stored: Any) -> Genome:
        """Gains, trims and further genes that the ancestor lacked get their usual codes."""
        if not isinstance(ancestor, ControlTask):
            raise ValueError("its body evolved with it")
        theirs, codes = iter(stored.get("fittings", ())), list[int]()
        for had, usual in zip(ancestor._usual, self._usual, strict=True):
            codes += [*islice(theirs, len(had)), *usual[len(had) :]][: len(usual)]
        return self.encoding.adopt(stored | {"fittings": codes})

    @abstractmethod
    def simulate(self, trial: Trial) -> Simulation:
        """One episode, which returns its score. All of its chance must come from `trial.seed`."""

    def baseline(self, name: str) -> Callable[[Any], list[float]]:
        """From the sensors' values to the motors'. `none` leaves the motors off."""
        return lambda values: list(map(rest, self.motors))

    def fittings_of(self, genome: Genome) -> Sequence[int]:
        """The codes of `own_fittings`. A baseline has the usual ones."""
        if isinstance(genome, str) or not self.own_fittings:
            return self.own_fittings
        return genome.fittings[-len(self.own_fittings) :].tolist()

    def ends(self, genome: Genome) -> Ends:
        """The sensors and motors, as the genome has fitted them."""
        sensors, motors = self.sensors, self.motors
        if self._gains or self._trims:
            pairs = iter(genome.fittings[: 2 * (self._gains + self._trims)].reshape(-1, 2).tolist())
            widths = self.experiment.reading_bits, self.model.bits and self.model.signal.top
            if self._gains:
                sensors = [fittings.amplified(each, next(pairs), *widths) for each in sensors]
            if self._trims:
                motors = [fittings.trimmed(each, next(pairs)) for each in motors]
        if self._ties:
            codes = iter(genome.fittings[2 * (self._gains + self._trims) :].tolist())
            motors = [fittings.ranked(each, codes) for each in motors]
        return sensors, motors

    def controller(self, genome: Genome) -> Controller:
        (sensors, motors), neurons = self.ends(genome), self.encoding.names(genome)
        taken = {sensor.name.strip().lower() for sensor in sensors}
        while taken & set(neurons):
            neurons = tuple(f"{name}_" for name in neurons)
        return Controller(self.encoding.grow(genome), tuple(sensors), neurons, tuple(motors))

    def harness(self, genome: Genome, powered: bool) -> Harness:
        ends = (self.sensors, self.motors) if isinstance(genome, str) else self.ends(genome)
        return Harness(self.model, *ends, self.sources, self.values, powered)

    def _judge(self, outcome: Any, ticks: int) -> Result:
        result = outcome if isinstance(outcome, Result) else Result(outcome, ticks)
        if not hasattr(result.score, "__float__") or not math.isfinite(result.score):
            raise BitbeastError(f"{self.name} must return a finite score, not {result.score!r}")
        return result._replace(score=float(result.score))

    def _give(self, harness: Harness, values: Any) -> None:
        if len(values) != self.values:
            raise BitbeastError(f"{self.name} has {self.values} sensors, but gave {len(values)}")
        harness.values[:] = values
        if not math.isfinite(sum(values)):
            for sensor, value in zip(self.sensors, values, strict=False):
                if not math.isfinite(value):
                    raise BitbeastError(f"the sensor {sensor.name!r} read {value}")

    def _watch(self, result: Result, rows: list[list[float]]) -> Result:
        values = np.reshape(rows, (len(rows), self.values))[:, self.sources]
        low, high = np.reshape([(each.low, each.high) for each in self.sensors], (-1, 2)).T
        outside = (values < low) | (values > high)
        return result._replace(seen=np.array([outside, values, values**2]).sum(axis=1))

    def episode(self, trial: Trial) -> Episode:
        harness, c = self.harness(trial.genome, trial.physics.motors), library(self.model)
        inputs, pointer, commands, ticks = harness.inputs, byref(harness), None, 0
        rows: list[list[float]] = []
        with closing(self.simulate(trial)) as simulation:
            while True:
                try:
                    self._give(harness, simulation.send(commands))  # type: ignore[arg-type]
                except StopIteration as end:
                    result = self._judge(end.value, ticks)
                    return self._watch(result, rows) if trial.watched else result
                if trial.watched:
                    rows.append(harness.values[:])
                c.harness_sense(pointer)
                harness.signals[inputs:] = (yield harness.signals[:inputs])[: harness.outputs]
                c.harness_act(pointer)
                commands, ticks = harness.commands[:], ticks + 1

    def _play(self, trial: Trial, policy: Callable[[Any], list[float]]) -> Result:
        ticks = 0

        def counted(values: Any) -> list[float]:
            nonlocal ticks
            ticks += 1
            return policy(values)

        return self._judge(follow(self.simulate(trial), counted), ticks)

    def play_natively(self, job: Job) -> list[Result]:
        if isinstance(job.genome, str):
            return [self._play(trial, self.baseline(job.genome)) for trial in job.trials()]
        slot, harness = (
            Slot(self.encoding.grow(job.genome)),
            self.harness(job.genome, job.physics.motors),
        )
        think, pointers = library(self.model).harness_think, (byref(harness), byref(slot))

        def network(values: Any) -> list[float]:
            self._give(harness, values)
            think(*pointers)
            if job.watched:
                rows.append(harness.values[:])
            return harness.commands[:]

        results = []
        for trial in job.trials():
            kernel(self.model).reset(slot, slot_seed(trial.seed))
            rows: list[list[float]] = []
            result = self._play(trial, network)
            results.append(self._watch(result, rows) if job.watched else result)
        return results
