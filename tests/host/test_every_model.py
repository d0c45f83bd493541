"""Each neuron model gives the same integers on every backend."""

from contextlib import ExitStack
from itertools import cycle

import numpy as np
import pytest

import bitbeast
from bitbeast.backends import Setup
from bitbeast_model import built_in_models, neuron_model
from bitbeast_model.network import TIMINGS
from bitbeast_model.samples import random_network
from helpers import COMPOUNDS, ROOT, SMALL, cli_json, flags

VIRTUAL = {"backend": "fpga", "port": "virtual"}
OTHER_WIDTHS = cycle((5, 6, 8, 1, 7, 2, 3))
NAMES = [*built_in_models(), *COMPOUNDS]
CORES = [(name, bits) for name in NAMES for bits in (4, next(OTHER_WIDTHS))]


def cells(values, in_ci):
    return [pytest.param(*v, marks=() if v in in_ci else pytest.mark.accept) for v in values]


def virtual(name):
    """Most mixtures are too large for the iCEBreaker."""
    return VIRTUAL | {"board": "ulx3s" if name in COMPOUNDS else "icebreaker"}


def agree(model, networks, ticks):
    rng = np.random.default_rng(3)
    drawn = [
        (
            random_network(model, rng, timing=TIMINGS[index % 3], extreme=index % 4 == 0),
            int(rng.integers(1, 1 << 32)),
        )
        for index in range(networks)
    ]
    with ExitStack() as stack:
        setups = ({"backend": "golden"}, {"backend": "native"}, virtual(model.name))
        backends = [stack.enter_context(Setup(**setup).open(model)) for setup in setups]
        loaded = {backend: [backend.load(*each) for each in drawn] for backend in backends}
        for tick in range(ticks):
            inputs = model.signal.draw(rng, (networks, 5))
            pending = [
                backend.begin_step(slots, inputs) for backend, slots in reversed(loaded.items())
            ]
            motors = [wait().tolist() for wait in pending]
            assert motors == motors[:1] * 3, f"tick {tick}"
        states = [list(map(backend.state, slots)) for backend, slots in loaded.items()]
        assert states == states[:1] * 3


@pytest.mark.accept
@pytest.mark.parametrize(("name", "bits"), CORES)
def test_golden_native_and_the_virtual_board_agree_on_a_million_ticks(name, bits):
    agree(neuron_model(name, bits), networks=45, ticks=1000)


def test_they_agree_with_mixed_widths():
    agree(neuron_model("beer", 3, weight_bits=5, state_bits=16), 15, 100)


@pytest.mark.parametrize(("name",), cells([(name,) for name in NAMES], [("tanh",)]))
def test_a_model_evolves_alike_on_the_soft_core(tmp_path, name):
    settings = SMALL | {"model": name, "jobs": 1}
    native = bitbeast.evolve("pole", tmp_path / "a", **settings)
    soft = bitbeast.evolve("pole", tmp_path / "b", backend="mcu", port="virtual", **settings)
    assert soft["digest"] == native["digest"]


@pytest.mark.parametrize(
    ("name",), cells([(name,) for name in NAMES], [("logical",), ("oscillator",)])
)
def test_a_model_evolves_alike_on_the_virtual_board(tmp_path, name):
    native = bitbeast.evolve("pole", tmp_path / "a", model=name, jobs=1, **SMALL)
    board = bitbeast.evolve("pole", tmp_path / "b", model=name, jobs=1, **virtual(name), **SMALL)
    assert board["digest"] == native["digest"]


PLUGIN = ["--plugin", ROOT / "examples/noisy_relu.py", "--model", "noisy_relu"]


def test_a_users_model_evolves_and_passes_its_benches(tmp_path):
    settings = [*PLUGIN, "--engine", "analytic", *flags(SMALL)]
    native = cli_json("evolve", "pole", *settings, "--jobs", 2, "--out", tmp_path / "a")
    golden = cli_json("evolve", "pole", *settings, "--backend", "golden", "--out", tmp_path / "b")
    assert native["digest"] == golden["digest"]
    with pytest.raises(bitbeast.InputError, match="--plugin"):  # a run never loads code by itself
        bitbeast.evaluate(tmp_path / "a")
    assert cli_json("sim", *PLUGIN, "--bits", 4, "--out", tmp_path) == {
        "benches": 2,
        "failures": {},
    }


def test_a_users_model_mixes(tmp_path):
    settings = [*PLUGIN[:-1], "sine+noisy_relu@1", "--engine", "analytic", *flags(SMALL)]
    native = cli_json("evolve", "pole", *settings, "--jobs", 2, "--out", tmp_path / "a")
    golden = cli_json("evolve", "pole", *settings, "--backend", "golden", "--out", tmp_path / "b")
    assert native["digest"] == golden["digest"]
    with pytest.raises(bitbeast.InputError, match="--plugin"):
        bitbeast.evaluate(tmp_path / "a")


@pytest.mark.accept
def test_a_users_model_builds(tmp_path):
    assert cli_json("build", *PLUGIN, "--out", tmp_path)["fmax_mhz"] >= 24
