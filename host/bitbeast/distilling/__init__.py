"""Makes a tiny integer controller of a trained policy. See docs/tutorials/policy.md."""

from pathlib import Path
from typing import Any

from pydantic import Field
from threadpoolctl import threadpool_limits

from bitbeast.backends import Setup
from bitbeast.catalog import TaskSource, experiment_keys, find_task, read_settings
from bitbeast.distilling.school import SHAPES, STUDENT, Attempt, School, mean_score, student_task
from bitbeast.distilling.teachers import Function
from bitbeast.experiment import Experiment
from bitbeast.runs import store
from bitbeast.runs.commands import begin
from bitbeast.runs.demonstration import demonstrate
from bitbeast.runs.evolution import Progress, unwatched
from bitbeast.runs.history import Summary
from bitbeast.runs.specimen import Source
from bitbeast.runs.vetting import vet
from bitbeast_model.documents import Bits, Document, lower_keys
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import need
from bitbeast_tools.process import announce


class _Size(Document):
    """What a user has fixed of it."""

    bits: Bits | None = None
    neurons: int | None = Field(None, ge=0)
    layers: int | None = Field(None, ge=0)

    def shapes(self) -> list[tuple[int, int]]:
        if 0 in (self.neurons, self.layers):
            return SHAPES[:1]
        if self.neurons:
            return [(self.layers or 1, self.neurons)]
        if self.layers:
            return list(dict.fromkeys((self.layers, neurons) for _, neurons in SHAPES[1:]))
        return SHAPES


def _choose(school: School, size: _Size) -> Attempt:
    """The first shape that is good enough at 4 bits, and narrower if it can be. Or else wider."""
    attempts, shapes, keep = {}, size.shapes(), school.enough
    for shape in shapes:
        attempts[shape] = school.attempt(shape, size.bits or 4, largest=shape == shapes[-1])
        if attempts[shape].kept >= keep:
            break
    best = attempts[shape := max(attempts, key=lambda each: attempts[each].kept)]
    for width in () if size.bits else (3, 2) if best.kept >= keep else (6, 8):
        other = school.attempt(shape, width)
        if width < 4 and other.kept < keep:
            break
        best = other if width < 4 or other.kept > best.kept else best
        if width > 4 and best.kept >= keep:
            break
    return best


def _task_keys(task: TaskSource) -> dict[str, Any]:
    """A file's network and search are those of another controller."""
    settings = read_settings(task)
    of_search = experiment_keys(settings)[0].model_fields.keys()
    theirs = {*of_search - find_task(settings["task"]).Settings.model_fields.keys(), *STUDENT}
    if left := sorted(settings.keys() & (theirs | {*Experiment.NETWORK} - {"tick"})):
        announce(f"A student has its own network and search, so it leaves out {', '.join(left)}")
    return {key: value for key, value in settings.items() if key not in left}


def distil(
    teacher: Source | Function,
    task: TaskSource,
    out: str | Path,
    *,
    keep: float = 0.95,
    progress: Progress = unwatched,
    **keys: Any,
) -> Summary:
    """Fit a small integer network to a teacher, and evolve it on. Returns what `show` would.

    Args:
        teacher: An ONNX file, FILE.py:NAME, a function of the readings, or a run or a controller.
        task: As `evolve` takes it.
        keep: The share of the teacher's gain over the baseline `none` that is enough.
        keys: Experiment keys and options. `bits`, `neurons` and `layers` fix the student's size.

    Example:
        bitbeast.distil("runs/pole", "pole", "runs/student", engine="analytic", neurons=0, bits=4)
    """
    need("autograd", "distil")
    if not 0 < keep <= 1:
        raise InputError(f"keep is a share of the teacher's gain, above 0 and up to 1, not {keep}")
    keys = lower_keys(keys)
    for key in keys.keys() & {*STUDENT, "topology"}:
        raise InputError(
            f"distil sets {key} itself; a student's size is its bits, neurons and layers"
        )
    size = _Size.parse({key: keys.pop(key) for key in keys.keys() & _Size.model_fields.keys()})
    (given, setup), folder = Setup.split(_task_keys(task) | keys), Path(out)
    if setup.serial and size.bits is None:
        raise InputError("a board holds neurons of one width; give that as --bits")
    # Fitting can take minutes, so whatever would refuse the run is asked first.
    largest = student_task(given, size.shapes()[-1], 4 if size.bits is None else size.bits)
    vet(largest)
    store.check_vacant(folder)
    with setup.open(largest.model) as backend:
        backend.check(largest.encoding.largest())
    with threadpool_limits(1):  # so that it repeats
        school = School(teacher, given, keep)
        store.make_folder(folder)
        best = _choose(school, size)
    best.facts["chosen"], experiment = True, best.task.experiment
    taught = mean_score(best.task, school.teacher, "test", experiment.test_episodes)
    asked = experiment.model_dump(include={*given} - {"files"}) | size.model_dump(exclude_none=True)
    named = str(teacher) if isinstance(teacher, str | Path) else "TEACHER"
    findings: dict[str, Any] = {"teacher": taught, "keep": keep}
    findings |= {"distilled": {"teacher": named, "keys": asked}}
    findings |= {"tried": school.tried, "warnings": vet(best.task)}
    findings |= {"demonstration": demonstrate(best.task, school.teacher)}
    ancestors = [best.task.encoding.to_json(best.genome)]
    return begin(best.task, folder, setup, ancestors, findings, progress)
