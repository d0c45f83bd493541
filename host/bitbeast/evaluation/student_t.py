"""Student's t. SciPy has it too, but takes longer to import than a small run takes to score."""

import math
from functools import cache


@cache
def t_quantile(degrees: int, probability: float) -> float:
    """For a `probability` of a half or more.

    With t = sqrt(degrees) tan(angle), the angle's density is a power of its cosine. That is
    integrated by parts, and inverted by Newton's method, which approaches from below.
    """
    angle, powers = 0.0, range(2 - degrees % 2, degrees, 2)
    while True:
        sine, cosine = math.sin(angle), math.cos(angle)
        # The chance of lying within ±angle, and its slope, for 1 or 2 degrees and then 2 more.
        within, slope = (angle * 2 / math.pi, 2 / math.pi) if degrees % 2 else (sine, cosine)
        for power in powers:
            within += slope * sine * cosine / power
            slope *= cosine * cosine * (power + 1) / power
        if (step := (2 * probability - 1 - within) / slope) < 1e-15:
            return math.sqrt(degrees) * math.tan(angle)
        angle += step
