"""Measures the clocks that a core spends on a tick."""

import numpy as np

from bitbeast_model import commands
from bitbeast_model.allocation import Allocator
from bitbeast_model.core import Core
from bitbeast_model.image import Image
from bitbeast_model.network import Network

from .compiled import Conversation

_SLOTS = 32


def clocks_a_tick(conversation: Conversation, core: Core, network: Network) -> float:
    """The mean over a frame that steps copies of `network`, by the core's own count."""
    image, allocator = Image.of(network, core), Allocator(core.capacity)
    sent, slots = [commands.clear()], list[int]()
    while len(slots) < _SLOTS and (place := allocator.take(image)):
        sent += [*commands.load(place, image), commands.reset(place.slot, 1)]
        slots.append(place.slot)
    for frame in commands.batches(sent):
        conversation.exchange(frame.data)
    levels = core.model.signal.draw(np.random.default_rng(0), (len(slots), network.wiring.inputs))
    steps = commands.steps(core, [image] * len(slots)).commands(slots, levels)
    return sum(conversation.exchange(frame.data).clocks for frame in steps) / len(slots)
