"""Looking inside a controller: its every signal and state, tick by tick."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast_model.controller import Controller
from bitbeast_model.levels import to_levels
from bitbeast_tools.errors import InputError

from ..backends import Setup
from ..specimen import Specimen, replay_seed
from ..task import slot_seed
from .inputs import read_inputs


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


def _sensed(specimen: Specimen, seed: int) -> np.ndarray:
    """The levels that a controller receives in an episode."""
    rows: list[Sequence[float]] = []
    result = specimen.perform(seed, sensed=rows.append)
    if not rows:
        raise InputError(f"the episode ended before its first tick ({result.fault}); try a --seed")
    return to_levels(np.array(rows), specimen.task.model.bits)


def trace(
    source: str | Path | Specimen,
    inputs: str | Path | None = None,
    *,
    signals: bool = False,
    seed: int = 0,
    listen: int | None = None,
    **setup: Any,
) -> Trace:
    """Step a champion, or a controller file, on the rows of a CSV file.

    The file holds levels, or with `signals` numbers from 0 to 1. A champion needs no file: it then
    plays an episode. `seed` picks the episode and the controller's random start. With `listen`,
    it records that many ticks of a board that runs the controller by itself.
    """
    chosen = Setup.parse(setup)
    specimen = Specimen.of(source) if Specimen.is_in(source) else None
    controller = specimen.controller() if specimen else Controller.read(str(source))
    if listen is not None:
        from . import listening

        if inputs is not None:
            raise InputError("a board with no host has its own inputs; leave out --inputs")
        return listening.listen(controller, listen, chosen)
    if inputs is not None:
        levels = read_inputs(Path(inputs), controller, signals)
    elif specimen:
        levels = _sensed(specimen, seed)
    else:
        raise InputError("a controller file has no task to play; give --inputs FILE.csv")
    return record(controller, levels, slot_seed(replay_seed(seed)), chosen)
