"""A trained policy from elsewhere, as one of ours. Nothing is unpickled."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.policies.base import Policy
from bitbeast.runs.specimen import Source, controller_of
from bitbeast.tasks.control import ControlTask
from bitbeast_model import Motor
from bitbeast_tools import plugins
from bitbeast_tools.errors import InputError, unknown
from bitbeast_tools.extras import extra

Function = Callable[[np.ndarray], Any]
_PICKLES = (".zip", ".pt", ".pth", ".pkl", ".pickle", ".ckpt")


@dataclass(eq=False)
class _Foreign(Policy):
    """It is given the sensors' values in a row. A choice may be answered with a score for each."""

    function: Function
    places: Sequence[int]
    motors: Sequence[Motor]

    def predict(self, observation: Any) -> list[float]:
        row = np.take(observation, self.places)
        try:
            answer = self.function(row)
            values = np.ravel(answer[0] if _is_with_state(answer) else answer).astype(float)
        except InputError:
            raise
        except Exception as error:
            problem = f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
            raise InputError(
                f"the teacher fails on the task's {len(row)} readings: {problem}"
            ) from None
        if not np.isfinite(values).all():
            raise InputError(f"the teacher returned {values!s:.80} for the readings {row!s:.120}")
        first = self.motors[0]
        if (
            len(self.motors) == 1
            and first.kind == "choice"
            and len(values) == first.high - first.low + 1
        ):
            return [first.low + int(values.argmax())]
        if len(values) != len(self.motors):
            raise InputError(
                f"the teacher returns {len(values)} numbers, and the task has {len(self.motors)} "
                f"motors: {', '.join(motor.name for motor in self.motors):.200}"
            )
        return [
            min(max(round(v) if m.kind in ("choice", "integer") else v, m.low), m.high)
            for v, m in zip(values.tolist(), self.motors, strict=True)
        ]


def _is_with_state(answer: Any) -> bool:
    """As stable-baselines3's `predict` gives it."""
    return isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None


def _named(file: str, name: str) -> Function:
    module, _ = plugins.run_file(file, "bitbeast_teacher", "teacher")
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{file}: {unknown('function', name, plugins.own(module))}")
    return function


def _session(file: Path) -> Function:
    runtime = extra("onnxruntime", "distil")
    (options := runtime.SessionOptions()).intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = runtime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # it has a class for each status
        raise InputError(
            f"the teacher {file} is no ONNX model that can run: {error!s:.200}"
        ) from None
    if len(inputs := session.get_inputs()) != 1:
        raise InputError(
            f"the teacher has the inputs {[each.name for each in inputs]}, and needs one"
        )
    name, shape = inputs[0].name, inputs[0].shape
    names = [o.name for o in session.get_outputs()]
    kind = np.float64 if "double" in inputs[0].type else np.float32
    wanted, batch = [next((n for n in names if "action" in n), names[0])], (1,) * (len(shape) - 1)

    def act(row: np.ndarray) -> Any:
        if shape and isinstance(shape[-1], int) and shape[-1] != len(row):
            raise InputError(
                f"the teacher takes {shape[-1]} numbers, and the task has {len(row)} sensors"
            )
        return session.run(wanted, {name: row.astype(kind).reshape(*batch, -1)})[0]

    return act


def teacher_for(source: Source | Function, task: ControlTask) -> Policy:
    """From an ONNX file, FILE.py:NAME, a function, or a run or a controller of ours."""
    text = str(source).strip()
    ends = task.sources, task.motors
    if callable(source):
        return _Foreign(source, *ends)
    if found := re.fullmatch(r"(.*\.py):(\w+)", text, re.I):
        return _Foreign(_named(found[1], found[2]), *ends)
    if text.lower().endswith(".py"):
        raise InputError(f"name the teacher's function too, as in {text}:act")
    if text.lower().endswith(_PICKLES):
        raise InputError(
            f"{text} is a pickle, which could run anything; export it to ONNX, "
            "or load it yourself in a function and give FILE.py:NAME"
        )
    if text.lower().endswith(".onnx"):
        return _Foreign(_session(Path(text)), *ends)
    return task.connect(controller_of(source))
