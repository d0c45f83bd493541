"""What every matplotlib picture shares."""

import io
from typing import Any

from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra


def picture_format(suffix: str) -> str:
    if suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"a picture's name ends in .png, .svg or .pdf, not {suffix!r}")
    return suffix.lower()[1:]


def new_figure(width: float, height: float) -> Any:
    """In inches. It needs no display."""
    return extra("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def picture(figure: Any, image_format: str = "png", dpi: int = 110) -> bytes:
    figure.savefig(data := io.BytesIO(), format=image_format, dpi=dpi)
    return data.getvalue()
