"""A task whose body is given, so that only its controller evolves."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from bitbeast.experiment import MAX_EPISODES, MAX_GENERATIONS, MAX_POPULATION, Experiment
from bitbeast.genomes.encoding import BrainEncoding, Genome
from bitbeast.genomes.fitted import FittedEncoding
from bitbeast.genomes.genes import Genes
from bitbeast.genomes.grown import GrownEncoding
from bitbeast.genomes.limbs import Limbs
from bitbeast.genomes.networks import NetworkEncoding
from bitbeast.policies.base import Policy
from bitbeast.policies.controller import ControllerPolicy
from bitbeast.tasks import fittings, matching
from bitbeast.tasks.base import Task, off
from bitbeast_model.controller import Controller
from bitbeast_model.documents import Caseless
from bitbeast_model.network import MAX_SIGNALS
from bitbeast_model.scaling import MAX_READING_BITS, Motor, Sensor, in_common_units
from bitbeast_tools.errors import InputError

Ends = tuple[Sequence[Sensor], Sequence[Motor]]


_PLAIN = {
    "model": ("linear", "gait"),
    "topology": ("shortcut", "layered"),
    "weights": ("evolved",),
    "gains": ("false",),
    "link_cost": ("0", "0.0"),
}


class BodySettings(Experiment):
    """The keys of every task with a given body."""

    ties: Caseless[Literal["evolved", "first"]] = "evolved"
    """Which output of a `choice` motor wins when several are largest: an `evolved` order, so that
    no choice is favoured, or the `first`."""
    scaling: Caseless[Literal["fixed", "learnt"]] = "fixed"
    """Sensors' ranges are `fixed`, or `learnt` in place of `gains`: `es` spreads a sensor's levels
    over 1.5 standard deviations on either side of its mean reading. Other searches keep what their
    ancestor learnt."""
    gains: bool = False
    """Whether each sensor's gain, from ½ to 8, and its offset evolve."""
    reading_bits: int = Field(12, ge=8, le=MAX_READING_BITS)
    """The width of the raw readings on which gains and learnt scaling work."""
    trims: bool = False
    """Whether each linear motor's centre and reach evolve, within its range."""
    one_tempo: bool = False
    """Whether all neurons that generate a wave share one frequency."""

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"ties": "first"} | super().from_version_1(stored)

    def genetic(self) -> set[str]:
        waves = "frequency" in self.neuron_model().parameters
        return super().genetic() | ({"one_tempo"} if waves else set())


