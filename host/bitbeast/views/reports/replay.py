"""Episodes as data for a page: their scenes, their signals, and the networks that made them."""

import base64
import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from bitbeast.backends import Setup
from bitbeast.physics.scene import Cut, Hull, Mesh, Recorder, Scene, colour_of
from bitbeast.policies.controller import slot_seed
from bitbeast.runs.demonstration import Repetition
from bitbeast.runs.specimen import Specimen, replay_seed
from bitbeast.views.framing import framing
from bitbeast.views.reports.graph import graph, tints
from bitbeast.views.traces import Tap, record
from bitbeast_model.controller import Controller

_TICKS_A_FRAME, _TICKS_A_PICTURE, _SAMPLES_A_TICK = 2, 10, 80
"""What a replay may hold, for each of the ticks that it is allowed."""


def _rounded(values: Any, places: int) -> Any:
    return np.round(np.asarray(values, float), places).tolist()


def _embedded(picture: np.ndarray) -> str:
    Image.fromarray(picture).save(data := io.BytesIO(), "jpeg", quality=80, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def _signals(
    controller: Controller, sensed: list[np.ndarray], parts: Mapping[str, int], most: int
) -> list[dict[str, Any]]:
    """As percentages of each one's range. Neurons that cannot reach a motor are left out."""
    model = controller.network.model
    traced = record(controller, np.array(sensed), slot_seed(replay_seed(0)), Setup.parse({}))
    live, shown = controller.network.wiring.live, list(model.variables).index(model.motor)
    groups = {
        "sensor": (dict(enumerate(controller.inputs)), traced.inputs),
        "neuron": ({n: controller.neurons[n] for n in live}, traced.states[:, live, shown]),
        "motor": (dict(enumerate(controller.outputs)), traced.motors),
    }
    stride = -(-len(sensed) * sum(len(names) for names, _ in groups.values()) // most)
    colours = tints(controller, parts)
    return [
        {
            "title": f"{role.title()}s",
            "names": list(names.values()),
            "colours": [colours.get((role, number)) for number in names],
            "stride": stride,
            "rows": np.round(codes[::stride].T * 100 / model.signal.top).astype(int).tolist(),
        }
        for role, (names, codes) in groups.items()
        if names
    ]


class Replays:
    """Those of one page. They share their `meshes`, since most have the same body or ground."""

    def __init__(self) -> None:
        self.meshes: list[dict[str, Any]] = []
        self._numbers: dict[bytes, int] = {}

    def _mesh(self, shape: Hull | Mesh) -> int:
        if (key := shape.points.tobytes()) not in self._numbers:
            points, faces = shape.triangles()
            places = 3 - int(np.floor(np.log10(np.ptp(points, axis=0).clip(1e-3).min())))
            self._numbers[key] = len(self.meshes)
            self.meshes.append(
                {
                    "points": _rounded(points.ravel(), min(places, 5)),
                    "faces": faces.ravel().tolist(),
                }
            )
        return self._numbers[key]

    def _scene(self, scene: Scene, ticks: int) -> dict[str, Any]:
        scenery = scene.scenery
        if scene.pictures:
            pictures = list(map(_embedded, scene.pictures))
            return {"pictures": pictures, "stride": scene.stride, "interval": scenery.interval}
        view, stride = framing(scene, wide=False), -(-len(scene.poses) * _TICKS_A_FRAME // ticks)
        places, body = max(3, 3 - int(np.log10(view.reach))), set(scenery.names.values())
        # The page paints shadows at z = 0, which looks right only on ground that is nearly as low.
        low = {id(each) for each in scenery.terrain if each.points[:, 2].max() < view.reach / 20}
        shapes = [
            {
                "mesh": self._mesh(shape),
                "part": shape.part,
                "colour": shape.colour,
                "tint": colour_of(shape.part) if shape.part in body else shape.colour,
                "underfoot": id(shape) in low,
            }
            for shape in scenery.shapes
        ]
        stands = np.column_stack([view.focus, view.distances, view.yaws])
        return {
            "shapes": shapes,
            "hinges": [
                [part, *_rounded([*origin, *direction], places)]
                for part, origin, direction in scenery.hinges
            ],
            "stride": stride,
            "interval": scenery.interval,
            "poses": _rounded(scene.poses[::stride], places),
            "contacts": [_rounded(points, places) for points in scene.contacts[::stride]],
            "stands": _rounded(stands[::stride], places),
            "pitch": view.pitch,
            "reach": view.reach,
            "tile": view.tile,
            "beacon": scenery.beacon,
            "trail": scenery.trail,
        }

    def of(self, specimen: Specimen, ticks: int) -> dict[str, Any]:
        """At most so many `ticks` of the first episode."""
        controller, result = specimen.controller(), None
        recorder = Recorder(most=ticks // _TICKS_A_PICTURE)
        sensed = (tap := Tap(controller.network.model, ticks)).levels
        with suppress(Cut):
            result = specimen.perform(0, recorder, tap)
        scene = recorder.scene()
        parts, tracks = (scene.scenery.names, scene.scenery.tracks()) if scene else ({}, ())
        return {
            "tick": controller.network.model.tick,
            "ticks": len(sensed),
            "score": result.score if result and not result.fault else None,
            "fault": result and result.fault,
            "scene": scene and self._scene(scene, ticks),
            "tracks": [
                {
                    "name": name,
                    "unit": unit,
                    "ordered": _rounded(a[:-1], 4),
                    "done": _rounded(b[:-1], 4),
                }
                for name, unit, a, b in tracks
                if np.isfinite(b[:-1]).all()
            ],
            "signals": _signals(controller, sensed, parts, ticks * _SAMPLES_A_TICK)
            if sensed
            else [],
            "graph": graph(controller, parts),
        }

    def of_teacher(self, student: Specimen, kept: Mapping[str, Any]) -> dict[str, Any] | None:
        """From its demonstration, unless that no longer comes to the same, as on another engine."""
        ticks, score = max(1500, len(kept["commands"])), None
        with (recorder := Recorder(most=ticks // _TICKS_A_PICTURE)):
            score = student.perform(0, recorder, policy=Repetition(kept["commands"])).score
        if score != kept["score"] or not (scene := recorder.scene()):
            return None
        return {"scene": self._scene(scene, ticks), "score": score, "ticks": len(kept["commands"])}
