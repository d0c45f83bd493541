"""Plays a champion in PyBullet's own window, at the pace of life."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any, Unpack

import numpy as np

from bitbeast.backends import Options, Setup
from bitbeast.formatting import figure
from bitbeast.physics.pybullet import pybullet, quiet
from bitbeast.physics.scene import Camera, Cut, Scene, Scenery
from bitbeast.runs.specimen import Source, Specimen
from bitbeast.views.drawing import Drawing
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import announce

_FRAME_SECONDS = 1 / 40


class _Window(Camera):
    def __init__(self, preview: Scene) -> None:
        focus, self._reach = preview.framing()
        self._first = focus[0]
        with quiet():
            self.client = pybullet.connect(
                pybullet.GUI,
                options=" ".join(f"--background_color_{c}=1" for c in ("red", "green", "blue")),
            )
        if self.client < 0:
            raise InputError("PyBullet could not open a window; `bitbeast report` needs none")
        self._set(pybullet.COV_ENABLE_GUI, 0)
        self._view: Any = None

    def _set(self, flag: int, value: int) -> None:
        pybullet.configureDebugVisualizer(flag, value, physicsClientId=self.client)

    def begin(self, scenery: Scenery) -> None:
        self._set(pybullet.COV_ENABLE_RENDERING, 0)
        pybullet.resetSimulation(physicsClientId=self.client)
        self._scenery, self._drawing = scenery, Drawing(self.client, scenery, self._reach)
        self._set(pybullet.COV_ENABLE_RENDERING, 1)
        self._focus, self._due, self._drawn_at = self._first.copy(), time.monotonic(), 0.0
        if self._view is None:
            self._view = self._drawing.view
            pybullet.resetDebugVisualizerCamera(*self._view, self._focus, self.client)

    def frame(self, poses: Any, contacts: Sequence[Sequence[float]] = ()) -> None:
        if not pybullet.isConnected(self.client):
            raise Cut
        self._due = max(self._due + self._scenery.interval, time.monotonic() - 0.2)
        time.sleep(max(0, self._due - time.monotonic()))
        if time.monotonic() < self._drawn_at + _FRAME_SECONDS:
            return
        self._drawn_at, placed = time.monotonic(), np.array(poses, float).reshape(-1, 7)
        try:
            if self._scenery.follows:  # and keep the angle that the user has turned to
                self._focus[:2] += (placed[:, :2].mean(axis=0) - self._focus[:2]) / 10
                yaw, pitch, distance = pybullet.getDebugVisualizerCamera(self.client)[8:11]
                view = (distance, yaw, pitch) if distance else self._view
                pybullet.resetDebugVisualizerCamera(*view, self._focus, self.client)
            self._drawing.arrange(placed, self._focus)
        except pybullet.error:  # it was closed
            raise Cut from None


def watch(
    source: Source, *, episodes: int | None = None, seed: int = 0, **options: Unpack[Options]
) -> dict[str, list[float]]:
    """Show a champion in a window, from the episode that `seed` picks. Returns their `scores`.

    It shows so many `episodes`, or goes on until the window is closed.

    Example:
        bitbeast.watch("runs/pole", episodes=1)
    """
    specimen, scores = Specimen.of(source), list[float]()
    if episodes is not None and episodes < 1:
        raise InputError(f"episodes must be 1 or more, not {episodes}")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):  # PyBullet would end the process
        raise InputError(
            "there is no display for a window; `bitbeast report` and `render` need none"
        )
    preview = specimen.scene(seed, 5)
    with Setup.parse(options).open(specimen.task.model) as backend, quiet((1,)):
        backend.check(specimen.controller().network)
        window = _Window(preview)
        try:
            with suppress(Cut):
                for episode in islice(count(seed), episodes):
                    scores.append(specimen.perform(episode, window, backend).score)
                    announce(f"Episode {episode}: {figure(scores[-1])}")
        finally:
            with quiet(), suppress(pybullet.error):
                pybullet.disconnect(window.client)
    return {"scores": scores}
