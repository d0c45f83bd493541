"""An evolved body, for other simulators."""

from typing import Any

from bitbeast_tools.errors import InputError

from ..specimen import Specimen
from ..tasks.creature import Creature, formats
from ..tasks.creature.body import Body
from . import Files, Order


def _body(order: Order) -> tuple[Body, str]:
    task, genome = (specimen := Specimen.of(order.source)).task, specimen.genome
    if not isinstance(task, Creature):
        raise InputError(f"{task.name} evolves no body; urdf and mjcf are for creature")
    return task.encoding.develop(genome).body, "body" if order.name == Order.name else order.name


def urdf(order: Order) -> tuple[Files, dict[str, Any]]:
    body, name = _body(order)
    return {f"{name}.urdf": formats.urdf(body, name)}, {}


def mjcf(order: Order) -> tuple[Files, dict[str, Any]]:
    body, name = _body(order)
    return {f"{name}.xml": formats.mjcf(body, name)}, {}
