"""Chooses a controller's form."""

from bitbeast_model.unrolled import Unrolled
from bitbeast_tools.errors import InputError, unknown

from .estimate import luts
from .folded import Folded
from .gathering import MANY_LINKS, Gathering
from .parallel import Parallel
from .shell import Shell

GOALS = ("area", "speed")
_CLOCK_HZ, _SHARE = 12e6, 0.25
"""By default a tick may take `_SHARE` of its period at a clock of `_CLOCK_HZ`."""
FOLDINGS = ((16, 15), (16, 0), (4, 0))
"""Each is a `beat` and a `stride` for `Folded`, from the smallest design to the quickest."""
BRIEF = 4, 3
"""Short beats take a smaller counter, and suit small weights."""
_LAST_RESORT = 3
"""A tick may take so many times as long, rather than give every neuron its own logic."""
_FEW_LINKS = 12
"""With so few, logic for each may be smaller than the sequence that would share it."""


def _packing(unrolled: Unrolled) -> list[tuple[int, int]]:
    """For many links of large weights: a beat so long that each takes one entry of block RAM."""
    if len(unrolled.controller.network.wiring.sources) <= MANY_LINKS:
        return []
    plan = Gathering(unrolled.golden(), list(unrolled.updates), unrolled.updates, 0)
    beat = 1 << max((link.weight for own in plan.links for link in own), default=0).bit_length()
    return [(beat, beat - 1)] * (beat > FOLDINGS[0][0])


def design(
    unrolled: Unrolled, goal: str = "area", clocks: float | None = None, watched: bool = False
) -> Shell:
    """For `area`, the smallest whose tick takes no more than `clocks`. See `Machine.finish`."""
    if goal.lower() not in GOALS:
        raise InputError(unknown("thing to optimise", goal, GOALS))
    network, found = unrolled.controller.network, list[Shell]()
    clocks = clocks or network.model.tick * _CLOCK_HZ * _SHARE
    for folding in (*_packing(unrolled), *FOLDINGS) if goal.lower() == "area" else ():
        most = clocks * (_LAST_RESORT if folding == FOLDINGS[-1] else 1)
        if (folded := Folded(unrolled, *folding, watched)).cycles <= most:
            found.append(folded)
            break
    small = len(network.wiring.sources) <= _FEW_LINKS and len(unrolled.updates) <= 4
    if found and small and (brief := Folded(unrolled, *BRIEF, watched)).cycles <= clocks:
        found.append(brief)
    if small or not found:
        found.append(Parallel(unrolled))
    for each in found:
        each.finish(watched)
    return min(found, key=luts) if len(found) > 1 else found[0]
