"""The robot's measurements, and the structures of plant.c."""

import ctypes
import math
from ctypes import POINTER, c_double, c_int32, c_uint32

RADIUS, HEIGHT = 0.2, 0.2  # m
TRACK, AXLE, WHEEL = 0.32, 0.04, 0.03
"""Metres between the wheels, from the centre forward to their axle, and of their radius."""
SPEED = 0.4  # m/s, of a wheel's rim
WHISKER = 0.45  # m, from the centre to a tip
WHISKERS = {"front_left": 40, "front_right": -40, "back_left": 140, "back_right": -140}
"""Degrees anticlockwise from straight ahead."""
WALL, WALL_HEIGHT = 0.05, 0.4
"""Half of a wall's thickness, and its height."""
GOAL = 0.5  # m, from the lamp to the centre of a robot that has reached it
MAX_EYES = 8
WANDER, ENCLOSE, SEEK = range(3)

CONSTANTS = {
    name: globals()[name]
    for name in ("RADIUS", "TRACK", "AXLE", "SPEED", "WHISKER", "GOAL", "MAX_EYES")
} | {"WHISKER_ANGLES": str([math.radians(a) for a in WHISKERS.values()])[1:-1]}


class Room(ctypes.Structure):
    """An obstacle is all within a radius of a line: x, y, x, y, radius."""

    _fields_ = [
        ("obstacles", POINTER(c_double)),
        ("size", c_double * 2),
        ("start", c_double * 3),
        ("goal", c_double * 2),
        *((name, c_int32) for name in ("count", "has_goal")),
    ]


class Plant(ctypes.Structure):
    _fields_ = [
        *((name, POINTER(Room)) for name in ("rooms", "room")),
        ("path", POINTER(c_double)),
        ("pose", c_double * 3),
        *((name, c_double * 2) for name in ("wheels", "goal")),
        ("eyes", c_double * (2 * MAX_EYES)),
        ("touch", c_double * 6),
        *((name, c_double) for name in ("tick", "noise", "score", "nearest")),
        *((name, c_int32) for name in ("room_count", "eye_count", "task", "anywhere")),
        *((name, c_int32) for name in ("substeps", "longest", "ticks", "bumps")),
        ("generator", c_uint32),
    ]
