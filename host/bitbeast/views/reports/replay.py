"""One episode as data for a page: its scene, its signals, and the network that made them."""

from contextlib import suppress
from html import escape
from typing import Any

import numpy as np

from bitbeast.backends import Setup
from bitbeast.physics.scene import Cut, Recorder, Scene, tile_size
from bitbeast.policies.controller import slot_seed
from bitbeast.runs.specimen import Specimen, replay_seed
from bitbeast.views.reports.graph import graph
from bitbeast.views.traces import Tap, record
from bitbeast_model.controller import Controller

_MOST_TICKS, _MOST_FRAMES, _MOST_ROWS, _MOST_SAMPLES = 1500, 600, 160, 120_000


def _rounded(values: Any, places: int) -> Any:
    return np.round(np.asarray(values, float), places).tolist()


def _scene(scene: Scene) -> dict[str, Any]:
    (focus, reach), stride = scene.framing(), -(-len(scene.poses) // _MOST_FRAMES)
    places, meshes = max(1, 3 - int(np.log10(reach))), []
    for shape in scene.scenery.shapes:
        points, faces = shape.triangles()
        meshes.append(
            {
                "points": _rounded(points, places + 1),
                "faces": faces.tolist(),
                "colour": shape.colour,
                "part": shape.part,
            }
        )
    return {
        "shapes": meshes,
        "hinges": [
            [part, *_rounded([*origin, *direction], places)]
            for part, origin, direction in scene.scenery.hinges
        ],
        "stride": stride,
        "poses": _rounded(scene.poses[::stride], max(3, places)),
        "contacts": [_rounded(points, places) for points in scene.contacts[::stride]],
        "focus": _rounded(focus[::stride], places + 1),
        "reach": reach,
        "tile": tile_size(reach),
        "follows": scene.scenery.follows,
    }


def _signals(controller: Controller, sensed: list[np.ndarray]) -> list[dict[str, Any]]:
    """As percentages of each one's range. Neurons that cannot reach a motor are left out."""
    model = controller.network.model
    traced = record(controller, np.array(sensed), slot_seed(replay_seed(0)), Setup.parse({}))
    live, shown = controller.network.wiring.live, list(model.variables).index(model.motor)
    groups = {
        "Sensors": (controller.inputs, traced.inputs),
        "Neurons": ([controller.neurons[n] for n in live], traced.states[:, live, shown]),
        "Motors": (controller.outputs, traced.motors),
    }
    stride = -(
        -len(sensed)
        * sum(min(len(names), _MOST_ROWS) for names, _ in groups.values())
        // _MOST_SAMPLES
    )
    return [
        {
            "title": title + f" (the first {_MOST_ROWS})" * (len(names) > _MOST_ROWS),
            "names": [escape(name[:28], quote=False) for name in names[:_MOST_ROWS]],
            "stride": stride,
            "rows": np.round(codes[::stride, :_MOST_ROWS].T * 100 / model.signal.top)
            .astype(int)
            .tolist(),
        }
        for title, (names, codes) in groups.items()
        if names
    ]


def replay(specimen: Specimen) -> dict[str, Any]:
    controller, recorder, result = specimen.controller(), Recorder(), None
    sensed = (tap := Tap(controller.network.model, _MOST_TICKS)).levels
    with suppress(Cut):
        result = specimen.perform(0, recorder, tap)
    scene = recorder.scene()
    return {
        "tick": controller.network.model.tick,
        "ticks": len(sensed),
        "score": result.score if result and not result.fault else None,
        "fault": result and result.fault,
        "scene": scene and _scene(scene),
        "signals": _signals(controller, sensed) if sensed else [],
        "graph": graph(controller),
    }
