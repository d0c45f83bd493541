"""Looking inside a controller: its every signal and state, tick by tick."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Unpack

import numpy as np

from bitbeast.backends import Options, Setup
from bitbeast.backends.base import Pending
from bitbeast.backends.native import NativeBackend
from bitbeast.physics.scene import Cut
from bitbeast.policies.controller import slot_seed
from bitbeast.runs.specimen import Source, Specimen, controller_of, replay_seed
from bitbeast.views.traces.inputs import read_inputs
from bitbeast_model import NeuronModel
from bitbeast_model.controller import Controller
from bitbeast_tools.errors import InputError

SPOOL_BYTES = 1 << 20
"""Whatever has to wait goes to a temporary file, once there is more than this."""
_CODES_A_PART = 50_000


@dataclass(frozen=True)
class Trace:
    """Codes, with a row for each tick. `states` is then by neuron and by variable.

    `numbers` are those of the ticks. A board with no host gives its own, and when it was `armed`.
    """

    controller: Controller
    inputs: np.ndarray
    states: np.ndarray
    motors: np.ndarray
    numbers: np.ndarray
    armed: np.ndarray | None = None

    @property
    def ticks(self) -> list[int]:
        return self.numbers.tolist()

    def columns(self) -> dict[tuple[str, ...], np.ndarray]:
        """Every series, under its path, such as ("neuron", "n0", "output")."""
        names, variables = self.controller, self.controller.network.model.variables
        columns: dict[tuple[str, ...], np.ndarray] = {}
        columns |= {("input", name): self.inputs[:, i] for i, name in enumerate(names.inputs)}
        for n, neuron in enumerate(names.neurons):
            columns |= {
                ("neuron", neuron, v): self.states[:, n, i] for i, v in enumerate(variables)
            }
        columns |= {("motor", name): self.motors[:, i] for i, name in enumerate(names.outputs)}
        return columns | ({} if self.armed is None else {("board", "armed"): self.armed})


def _recorded(
    controller: Controller, levels: Iterable[np.ndarray], seed: int, setup: Setup
) -> Iterator[Trace]:
    """A part for each array of `levels`."""
    with setup.open(controller.network.model) as backend:
        slot, done = backend.load(controller.network, seed), 0
        for rows in levels:
            numbers = np.arange(done, done := done + len(rows))
            yield Trace(controller, rows, *backend.record(slot, rows), numbers)


def record(controller: Controller, levels: np.ndarray, seed: int, setup: Setup) -> Trace:
    (whole,) = _recorded(controller, [levels], seed, setup)
    return whole


class Tap(NativeBackend):
    """It keeps the `levels` that one controller receives, and cuts its episode after `most`."""

    def __init__(self, model: NeuronModel, most: float = math.inf) -> None:
        super().__init__(model)
        self.levels, self._most = list[np.ndarray](), most

    def begin_step(self, slots: Sequence[Any], inputs: np.ndarray) -> Pending:
        self.levels.append(inputs[0])
        if len(self.levels) > self._most:
            raise Cut
        return super().begin_step(slots, inputs)


def _sensed(specimen: Specimen, seed: int) -> np.ndarray:
    result = specimen.perform(seed, backend=(tap := Tap(specimen.task.model)))
    if not tap.levels:
        raise InputError(f"the episode ended before its first tick ({result.fault}); try a --seed")
    return np.array(tap.levels)


def _read_ahead(levels: Iterator[np.ndarray], file: IO[bytes]) -> Iterator[np.ndarray]:
    """By way of `file`, so that a fault in the last row is found before any work is done."""
    count = 0
    for rows in levels:
        np.save(file, rows)
        count += 1
    file.seek(0)
    return (np.load(file) for _ in range(count))


def trace_in_parts(
    source: Source,
    inputs: str | Path | None,
    signals: bool,
    seed: int,
    listen: int | None,
    setup: Setup,
) -> Generator[Trace, None, None]:
    """What `trace` returns, some ticks at a time, so that a long one need not be held whole."""
    controller = controller_of(source)
    if listen is not None:
        from bitbeast.views.traces import listening

        if inputs is not None:
            raise InputError("a board with no host has its own inputs; leave out --inputs")
        yield listening.listen(controller, listen, setup)
        return
    variables = len(controller.neurons) * len(controller.network.model.variables)
    size = _CODES_A_PART // (len(controller.inputs) + variables) + 1
    with SpooledTemporaryFile(SPOOL_BYTES) as file:
        if inputs is not None:
            levels = _read_ahead(read_inputs(Path(inputs), controller, signals, size), file)
        elif Specimen.is_in(source):
            sensed = _sensed(Specimen.of(source), seed)
            levels = (sensed[at : at + size] for at in range(0, len(sensed), size))
        else:
            raise InputError("a controller file has no task to play; give --inputs FILE.csv")
        yield from _recorded(controller, levels, slot_seed(replay_seed(seed)), setup)


def _joined(parts: Iterable[Trace]) -> Trace:
    first, *_ = parts = list(parts)
    arrays = (name for name, value in vars(first).items() if isinstance(value, np.ndarray))
    whole: dict[str, Any] = {n: np.concatenate([vars(part)[n] for part in parts]) for n in arrays}
    return replace(first, **whole)


def trace(
    source: Source,
    inputs: str | Path | None = None,
    *,
    signals: bool = False,
    seed: int = 0,
    listen: int | None = None,
    **options: Unpack[Options],
) -> Trace:
    """Step a champion or a controller's file. Returns every signal and state, in `columns()`.

    Args:
        inputs: A CSV file of levels, or with `signals` of numbers from 0 to 1. Without one, a
            champion plays an episode.
        seed: Picks that episode, and the controller's random start.
        listen: Record this many ticks of a board that runs the controller by itself.

    Example:
        bitbeast.trace("runs/pole").columns()["motor", "force"]
    """
    return _joined(trace_in_parts(source, inputs, signals, seed, listen, Setup.parse(options)))
