"""Numbers as people read them."""

from typing import Any


def figure(value: Any) -> str:
    """A float has two decimals, or else three significant digits. None is left blank."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"
