"""Compares a core with the golden model, whatever carries the frames to it."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from bitbeast_model import commands
from bitbeast_model.allocation import Allocator, Place
from bitbeast_model.commands import Command
from bitbeast_model.core import Core
from bitbeast_model.golden import Golden
from bitbeast_model.image import Image
from bitbeast_model.protocol import Reply, Status
from bitbeast_model.samples import random_network
from bitbeast_tools.errors import BitbeastError, InputError

Script = Generator[bytes, Reply, None]
"""Yields the commands of one frame, and is sent the reply."""


class Mismatch(BitbeastError):
    """A core and the golden model disagree."""


def perform(script: Script, exchange: Callable[[bytes], Reply]) -> None:
    try:
        frame = next(script)
        while True:
            frame = script.send(exchange(frame))
    except StopIteration:
        pass


@dataclass
class _Tenant:
    place: Place
    image: Image
    golden: Golden
    tick: int = 0


class Exercise:
    """Loads random networks, steps them together, and checks every motor and every state.

    Now and then it resets or replaces one network while the others run on.
    """

    def __init__(
        self, core: Core, seed: int, timing: str | None = None, *, from_top: bool = False
    ) -> None:
        self._core, self._seed, self._timing = core, seed, timing
        self._rng = np.random.default_rng(seed)
        self._allocator = Allocator(core.capacity, from_top=from_top)
        self._tenants: list[_Tenant] = []
        self.ticks = 0

    def run(self, *, networks: int, rounds: int, fill: bool = False) -> Script:
        """With `fill`, networks are added until a memory is full."""
        yield from self._send([commands.clear()])
        for _ in range(networks):
            yield from self._add()
        neurons = 64 if fill else 0
        while neurons:
            for fan_in in (32, 8, 1):
                while (yield from self._add(neurons, fan_in)):
                    pass
            neurons //= 2
        for _ in range(rounds):
            yield from self._step()
            if self._rng.random() < 0.3:
                yield from self._replace()
            elif self._rng.random() < 0.2:
                tenant = self._tenants[self._rng.integers(len(self._tenants))]
                yield from self._reset(tenant.place, tenant.image)

    def _send(self, sent: Sequence[Command]) -> Generator[bytes, Reply, bytes]:
        results = b""
        for frame in commands.batches(sent):
            reply = yield frame.data
            if reply.status != Status.OK or len(reply.results) != frame.results:
                raise Mismatch(
                    f"{self._core.model} answered sound commands with status {reply.status} and "
                    f"{len(reply.results)} bytes, not {frame.results}; seed {self._seed}"
                )
            results += reply.results
        return results

    def _add(self, neurons: int | None = None, fan_in: int = 9) -> Generator[bytes, Reply, bool]:
        network = random_network(
            self._core.model,
            self._rng,
            timing=self._timing,
            neurons=neurons,
            fan_in=fan_in,
            extreme=self._rng.random() < 0.3,
        )
        try:
            image = Image.of(network, self._core)
        except InputError:  # larger than this core
            return False
        if place := self._allocator.take(image):
            yield from self._send(commands.load(place, image))
            yield from self._reset(place, image)
        return place is not None

    def _replace(self) -> Script:
        slot = self._tenants.pop(self._rng.integers(len(self._tenants))).place.slot
        self._allocator.release(slot)
        yield from self._send([commands.free(slot)])
        while not (yield from self._add()) and not self._tenants:
            pass

    def _reset(self, place: Place, image: Image) -> Script:
        seed = int(self._rng.integers(1, 1 << 32))
        tenant = _Tenant(place, image, Golden(image.network, seed))
        self._tenants = [*(each for each in self._tenants if each.place != place), tenant]
        yield from self._send([commands.reset(place.slot, seed)])
        yield from self._check_state(tenant)

    def _step(self) -> Script:
        """Step each network, and a few twice, so that one may follow itself in the pipeline."""
        core, rng, count = self._core, self._rng, len(self._tenants)
        order = rng.permutation([*range(count), *rng.integers(0, count, 2)])
        stepped = [self._tenants[index] for index in order]
        images = [tenant.image for tenant in stepped]
        widest = max(image.network.wiring.inputs for image in images)
        inputs = core.model.signal.draw(rng, (len(stepped), widest))
        if rng.random() < 0.3:
            inputs = rng.choice(core.model.signal.limits, inputs.shape)
        steps, slots = commands.steps(core, images), [tenant.place.slot for tenant in stepped]
        results = yield from self._send(steps.commands(slots, inputs))

        wrong = []
        motors = steps.motors(results).tolist()
        for tenant, levels, got in zip(stepped, inputs.tolist(), motors, strict=True):
            wiring = tenant.image.network.wiring
            expected = tenant.golden.step(levels[: wiring.inputs])
            tenant.tick += 1
            self.ticks += 1
            wrong += [
                self._mismatch(tenant, neuron, "motor level", ours, theirs)
                for neuron, ours, theirs in zip(wiring.outputs, expected, got, strict=False)
                if ours != theirs
            ]
        if wrong:
            raise wrong[0]
        for tenant in self._tenants:
            yield from self._check_state(tenant)

    def _check_state(self, tenant: _Tenant) -> Script:
        core, expected = self._core, tenant.golden.codes()
        results = yield from self._send(commands.read(core, tenant.place.slot, len(expected)))
        for neuron, rows in enumerate(zip(expected, commands.states(core, results), strict=True)):
            for name, ours, theirs in zip(core.model.variables, *rows, strict=True):
                if ours != theirs:
                    raise self._mismatch(tenant, neuron, name, ours, theirs)

    def _mismatch(self, tenant: _Tenant, neuron: int, what: str, ours: int, got: int) -> Mismatch:
        return Mismatch(
            f"{self._core.model}, {tenant.image.network.schedule.timing} timing: at tick "
            f"{tenant.tick}, the {what} of neuron {neuron} in slot {tenant.place.slot} is {got} "
            f"in the core and {ours} in the golden model; seed {self._seed}"
        )
