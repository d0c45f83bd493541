"""The pole's constants, and the `plant` of plant.c."""

import ctypes
import math
from ctypes import c_double, c_int32, c_uint32

CART_MASS, POLE_MASS = 10.0, 0.5  # kg
HALF_LENGTH, RAIL = 2.5, 5.0  # m; the stops are at plus and minus RAIL
FORCE = 1000.0  # N
GRAVITY = 9.8
FARTHEST_TARGET = 3.0  # m
RANGES = (RAIL, 25.0, math.pi / 4, 5.0)
"""Of the sensors of the state."""


class Plant(ctypes.Structure):
    _fields_ = [
        *((name, c_double * 4) for name in ("state", "gains", "ranges")),
        ("push", c_double * 2),
        *((name, c_double) for name in ("tick", "chance", "target", "score")),
        *((name, c_int32) for name in ("substeps", "kicks", "aims", "roams", "longest", "ticks")),
        ("generator", c_uint32),
    ]
