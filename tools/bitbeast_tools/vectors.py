"""The vector instructions that this processor has, and how to compile for them."""

import os
from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__

from .errors import InputError, unknown

_VECTORISING = "-O3", "-fno-math-errno", "-mllvm", "-inline-threshold=10000"


class InstructionSet(NamedTuple):
    width: int
    """Integers of 32 bits in one of its vectors."""
    features: tuple[str, ...] = ()
    """As NumPy names them."""
    target: tuple[str, ...] = ()

    @property
    def flags(self) -> tuple[str, ...]:
        """A build is cached under these, so machines that share a cache each find their own."""
        return (*_VECTORISING, *self.target)


_AVX2 = "AVX2", "FMA3", "F16C"
_SETS = {
    "scalar": InstructionSet(1),
    "baseline": InstructionSet(4),
    "avx2": InstructionSet(8, _AVX2, ("-mcpu=x86_64_v3",)),
    "avx512": InstructionSet(
        16, (*_AVX2, "AVX512_SKX"), ("-mcpu=x86_64_v4", "-mprefer-vector-width=512")
    ),
}


def instruction_sets() -> dict[str, InstructionSet]:
    """The sets that this processor has, from the narrowest."""
    return {k: each for k, each in _SETS.items() if all(map(__cpu_features__.get, each.features))}


def instruction_set() -> InstructionSet:
    """The widest, or the one that BITBEAST_VECTORS names. No result depends on it."""
    offered = instruction_sets()
    name = os.environ.get("BITBEAST_VECTORS", "").strip().lower() or list(offered)[-1]
    if name not in offered:
        problem = unknown("instruction set of this processor", name, offered)
        raise InputError(f"BITBEAST_VECTORS: {problem}")
    return offered[name]
