"""A nervous system as a plotly figure, with a box for each part of the body."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from bitbeast_model.controller import Controller
from bitbeast_model.delayed import Delayed
from bitbeast_model.mixture import recoding
from bitbeast_model.network import Network

_MOST_LINKS = 1500
_LINKS = {
    "excitation": {"color": "#2b9d5b"},
    "inhibition": {"color": "#d8432e", "dash": "dot"},
    "veto": {"color": "#7a3fc0", "dash": "dash"},
    "table address": {"color": "#667788"},
    "to a motor": {"color": "#222222"},
}
_NODES = {
    "sensor": {"symbol": "square", "color": "#fabf33"},
    "neuron": {"symbol": "circle", "color": "#3380d9"},
    "motor": {"symbol": "diamond", "color": "#222222"},
}
_BOX = (5.0, 3.4)
Node = tuple[str, int]


def _effects(network: Network) -> list[tuple[str, float]]:
    """What each link does, and how strongly, from 0 to 1. Of one that is ignored, nothing."""
    whole, found = network.model, []
    for kind, code, target in zip(
        network.kinds.tolist(), network.weights.tolist(), network.wiring.targets, strict=True
    ):
        model, weight = whole.members[whole.type_of(network.parameters[target])], 1.0
        name = list(whole.links)[kind].removeprefix(f"{model.name}_")
        if model.weight:
            own = recoding(whole.weight_field, model.weight_field)(code)
            weight = model.weight_field.value(own) / model.weight.high
        if not model.links:
            found.append(("", 0.0))
        elif model.has_table or name == "veto":
            found.append(("veto" if name == "veto" else "table address", 1.0))
        else:
            found.append(
                ("inhibition" if weight < 0 or name == "inhibiting" else "excitation", abs(weight))
            )
    return found


def _notes(network: Network, neuron: int) -> str:
    """A second line for its label, with its type and its delay where those evolve."""
    model, codes = network.model, network.parameters[neuron]
    notes = [model.members[model.type_of(codes)].name] * (len(model.members) > 1)
    if isinstance(model, Delayed):
        notes.append(f"delay {codes[list(model.parameters).index('delay')]:.0f}")
    return "<br>" * bool(notes) + ", ".join(notes)


def _column(count: int, x: float) -> list[tuple[float, float]]:
    return [(x, 1.2 - 2.4 * (at + 0.5) / count) for at in range(count)]


def _inside(network: Network, neurons: Sequence[int]) -> list[tuple[float, float]]:
    """In columns if no link runs backward, and otherwise round a circle."""
    depths: dict[int, int] = {}
    for neuron in neurons:
        earlier = [source for source in network.wiring.feeds[neuron] if source in neurons]
        if not all(source in depths for source in earlier):
            turns = (math.pi * (0.5 + 2 * (at + 0.5) / len(neurons)) for at in range(len(neurons)))
            return [(0.95 * math.cos(turn), 1.05 * math.sin(turn)) for turn in turns]
        depths[neuron] = 1 + max((depths[source] for source in earlier), default=-1)
    order, deepest = list(depths.values()), max(depths.values(), default=0)
    columns = {
        d: iter(_column(order.count(d), 1.8 * (d + 0.5) / (deepest + 1) - 0.9)) for d in order
    }
    return [next(columns[depth]) for depth in order]


def _layout(
    network: Network, names: dict[Node, str]
) -> tuple[dict[Node, np.ndarray], dict[str, np.ndarray]]:
    """Where each node is, and the middle of each part's box."""
    parts: dict[str, list[Node]] = {}
    for node, name in names.items():
        parts.setdefault((re.match(r"part\d+(?=_)", name) or [""])[0], []).append(node)
    across, places, middles = math.ceil(len(parts) ** 0.5 * 0.9), dict[Node, np.ndarray](), {}
    for at, part in enumerate(sorted(parts, key=lambda name: (len(name), name))):
        middles[part] = middle = np.array([at % across, -(at // across)]) * _BOX
        for role, x in (("sensor", -1.6), ("neuron", 0), ("motor", 1.6)):
            own = [number for its, number in parts[part] if its == role]
            spots = _inside(network, own) if role == "neuron" else _column(len(own), x)
            places |= {
                (role, number): middle + spot for number, spot in zip(own, spots, strict=True)
            }
    return places, middles


def _arrows(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], line: dict[str, Any], **more: Any
) -> dict[str, Any]:
    """Each bends to its left, so that opposite links part. One to its own source is a loop."""
    points: list[Any] = []
    for start, end in pairs:
        (dx, dy), middle = end - start, (start + end) / 2
        bends = (
            [middle + (-dy / 12, dx / 12)]
            if dx or dy
            else [start + (-0.1, 0.25), start + (0.1, 0.25)]
        )
        points += [*np.round([start, *bends, end], 2).tolist(), [None, None]]
    heads = [
        8 * (point[0] is not None and after[0] is None)
        for point, after in zip(points, [*points[1:], points[0]], strict=True)
    ]
    marker = {
        "symbol": "arrow",
        "angleref": "previous",
        "standoff": 6,
        "size": heads,
        "line": {"width": 0},
        "color": line["color"],
    }
    x, y = zip(*points, strict=True)
    return {
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "line": line | {"shape": "spline"},
        "marker": marker,
        "hoverinfo": "skip",
        **more,
    }


def graph(controller: Controller) -> dict[str, Any]:
    """It leaves out what cannot reach a motor, and the weakest links of a very large network."""
    network, wiring = controller.network, controller.network.wiring
    links = [
        (
            effect,
            strength,
            ("neuron", source) if source < wiring.neurons else ("sensor", source - wiring.neurons),
            ("neuron", target),
        )
        for (effect, strength), source, target in zip(
            _effects(network), wiring.sources.tolist(), wiring.targets.tolist(), strict=True
        )
        if effect and target in wiring.live
    ]
    names: dict[Node, str] = {
        ("sensor", n): name
        for n, name in enumerate(controller.inputs)
        if any(link[2] == ("sensor", n) for link in links)
    }
    names |= {("neuron", n): controller.neurons[n] for n in wiring.live}
    names |= {("motor", n): name for n, name in enumerate(controller.outputs)}
    links = sorted(links, key=lambda link: -link[1])[:_MOST_LINKS]
    links += [
        ("to a motor", 0, ("neuron", n), ("motor", m))
        for m, n in enumerate(wiring.outputs.tolist())
    ]
    (places, middles), traces = _layout(network, names), list[dict[str, Any]]()
    for effect, style in _LINKS.items():
        for strong in (True, False):
            if pairs := [
                (places[a], places[b])
                for its, size, a, b in links
                if its == effect and (size >= 0.5) == strong
            ]:
                first = not any(trace["name"] == effect for trace in traces)
                line = style | {"width": 1.8 if strong else 0.8}
                traces.append(
                    _arrows(
                        pairs, line, name=effect, legendgroup=effect, showlegend=first, opacity=0.75
                    )
                )
    for role, marker in _NODES.items():
        if nodes := [node for node in names if node[0] == role]:
            x, y = np.round([places[node] for node in nodes], 2).T.tolist()
            labels = [
                escape(re.sub(r"^part\d+_", "", names[node])[:24], quote=False)
                + (_notes(network, node[1]) if role == "neuron" else "")
                for node in nodes
            ]
            side = {"sensor": "middle left", "neuron": "bottom center", "motor": "middle right"}[
                role
            ]
            shown = {
                "text": labels,
                "textposition": side,
                "textfont": {"size": 10},
                "hoverinfo": "text",
                "cliponaxis": False,
            }
            traces.append(
                {
                    "x": x,
                    "y": y,
                    "name": role,
                    "mode": "markers+text",
                    "marker": marker | {"size": 11},
                    **shown,
                }
            )
    half, boxes, titles = np.array(_BOX) / 2 - 0.1, [], []
    for part, middle in middles.items():
        (x0, y0), (x1, y1) = (middle - half).tolist(), (middle + half).tolist()
        boxes.append(
            {
                "type": "rect",
                "x0": x0,
                "y0": y0,
                "x1": x1,
                "y1": y1,
                "layer": "below",
                "fillcolor": "#f4f5f2",
                "line": {"width": 0},
            }
        )
        titles.append(
            {
                "x": x0,
                "y": y1,
                "text": part,
                "showarrow": False,
                "xanchor": "left",
                "yanchor": "top",
            }
        )
    rows, columns = (len({tuple(m)[axis] for m in middles.values()}) for axis in (1, 0))
    tallest = max(Counter(place[0] for place in places.values()).values())
    hidden = {"visible": False}
    layout = {
        "shapes": boxes,
        "annotations": [t for t in titles if t["text"]],
        "xaxis": hidden,
        "yaxis": hidden,
        "margin": {"l": 0, "r": 0, "t": 30, "b": 10},
    }
    return {
        "data": traces,
        "layout": layout | {"height": 40 + max(320, 230 * rows, 42 * tallest)},
        "least_width": max(620, 300 * columns),
    }
