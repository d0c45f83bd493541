"""Films an episode with PyBullet's software renderer."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bitbeast.physics.pybullet import connect, pybullet
from bitbeast.physics.scene import Scene
from bitbeast.runs.specimen import Specimen
from bitbeast.views.drawing import Drawing
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra, need
from bitbeast_tools.process import tracked

_FRAME_SECONDS, _LONGEST = 0.1, 600


def _frames(scene: Scene, stride: int, width: int) -> Iterator[np.ndarray]:
    """The camera follows the middle of the parts, smoothly."""
    focus, reach = scene.framing()
    height, client = width * 9 // 32 * 2, connect()
    try:
        drawing = Drawing(client, scene.scenery, reach)
        lens = pybullet.computeProjectionMatrixFOV(40, width / height, reach / 4, 10 * reach)
        for frame in tracked(range(0, len(scene.poses), stride), "Rendering"):
            drawing.arrange(scene.poses[frame], focus[frame])
            view = pybullet.computeViewMatrixFromYawPitchRoll(focus[frame], *drawing.view, 0, 2)
            pixels = pybullet.getCameraImage(
                width,
                height,
                view,
                lens,
                lightDirection=(-0.3, -0.5, 1),
                renderer=pybullet.ER_TINY_RENDERER,
                flags=pybullet.ER_NO_SEGMENTATION_MASK,
                physicsClientId=client,
            )[2]
            yield np.asarray(pixels, np.uint8).reshape(height, width, 4)[..., :3]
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
    scene = Specimen.of(source).scene(seed, seconds)
    stride = max(1, round(_FRAME_SECONDS / scene.scenery.interval))
    frames, interval = list(_frames(scene, stride, width // 2 * 2)), stride * scene.scenery.interval
    if suffix.lower() == ".gif":
        imageio.mimwrite(data := io.BytesIO(), frames, "gif", duration=1000 * interval, loop=0)
        return data.getvalue()
    with tempfile.TemporaryDirectory() as folder:
        film = Path(folder) / "film.mp4"
        imageio.mimwrite(film, frames, fps=1 / interval, macro_block_size=2)
        return film.read_bytes()