class ControlSettings(BodySettings):
    """The defaults that control an unknown plant best."""

    gains: bool = True
    topology: Caseless[str] = "layered"
    neurons: int = Field(10, ge=1, le=MAX_SIGNALS)
    start: Caseless[Literal["random", "rest"]] = "rest"
    search: Caseless[str] = "es"
    population: int = Field(16, ge=2, le=MAX_POPULATION)
    generations: int = Field(375, ge=1, le=MAX_GENERATIONS)
    engine: Caseless[str] = "analytic"
    episodes: int = Field(4, ge=1, le=MAX_EPISODES)
    candidates: int = Field(16, ge=1, le=1000)
    test_episodes: int = Field(100, ge=2, le=MAX_EPISODES)

    @classmethod
    def _left(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Those of `values` whose defaults a subclass has left alone."""
        ours = ControlSettings.model_fields
        return {k: v for k, v in values.items() if cls.model_fields[k].default == ours[k].default}

    @classmethod
    def from_version_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return cls._left({"search": "cma-es"}) | super().from_version_1(stored)

    @classmethod
    def usual_search(cls, given: Mapping[str, Any]) -> Any:
        """`es` is made for a plain network of `linear` neurons, and `cma-es` suits any other."""
        own = {key: cls.model_fields[key].default for key in _PLAIN}
        chosen = {key: own[key] for key in own.keys() - cls._left(own).keys()} | dict(given)
        plain = all(str(chosen.get(k, v[0])).strip().lower() in v for k, v in _PLAIN.items())
        usual = super().usual_search(given)
        return "cma-es" if usual == "es" and ("sigma" in given or not plain) else usual

    def implied(self, given: Set[str]) -> dict[str, Any]:
        """`es` brings a neuron, a network and a scaling that suit it."""
        if self.search != "es":
            return super().implied(given)
        suited: dict[str, Any] = {"model": "linear", "neurons": 16, "gains": False}
        suited |= {"population": 33, "generations": 2000, "episodes": 1, "validation_episodes": 20}
        suited |= {} if "layers" in given else {"topology": "shortcut"}
        suited |= {} if "gains" in given and self.gains else {"scaling": "learnt"}
        return self._left(suited) | super().implied(given)


class ControlTask(Task):
    """A subclass has a `name`, `sensors` and `motors`, and defines `simulate`.

    Example:
        class Tank(ControlTask):
            name, sensors, motors = "tank", [Sensor("depth", 0, 2, "m")], [Motor("pump", -1, 1)]

            def simulate(self, trial):
                depth = np.random.default_rng(trial.seed).uniform(0, 2)
                for _ in range(50):
                    (pump,) = yield [depth]
                    depth += pump / 20
                return -abs(depth - 1)
    """

    engines: ClassVar[tuple[str, ...]] = ("analytic",)
    Settings: ClassVar[type[BodySettings]] = ControlSettings
    sensors: Sequence[Sensor]
    motors: Sequence[Motor]
    readings: Sequence[Sensor] = ()
    """What `simulate` yields, if that is more than the controller's `sensors`."""
    bounded = True
    """Whether the sensors' ranges are a fact, and not a guess that learning may widen."""
    own_fittings: Sequence[int] = ()
    """The usual code of each further gene that shapes its body."""
    limbs: Limbs | None = None
    encoding: BrainEncoding
    experiment: BodySettings

    def __init__(self, experiment: BodySettings) -> None:
        super().__init__(experiment)
        if experiment.gains and experiment.scaling == "learnt":
            raise InputError(
                'gains either evolve or are learnt; with gains, give scaling = "fixed"'
            )
        outputs = [name for motor in self.motors for name in motor.outputs]
        for names in ([sensor.name for sensor in self.sensors], outputs):
            for name, count in Counter(name.strip().lower() for name in names).items():
                if count > 1 or not name:
                    raise InputError(f"sensors and motors each need their own name, not {name!r}")
        self.readings = self.readings or self.sensors
        places = {reading.name: place for place, reading in enumerate(self.readings)}
        self.sources = [places[sensor.name] for sensor in self.sensors]
        """Where each sensor is among the readings."""
        sizes = experiment, len(self.sensors), len(outputs)
        if experiment.topology == "grown":
            self.encoding = GrownEncoding(*sizes)
        else:
            self.encoding = NetworkEncoding(
                *sizes,
                one_tempo=experiment.one_tempo,
                boldness=self._boldness(*sizes[1:]),
                limbs=self.limbs,
            )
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
        runs = [run for run, usual in zip(kinds, self._usual, strict=True) for _ in usual]
        self.learns_scaling = experiment.scaling == "learnt" and bool(self.sensors)
        self._windowed = lru_cache(maxsize=2)(self._through_windows)
        if runs or self.learns_scaling:
            windowed = len(self.sensors) * self.learns_scaling
            self.encoding = FittedEncoding(self.encoding, Genes(runs, experiment), windowed)

    def _boldness(self, inputs: int, outputs: int) -> float:
        """How far to move each output at first. Few weights can be searched from end to end."""
        if all(motor.kind == "choice" for motor in self.motors):
            return 2.0
        return min(max(0.18, 8 / ((inputs + 1) * outputs)), 2.0)

    def shaped(self, windows: np.ndarray) -> np.ndarray:
        """The centres and the reaches that were learnt, with what the task knows of its sensors."""
        return windows

    def motors_offered(self) -> Sequence[Motor]:
        """To a controller from elsewhere."""
        return self.motors

    def _through_windows(self, windows: bytes) -> list[Sensor]:
        widths = self.experiment.reading_bits, self.model.bits and self.model.signal.top
        pairs = zip(
            self.sensors, self.shaped(np.frombuffer(windows).reshape(2, -1)).T.tolist(), strict=True
        )
        return [
            fittings.windowed(each, centre, reach, self.bounded, *widths)
            for each, (centre, reach) in pairs
        ]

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

    def baselines(self) -> Mapping[str, Policy]:
        return {"none": off(self.motors)}

    def fittings_of(self, genome: Genome) -> Sequence[int]:
        """The codes of `own_fittings`. A baseline has the usual ones."""
        if genome is None or not self.own_fittings:
            return self.own_fittings
        return genome.fittings[-len(self.own_fittings) :].tolist()

    def ends(self, genome: Genome) -> Ends:
        """The sensors and motors, as the genome has fitted them."""
        sensors, motors = self.sensors, self.motors
        if (windows := self.encoding.windows(genome)) is not None:
            sensors = self._windowed(windows.tobytes())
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
        if self.experiment.units == "common":
            motors = in_common_units(motors, self.motors_offered())
        taken = {sensor.name.strip().lower() for sensor in sensors}
        while taken & set(neurons):
            neurons = tuple(f"{name}_" for name in neurons)
        return Controller(
            self.encoding.grow(genome).pruned(), tuple(sensors), neurons, tuple(motors)
        )

    def policy(self, genome: Genome) -> ControllerPolicy:
        network = self.encoding.grow(genome)
        return ControllerPolicy(network, *self.ends(genome), self.sources, len(self.readings))

    def connect(self, controller: Controller) -> ControllerPolicy:
        fitted, places = matching.fit(controller, self.sensors, self.motors_offered())
        sources = [self.sources[place] for place in places]
        ends = fitted.sensors, fitted.motors
        return ControllerPolicy(fitted.network, *ends, sources, len(self.readings))
