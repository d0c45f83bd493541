"""A nervous system as data for graph.js, with a box for each part of the body that has neurons."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bitbeast.physics.scene import colour_of
from bitbeast_model.controller import Controller
from bitbeast_model.delayed import Delayed
from bitbeast_model.mixture import recoding
from bitbeast_model.network import Network

_MOST_LINKS = 1500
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
    return ", ".join(notes)


def _owner(signal: str, parts: Mapping[str, int]) -> int | None:
    """The part with the longest name that the signal's begins with."""
    names = [name for name in parts if f"{signal}_".startswith(f"{name}_")]
    return parts[max(names, key=len)] if names else None


def tints(controller: Controller, parts: Mapping[str, int]) -> dict[Node, str]:
    """The colour of the part that each belongs to. `parts` are the `names` of its scene.

    A neuron that is named after no part belongs to the one that it drives, if there is just one.
    """
    roles = {"sensor": controller.inputs, "neuron": controller.neurons, "motor": controller.outputs}
    owners = {(r, n): _owner(name, parts) for r, own in roles.items() for n, name in enumerate(own)}
    drivers = controller.network.wiring.outputs.tolist()
    for neuron in set(drivers):
        driven = {owners["motor", motor] for motor, its in enumerate(drivers) if its == neuron}
        if owners["neuron", neuron] is None and len(driven) == 1:
            owners["neuron", neuron] = driven.pop()
    return {node: colour_of(part) for node, part in owners.items() if part is not None}


def _column(count: int, x: float) -> list[tuple[float, float]]:
    return [(x, (at + 0.5) / count) for at in range(count)]


def _inside(network: Network, neurons: Sequence[int]) -> list[tuple[float, float]]:
    """In columns if no link runs backward, and otherwise round a circle."""
    depths: dict[int, int] = {}
    for neuron in neurons:
        earlier = [source for source in network.wiring.feeds[neuron] if source in neurons]
        if not all(source in depths for source in earlier):
            turns = (math.tau * (at + 0.5) / len(neurons) for at in range(len(neurons)))
            return [(0.5 - 0.35 * math.sin(turn), 0.5 - 0.42 * math.cos(turn)) for turn in turns]
        depths[neuron] = 1 + max((depths[source] for source in earlier), default=-1)
    order, deepest = list(depths.values()), max(depths.values(), default=0)
    columns = {d: iter(_column(order.count(d), (d + 0.5) / (deepest + 1))) for d in order}
    return [next(columns[depth]) for depth in order]


def _box(network: Network, nodes: Sequence[Node]) -> tuple[dict[Node, tuple[float, float]], int]:
    """Where each node is, as shares of the room for its role; and the rows that they need."""
    places = dict[Node, tuple[float, float]]()
    for role in ("sensor", "neuron", "motor"):
        own = [number for its, number in nodes if its == role]
        spots = _inside(network, own) if role == "neuron" else _column(len(own), 0.5)
        places |= {(role, number): spot for number, spot in zip(own, spots, strict=True)}
    stacked = Counter((role, round(x, 6)) for (role, _), (x, _) in places.items())
    round_a_circle = len({x for role, x in stacked if role == "neuron"})
    return places, max(*stacked.values(), round_a_circle)


def graph(controller: Controller, parts: Mapping[str, int]) -> dict[str, Any]:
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
    owners = {node: _owner(name, parts) for node, name in names.items()}
    apart = any(owners["neuron", n] is not None for n in wiring.live)
    colours = tints(controller, parts)
    groups: dict[int, list[Node]] = {}
    for node, part in owners.items():
        groups.setdefault(part if apart and part is not None else -1, []).append(node)
    boxes, nodes = list[dict[str, Any]](), {}
    for part, own in sorted(groups.items()):
        title = next((name for name, its in parts.items() if its == part), "")
        places, rows = _box(network, own)
        for (role, number), (x, y) in places.items():
            nodes[role, number] = {
                "role": role,
                "name": (name := names[role, number]),
                "label": name.removeprefix(f"{title}_") if title else name,
                "notes": _notes(network, number) if role == "neuron" else "",
                "colour": colours.get((role, number)),
                "box": len(boxes),
                "at": [round(x, 3), round(y, 3)],
            }
        boxes.append({"title": title, "colour": title and colour_of(part), "rows": rows})
    numbers = {node: number for number, node in enumerate(nodes)}
    drawn = [[numbers[a], numbers[b], effect, size >= 0.5] for effect, size, a, b in links]
    return {"boxes": boxes, "nodes": list(nodes.values()), "links": drawn}
