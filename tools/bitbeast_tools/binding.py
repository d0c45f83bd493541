"""Calls our C through cffi. Its types are read from the C itself, so none is written twice."""

import re
import runpy
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cffi
import numpy as np

from .cache import cached
from .compiler import c_library

_COMMENT = re.compile(r"/\*.*?\*/", re.S)
_DECLARED = re.compile(
    r"^#define \w+ \d+$|^(?:typedef|enum) [^{;]*(?:\{[^}]*\})?[^;]*;"
    r"|^(?!static)\w[^;{}=#]*\)(?=\s*\{)",
    re.M,
)
_MODULE = "declared.py"
_ARRAYS = {"i": "int32_t[]", "d": "double[]"}


@cache
def _parsed(declarations: str) -> Any:
    """cffi's out-of-line form is kept, since parsing C takes longer than a small run's episodes."""

    def build(folder: Path) -> None:
        from cffi.recompiler import make_py_source

        (ffi := cffi.FFI()).cdef(declarations, override=True)
        make_py_source(ffi, "declared", str(folder / _MODULE))  # `emit_python_code` prints

    folder = cached("cffi", {"declared.h": declarations}, build, recipe=cffi.__version__)
    return runpy.run_path(str(folder / _MODULE))["ffi"]


class Library:
    """`main` compiled with the `sources` that it includes, which are listed in that order.

    `c` has its enumerations, and every function that is not static.
    """

    def __init__(
        self, sources: Mapping[str, str], main: str, *, what: str, flags: Sequence[str] = ()
    ) -> None:
        found = _DECLARED.findall(_COMMENT.sub("", "\n".join(sources.values())))
        self.ffi = _parsed("\n".join(each + ";" * each.endswith(")") for each in found))
        self.c = self.ffi.dlopen(str(c_library(sources, main, what=what, flags=flags)))

    def new(self, struct: str, **fields: Any) -> Any:
        """A pointer to a new `struct`, which keeps alive whatever its fields point to.

        A NumPy array of int32 or float64 becomes a pointer to it, and a dict a nested struct.
        """
        given = self._pointing(fields)
        return self.ffi.gc(self.ffi.new(f"{struct} *", given), lambda _: given)

    def _pointing(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        given = dict(fields)
        for name, value in fields.items():
            if type(value) is np.ndarray:
                given[name] = self.ffi.from_buffer(_ARRAYS[value.dtype.char], value)
            elif type(value) is dict:
                given[name] = self._pointing(value)
        return given


def defines(constants: Mapping[str, object]) -> dict[str, str]:
    """The source `constants.h`."""
    return {"constants.h": "".join(f"#define {key} {value}\n" for key, value in constants.items())}
