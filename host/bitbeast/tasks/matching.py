"""Joins a controller from elsewhere to a task's sensors and motors, or says why it cannot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from bitbeast_model import Controller, Motor, Sensor, Wiring
from bitbeast_tools.errors import InputError

End = TypeVar("End", Sensor, Motor)


def _places(role: str, own: Sequence[End], offered: Sequence[End]) -> list[int]:
    """By name; or in order, if they are as many and share no name."""
    known = {end.name.strip().lower(): place for place, end in enumerate(offered)}
    places = [known.get(end.name.strip().lower(), -1) for end in own]
    if len(own) == len(offered) and set(places) == {-1}:
        places = list(range(len(own)))
    if -1 in places or (role == "motor" and len(own) != len(offered)):
        mine, theirs = (", ".join(end.name for end in ends) or "none" for ends in (own, offered))
        raise InputError(f"the controller's {role}s are {mine:.200}, and the task's {theirs:.200}")
    for end, place in zip(own, places, strict=True):
        if end.unit and end.unit != offered[place].unit:
            raise InputError(
                f"the controller's {role} {end.name!r} is in {end.unit!r}, "
                f"and the task's in {offered[place].unit!r}"
            )
    return places


def _motor(own: Motor, wanted: Motor, bare: bool) -> Motor:
    if bare and len(wanted.outputs) == 1:
        return wanted
    whole = ("choice", "integer")
    if (
        own.low < wanted.low
        or own.high > wanted.high
        or (wanted.kind in whole and own.kind not in whole)
    ):
        raise InputError(
            f"the controller's motor {own.name!r} is {own.kind}, from {own.low:g} to {own.high:g}, "
            f"and the task takes {wanted.kind}, from {wanted.low:g} to {wanted.high:g}"
        )
    return own


def fit(
    controller: Controller, sensors: Sequence[Sensor], motors: Sequence[Motor]
) -> tuple[Controller, list[int]]:
    """With its motors in the task's order, and the place of each of its sensors among the task's.

    An input or output that the controller does not describe takes the task's range.
    """
    places = _places("sensor", controller.sensors, sensors)
    own = zip(controller.sensors, places, strict=True)
    scaled = tuple(sensors[place] if each in controller.bare else each for each, place in own)
    wiring = controller.network.wiring
    neurons = iter(wiring.outputs.tolist())
    driving = {
        place: (
            _motor(motor, motors[place], motor in controller.bare),
            [next(neurons) for _ in motor.outputs],
        )
        for motor, place in zip(
            controller.motors, _places("motor", controller.motors, motors), strict=True
        )
    }
    ordered, outputs = zip(*(driving[place] for place in sorted(driving)), strict=True)
    wiring = Wiring(wiring.inputs, wiring.feeds, [neuron for each in outputs for neuron in each])
    network = replace(controller.network, wiring=wiring)
    return replace(controller, network=network, sensors=scaled, motors=ordered), places
