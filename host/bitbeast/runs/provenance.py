"""What a result was made with besides its experiment, so that a later change is noticed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from bitbeast.runs.store import compact
from bitbeast.tasks.base import Task
from bitbeast_model.controller import Controller
from bitbeast_model.definition import NeuronModel
from bitbeast_model.documents import Document, read_bytes
from bitbeast_model.programs import trace
from bitbeast_model.registry import plugins_of
from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def plugin_digests() -> dict[str, str]:
    return {file.name: _digest(text) for file, text in plugins.texts().items()}


def file_digests(files: Iterable[Path]) -> dict[str, str]:
    return {file.name: _digest(read_bytes(file)) for file in sorted(files)}


def _ends(task: Task) -> str:
    facts = task.facts()
    ends = [each for role in ("sensors", "motors") for each in facts[role] or ()]
    plain = [each | {key: float(each[key]) for key in ("low", "high")} for each in ends]
    return _digest(compact(plain).encode())[:16]


class Provenance(Document):
    """Hashes. A file of version 1 has none, so nothing can be checked."""

    sources: dict[str, str] = {}
    """Of each plugin, and each file that the task reads by itself, by its name."""
    ends: str | None = None
    """Of the sensors and motors of a task that users define."""
    neurons: int | None = None
    """Of a plugin's neuron model."""

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(
            sources=plugin_digests() | file_digests(task.experiment.outside_files()),
            ends=None if task.trusted else _ends(task),
            neurons=trace(task.model).fingerprint if plugins_of(task.model) else None,
        )

    def controller(self, stored: object) -> Controller:
        """One that was kept in its JSON form. It needs no task."""
        self._check_model((controller := Controller.from_json(stored)).network.model)
        return controller

    def _check_model(self, model: NeuronModel) -> None:
        if self.neurons not in (None, trace(model).fingerprint):
            raise InputError(
                f"the neuron model {model.name} has changed since this controller evolved, so it "
                "would compute something that was never scored; restore its plugin"
            )

    def check(self, task: Task) -> Task:
        """Refuse a task in which the genomes would mean something else."""
        self._check_model(task.model)
        if self.ends not in (None, _ends(task)):
            raise InputError(
                f"the sensors or motors of {task.experiment.task} have changed since these genomes "
                f"evolved; restore {' or '.join(self.changed(task)) or 'the task'}. The champion's "
                "controller is kept as it was scored, and can still be exported"
            )
        return task

    def changed(self, task: Task) -> list[str]:
        """The sources that are not as they were, under any name."""
        present = self.of(task).sources.values()
        return [name for name, digest in self.sources.items() if digest not in present]
