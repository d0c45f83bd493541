"""Draws the robot's paths over its arena, from above."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from bitbeast.physics.scene import COLOURS, Recorder, Scene
from bitbeast.runs.specimen import Specimen
from bitbeast.tasks.rover import Rover
from bitbeast.tasks.rover.body import RADIUS
from bitbeast.views.plots import new_figure, picture, picture_format
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra

MAX_PATHS = 24


def _draw(axes: Any, scene: Scene, score: float) -> None:
    patches = extra("matplotlib.patches", "plot")
    for shape in scene.scenery.shapes:
        if shape.part is None:
            outline = shape.points[ConvexHull(shape.points[:, :2]).vertices, :2]
            axes.add_patch(patches.Polygon(outline, color=shape.colour))
    path, every = scene.poses[:, 0, :2], max(1, round(1 / scene.scenery.interval))
    for at in path[::every]:
        axes.add_patch(patches.Circle(at, RADIUS, fill=False, color=COLOURS[1], lw=0.5, alpha=0.6))
    axes.plot(*path.T, color=COLOURS[1], label="path, with the robot each second")
    touches = np.array([point[:2] for frame in scene.contacts for point in frame]).reshape(-1, 2)
    axes.plot(*touches.T, ".", color=COLOURS[0], markersize=3, label="touch")
    axes.plot(*path[0], "o", color=COLOURS[3], label="start")
    axes.set(aspect="equal", title=f"score {score:.2f}", xlabel="m")
    axes.margins(0.01)


def paths(
    source: str | Path | Specimen, suffix: str = ".png", *, episodes: int = 4, seed: int = 0
) -> bytes:
    """The contents of a ".png", ".svg" or ".pdf" file, with a panel for each of `episodes`.

    Example:
        Path("paths.png").write_bytes(bitbeast.paths("runs/enclose", episodes=2))
    """
    image_format, specimen = picture_format(suffix), Specimen.of(source)
    if not isinstance(specimen.task, Rover):
        raise InputError(f"{specimen.task.name} has no arena; paths suits wander, enclose and seek")
    if not 1 <= episodes <= MAX_PATHS:
        raise InputError(f"episodes must be 1 to {MAX_PATHS}, not {episodes}")
    columns = min(episodes, 2)
    rows = -(-episodes // columns)
    figure = new_figure(4.6 * columns, 3.7 * rows + 0.3)
    for index in range(episodes):
        result = specimen.perform(seed + index, recorder := Recorder())
        scene = recorder.scene()
        assert scene
        _draw(panel := figure.add_subplot(rows, columns, index + 1), scene, result.score)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return picture(figure, image_format)
