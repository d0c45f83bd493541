"""A core at the other end of a serial port, as a backend."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bitbeast.backends.base import Backend, Pending, SlotsLost
from bitbeast.backends.serial.session import LOSSES, Session
from bitbeast.backends.serial.spot_check import SpotCheck
from bitbeast_model import commands
from bitbeast_model.allocation import Allocator
from bitbeast_model.commands import Command
from bitbeast_model.image import Image, check_fit
from bitbeast_model.network import Network
from bitbeast_model.protocol import Status
from bitbeast_tools.process import announce

_STEP_BITS, _FEWEST_SLOTS = 30, 64
"""A short step is so many bits on the wire. A batch has as many slots as there is time to send
steps for in one round trip, and at least the fewest."""


class _Slot(NamedTuple):
    number: int
    image: Image
    clocks: int
    """A generous estimate for one step."""


class SerialBackend(Backend):
    """Loads and frees travel in the frames of the next step. `resources` close with it."""

    def __init__(self, session: Session, resources: ExitStack, slowest_hz: float) -> None:
        self._slowest_hz = slowest_hz
        self.session, self._resources, self._core = session, resources, session.core
        hidden = round(session.round_trip * session.link.line.baud / _STEP_BITS)
        self.slots = min(self._core.capacity.slots, max(_FEWEST_SLOTS, hidden))
        self.groups = session.link.window
        self._plan = lru_cache(maxsize=2 * self.groups)(self._planned)
        self._image = lru_cache(maxsize=4)(lambda network: Image.of(network, self._core))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._allocator, self._waiting = Allocator(self._core.capacity), [commands.clear()]
        self._spot_check = SpotCheck(self._core.model)

    def check(self, network: Network) -> None:
        check_fit(network.wiring, self._core)

    def load(self, network: Network, seed: int) -> _Slot | None:
        image = self._image(network)
        if (place := self._allocator.take(image)) is None:
            return None
        self._spot_check.load(place.slot, network, seed)
        self._waiting += [*commands.load(place, image), commands.reset(place.slot, seed)]
        a_row, a_neuron = (200, 1000) if self._core.soft else (1, 40)
        clocks = a_row * len(image.rows) + a_neuron * len(image.records)
        return _Slot(
            place.slot, image, clocks * (network.schedule.iterations + network.schedule.jitter)
        )

    def free(self, slot: _Slot) -> None:
        self._allocator.release(slot.number)
        self._spot_check.free(slot.number)
        self._waiting.append(commands.free(slot.number))

    def _planned(self, *slots: _Slot) -> tuple[commands.Steps, Sequence[int], int]:
        numbers, images, clocks = zip(*slots, strict=True)
        return commands.steps(self._core, images), numbers, sum(clocks)

    def begin_step(self, slots: Sequence[_Slot], inputs: np.ndarray) -> Pending:
        steps, numbers, clocks = self._plan(*slots)
        results = self._send(steps.commands(numbers, inputs), clocks)
        agrees = self._spot_check.step(numbers, inputs)

        def motors() -> np.ndarray:
            if not agrees(levels := steps.motors(results())):
                raise self.session.unsound("has computed a step that differs from the C kernel's")
            return levels

        return motors

    def state(self, slot: _Slot) -> list[list[Any]]:
        read = commands.read(self._core, slot.number, len(slot.image.records))
        return commands.states(self._core, self._send(read)())

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except LOSSES as loss:
            self.session.recover(loss)
            self._start_afresh()
            raise SlotsLost(str(loss)) from None

    def _send(self, sent: Sequence[Command], clocks: int = 0) -> Callable[[], bytes]:
        frames, self._waiting = list(commands.batches([*self._waiting, *sent])), []
        link = self.session.link
        with self._recovering():
            tickets = [link.submit(frame.data, clocks / self._slowest_hz) for frame in frames]

        def results() -> bytes:
            with self._recovering():
                replies = [link.collect(ticket) for ticket in tickets]
            for frame, reply in zip(frames, replies, strict=True):
                if reply.status != Status.OK or len(reply.results) != frame.results:
                    raise self.session.unsound(f"refused sound commands with status {reply.status}")
            return b"".join(reply.results for reply in replies)

        return results

    def close(self) -> None:
        session, link = self.session, self.session.link
        self._resources.close()
        if link.repeats or session.losses:
            announce(
                f"{session.name}: {link.repeats:,} of {link.frames:,} frames were sent again, and "
                f"the board was lost {session.losses:,} times"
            )
        if link.line.baud < (fast := session.identity.fast_baud):
            announce(
                f"{session.name}: the line fell back from {fast:,} to {link.line.baud:,} baud; "
                "another cable or USB socket may be quicker"
            )
