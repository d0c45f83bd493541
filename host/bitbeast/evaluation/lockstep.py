"""Steps episodes and their controllers together, a batch at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from bitbeast_model.levels import to_levels, to_signals
from bitbeast_model.network import Network
from bitbeast_tools.errors import BitbeastError

from ..backends.backend import Backend, Pending, Slot, SlotsLost, padded
from ..genomes.encoding import Genome
from ..task import Result, Task, Trial, slot_seed
from .stage import Stage

MAX_FRUITLESS_RESETS = 20


@dataclass
class _Group:
    """Episodes that share a step. While it is on the wire, the other groups do their physics."""

    backend: Backend
    size: int
    slots: dict[int, Slot] = field(default_factory=dict)
    pending: Pending | None = None


class Lockstep:
    """Runs `trials`. A slot whose episode ends is refilled while the others go on."""

    def __init__(
        self, task: Task, stage: Stage, backends: Sequence[Backend], trials: Sequence[Trial]
    ) -> None:
        self._task, self._stage, self._trials = task, stage, trials
        share = -(-min(stage.room, len(trials)) // sum(backend.groups for backend in backends))
        self._groups = [
            _Group(backend, min(share, backend.slots // backend.groups))
            for backend in backends
            for _ in range(backend.groups)
        ]
        self._waiting = deque(range(len(trials)))
        self._results: dict[int, Result] = {}
        self._grown: tuple[Genome, Network] | None = None
        self._fruitless_resets = 0

    def run(self) -> list[Result]:
        while len(self._results) < len(self._trials):
            for group in self._groups:
                try:
                    self._turn(group)
                except SlotsLost as reset:
                    self._restart(group.backend, reset)
        return [self._results[key] for key in range(len(self._trials))]

    def _turn(self, group: _Group) -> None:
        bits, slots = self._task.model.bits, group.slots
        signals = to_signals(group.pending(), bits).tolist() if group.pending else ()
        motors = dict(zip(slots, signals, strict=True))
        begun = self._refill(group)
        answers = self._stage.advance(motors, begun) if slots else {}
        for key, answer in answers.items():
            if type(answer) is Result:
                self._results[key], self._fruitless_resets = answer, 0
                group.backend.free(slots.pop(key))
        group.pending = None
        if slots:
            levels = to_levels(padded([answers[key] for key in slots]), bits)
            group.pending = group.backend.begin_step(list(slots.values()), levels)

    def _refill(self, group: _Group) -> dict[int, Trial]:
        begun = {}
        others = sum(len(each.slots) for each in self._groups if each is not group)
        while self._waiting and len(group.slots) < min(group.size, self._stage.room - others):
            trial = self._trials[key := self._waiting[0]]
            if self._grown is None or self._grown[0] is not trial.genome:
                self._grown = trial.genome, self._task.encoding.grow(trial.genome)
            if (slot := group.backend.load(self._grown[1], slot_seed(trial.seed))) is None:
                break
            group.slots[self._waiting.popleft()], begun[key] = slot, trial
        return begun

    def _restart(self, backend: Backend, reset: SlotsLost) -> None:
        """The backend's episodes begin again from their seeds."""
        self._fruitless_resets += 1
        if self._fruitless_resets > MAX_FRUITLESS_RESETS:
            raise BitbeastError(
                f"{reset} {MAX_FRUITLESS_RESETS} times before any episode ended; "
                "check its cable and its power"
            )
        for group in self._groups:
            if group.backend is backend:
                self._stage.abandon(list(group.slots))
                self._waiting.extendleft(group.slots)
                group.slots, group.pending = {}, None
