"""Films an episode with PyBullet's software renderer, or from its task's own pictures."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bitbeast.physics.pybullet import connect, pybullet
from bitbeast.physics.scene import Scene, Track
from bitbeast.runs.specimen import Specimen
from bitbeast.views.drawing import Drawing
from bitbeast.views.framing import FIELD_OF_VIEW, framing
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra, need
from bitbeast_tools.process import tracked

_FRAME_SECONDS, _LONGEST = 0.1, 600


def _captioned(pixels: np.ndarray, tracks: Sequence[Track], frame: int) -> np.ndarray:
    from PIL import Image, ImageDraw

    lines = (
        f"{name}: ordered {ordered[frame]:+z.2f}, did {done[frame]:+z.2f} {unit}"
        for name, unit, ordered, done in tracks
    )
    size = (image := Image.fromarray(pixels)).width / 36
    style: Any = {"font_size": size, "stroke_width": 1, "stroke_fill": "white"}
    ImageDraw.Draw(image).text((size / 2, size / 3), "\n".join(lines), "#1d2329", **style)
    return np.asarray(image)


def _frames(scene: Scene, stride: int, width: int) -> Iterator[np.ndarray]:
    view, tracks = framing(scene), scene.scenery.tracks()
    height, client = width * 9 // 32 * 2, connect()
    try:
        drawing = Drawing(client, scene.scenery, view)
        depths = view.reach / 4, drawing.horizon
        lens = pybullet.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, *depths)
        for frame in tracked(range(0, len(scene.poses), stride), "Rendering"):
            drawing.arrange(scene.poses[frame], focus := view.focus[frame])
            stand = view.distances[frame], view.yaws[frame], -view.pitch
            pixels = pybullet.getCameraImage(
                width,
                height,
                pybullet.computeViewMatrixFromYawPitchRoll(focus, *stand, 0, 2),
                lens,
                lightDirection=(-0.3, -0.5, 1),
                renderer=pybullet.ER_TINY_RENDERER,
                flags=pybullet.ER_NO_SEGMENTATION_MASK,
                physicsClientId=client,
            )[2]
            pixels = np.asarray(pixels, np.uint8).reshape(height, width, 4)[..., :3]
            yield _captioned(pixels, tracks, frame) if tracks else pixels
    finally:
        pybullet.disconnect(client)


def render(
    source: str | Path | Specimen,
    suffix: str = ".gif",
    *,
    seconds: float = 10,
    width: int = 480,
    seed: int = 0,
) -> bytes:
    """The contents of a ".gif" or ".mp4" file that shows a champion's episode.

    Args:
        seconds, width: The most of the episode to show, and the film's pixels.
        seed: Picks the episode.

    Example:
        Path("pole.gif").write_bytes(bitbeast.render("runs/pole", seconds=0.2, width=64))
    """
    if suffix.lower() not in (".gif", ".mp4"):
        raise InputError(f"a film's name ends in .gif or .mp4, not {suffix!r}")
    if not (0 < seconds <= _LONGEST and 64 <= width <= 1920):
        raise InputError(f"seconds must be above 0 and up to {_LONGEST}, and width 64 to 1920")
    imageio = extra("imageio.v2", "video")
    need("imageio_ffmpeg", "video")
    width -= width % 2
    scene = Specimen.of(source).scene(seed, seconds, width=width, apart=_FRAME_SECONDS)
    stride = max(1, round(_FRAME_SECONDS / scene.scenery.interval))
    frames = list(scene.pictures or _frames(scene, stride, width))
    interval = stride * scene.scenery.interval
    if suffix.lower() == ".gif":
        imageio.mimwrite(data := io.BytesIO(), frames, "gif", duration=1000 * interval, loop=0)
        return data.getvalue()
    with tempfile.TemporaryDirectory() as folder:
        film = Path(folder) / "film.mp4"
        imageio.mimwrite(film, frames, fps=1 / interval, macro_block_size=2)
        return film.read_bytes()
