"""Looking inside a controller: its every signal and state, tick by tick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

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


@dataclass(frozen=True)
class Trace:
    """Codes, with a row for each tick. `states` is then by neuron and by variable.

    A board with no host adds its own `numbers` for the ticks, and whether it was `armed`.
    """

    controller: Controller
    inputs: np.ndarray
    states: np.ndarray
    motors: np.ndarray
    numbers: np.ndarray | None = None
    armed: np.ndarray | None = None

    @property
    def ticks(self) -> list[int]:
        return list(range(len(self.inputs))) if self.numbers is None else self.numbers.tolist()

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


def record(controller: Controller, levels: np.ndarray, seed: int, setup: Setup) -> Trace:
    network, states, motors = controller.network, [], []
    with setup.open(network.model) as backend:
        slot = backend.load(network, seed)
        for row in levels:
            motors.append(backend.step([slot], row[None])[0])
            states.append(backend.state(slot))
    return Trace(controller, levels, np.array(states), np.array(motors))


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
    chosen, controller = Setup.parse(options), controller_of(source)
    if listen is not None:
        from bitbeast.views.traces import listening

        if inputs is not None:
            raise InputError("a board with no host has its own inputs; leave out --inputs")
        return listening.listen(controller, listen, chosen)
    if inputs is not None:
        levels = read_inputs(Path(inputs), controller, signals)
    elif Specimen.is_in(source):
        levels = _sensed(Specimen.of(source), seed)
    else:
        raise InputError("a controller file has no task to play; give --inputs FILE.csv")
    return record(controller, levels, slot_seed(replay_seed(seed)), chosen)
