"""Plays a champion in a window, at the pace of life."""

import math
import os
import sys
import time
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import count, islice
from typing import Any, Unpack

import numpy as np

from bitbeast.backends import Options, Setup
from bitbeast.formatting import figure
from bitbeast.physics.pybullet import pybullet, quiet
from bitbeast.physics.scene import Camera, Cut, Scene, Scenery
from bitbeast.runs.specimen import Source, Specimen
from bitbeast.views.drawing import Drawing
from bitbeast.views.framing import framing
from bitbeast_tools.errors import InputError
from bitbeast_tools.extras import extra
from bitbeast_tools.process import announce

_FRAME_SECONDS = 1 / 40
_STEERED_SECONDS = 600
"""Of an episode, unless their number is given, so that whoever steers is not cut short."""
_ARROWS = (
    (pybullet.B3G_UP_ARROW, pybullet.B3G_DOWN_ARROW),
    (pybullet.B3G_LEFT_ARROW, pybullet.B3G_RIGHT_ARROW),
)
"""For a speed and for a turn: the key that raises it, and the one that lowers it."""


class _Window(Camera):
    def begin(self, scenery: Scenery) -> None:
        self._scenery, self._due, self._drawn_at = scenery, time.monotonic(), 0.0

    def _is_to_draw(self) -> bool:
        """Waits for the next frame's time. A screen has no use for every frame."""
        self._due = max(self._due + self._scenery.interval, time.monotonic() - 0.2)
        time.sleep(max(0, self._due - time.monotonic()))
        if fresh := time.monotonic() >= self._drawn_at + _FRAME_SECONDS:
            self._drawn_at = time.monotonic()
        return fresh

    @abstractmethod
    def close(self) -> None: ...


class _PictureWindow(_Window):
    def __init__(self, title: str) -> None:
        self._pygame, self._title = extra("pygame", "gym"), title

    def picture(self, draw: Callable[[], np.ndarray]) -> None:
        if not self._is_to_draw():
            return
        pygame, image = self._pygame, self._pygame.surfarray.make_surface(draw().swapaxes(0, 1))
        try:
            pygame.display.init()
            if not (screen := pygame.display.get_surface()):
                screen = pygame.display.set_mode(image.get_size())
                pygame.display.set_caption(self._title)
        except pygame.error as error:
            raise InputError(f"pygame could not open a window: {error}") from None
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            raise Cut
        screen.blit(image, (0, 0))
        pygame.display.flip()

    def close(self) -> None:
        self._pygame.display.quit()


class _SceneWindow(_Window):
    def __init__(self, preview: Scene) -> None:
        self._view = framing(preview)
        self._ways: tuple[int, int] | None = None
        with quiet():
            self._client = pybullet.connect(
                pybullet.GUI,
                options=" ".join(f"--background_color_{c}=1" for c in ("red", "green", "blue")),
            )
        if self._client < 0:
            raise InputError("PyBullet could not open a window; `bitbeast report` needs none")
        self._set(pybullet.COV_ENABLE_GUI, 0)
        self._set(pybullet.COV_ENABLE_SHADOWS, 0)  # a drawing has its own
        self._set(pybullet.COV_ENABLE_KEYBOARD_SHORTCUTS, 0)
        view, beacon = self._view, preview.scenery.beacon
        # A beacon may appear on any side, and the angle is the user's to choose.
        away = 0 if beacon is None else math.dist(preview.poses[0, beacon, :3], view.focus[0])
        self._stand = max(view.distances[0], 1.3 * away), view.yaws[0], -view.pitch
        pybullet.resetDebugVisualizerCamera(*self._stand, view.focus[0], self._client)

    def _set(self, flag: int, value: int) -> None:
        pybullet.configureDebugVisualizer(flag, value, physicsClientId=self._client)

    def begin(self, scenery: Scenery) -> None:
        self._set(pybullet.COV_ENABLE_RENDERING, 0)
        pybullet.resetSimulation(physicsClientId=self._client)
        self._drawing = Drawing(self._client, scenery, self._view)
        self._set(pybullet.COV_ENABLE_RENDERING, 1)
        self._focus = self._view.focus[0].copy()
        super().begin(scenery)

    def frame(self, poses: Any, contacts: Sequence[Sequence[float]] = ()) -> None:
        if not pybullet.isConnected(self._client):
            raise Cut
        if not self._is_to_draw():
            return
        placed = np.array(poses, float).reshape(-1, 7)
        try:
            if self._scenery.follows:  # and keep the angle that the user has turned to
                body = placed[np.arange(len(placed)) != self._scenery.beacon]
                self._focus[:2] += (body[:, :2].mean(axis=0) - self._focus[:2]) / 10
                yaw, pitch, distance = pybullet.getDebugVisualizerCamera(self._client)[8:11]
                stand = (distance, yaw, pitch) if distance else self._stand
                pybullet.resetDebugVisualizerCamera(*stand, self._focus, self._client)
            self._drawing.arrange(placed, self._focus)
            self._read_keys()
        except pybullet.error:  # it was closed
            raise Cut from None

    def _read_keys(self) -> None:
        """The task gives its own orders until the first arrow is pressed."""
        events = pybullet.getKeyboardEvents(self._client)
        held = {key for key, state in events.items() if state & pybullet.KEY_IS_DOWN}
        speed, turn = ((more in held) - (less in held) for more, less in _ARROWS)
        if speed or turn or self._ways:
            self._ways = speed, turn

    def steering(self) -> tuple[int, int] | None:
        return self._ways

    def close(self) -> None:
        with quiet(), suppress(pybullet.error):
            pybullet.disconnect(self._client)


def watch(
    source: Source, *, episodes: int | None = None, seed: int = 0, **options: Unpack[Options]
) -> dict[str, list[float]]:
    """Show a champion in a window, from the episode that `seed` picks. Returns their `scores`.

    It shows so many `episodes`, or goes on until the window is closed. The arrow keys steer a
    robot that takes orders of speed and turning.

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
    preview = specimen.scene(seed, 5, most=2)
    if preview.scenery.steered:
        announce("Hold the arrow keys to steer: up and down for speed, left and right to turn.")
        specimen = specimen if episodes else specimen.changed({"seconds": _STEERED_SECONDS})
    with Setup.parse(options).open(specimen.task.model) as backend, quiet((1,)):
        backend.check(specimen.controller().network)
        title = specimen.task.experiment.task
        window = _PictureWindow(title) if preview.pictures else _SceneWindow(preview)
        with closing(window), suppress(Cut):
            for episode in islice(count(seed), episodes):
                scores.append(specimen.perform(episode, window, backend).score)
                announce(f"Episode {episode}: {figure(scores[-1])}")
    return {"scores": scores}
