import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitbeast_model import Controller, Golden, built_in_models, neuron_model
from bitbeast_model.samples import random_network
from bitbeast_model.scaling import Motor, Sensor
from bitbeast_tools.errors import InputError
from helpers import COMPOUNDS, ROOT

LATCH = (ROOT / "examples/latch.json").read_text()


@given(
    st.sampled_from([*built_in_models(), *COMPOUNDS]),
    st.sampled_from([1, 3, 8]),
    st.integers(0, 999),
)
def test_a_network_survives_its_json_form(name, bits, seed):
    network = random_network(neuron_model(name, bits), np.random.default_rng(seed))
    wiring = network.wiring
    sensors = tuple(Sensor(f"i{n}", 0, 1) for n in range(wiring.inputs))
    motors = tuple(Motor(f"o{n}", 0, 1) for n in range(len(wiring.outputs)))
    controller = Controller(network, sensors, tuple(f"n{n}" for n in range(wiring.neurons)), motors)
    again = Controller.from_json(json.loads(controller.to_text())).network
    assert (again.schedule, again.wiring.feeds) == (network.schedule, wiring.feeds)
    for part in ("weights", "kinds", "tables"):
        assert (getattr(again, part) == getattr(network, part)).all()
    model = network.model
    for before, after in zip(network.parameters, again.parameters, strict=True):
        changed = {key for key, a, b in zip(model.parameters, before, after, strict=True) if a != b}
        assert changed <= model.unused(model.type_of(before))


@pytest.mark.parametrize("text", [LATCH, "\ufeff" + LATCH.upper().replace("\n", "\r\n")])
def test_the_latch_remembers_however_it_was_saved(tmp_path, text):
    (file := tmp_path / "latch.json").write_bytes(text.encode())
    golden = Golden(Controller.read(file).network, 1)
    lamps = [golden.step(row)[0] for row in ([0, 0], [15, 0], [0, 0], [0, 15], [0, 0])]
    assert [lamp > 7 for lamp in lamps] == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 1, not 2"),
        ('"bits": 4', '"bits": 9', "1 to 8"),
        ('"bits": 4', '"bits": 4, "bits": 5', "given twice"),
        ('"links"', '"lnks"', "did you mean 'links'"),
        ('"from": "set"', '"from": "sett"', "did you mean 'set'"),
        ('"weight": 0', '"weight": 16', "whole number from 0 to 15"),
        ('"weight": 0', '"weight": 0.5', "whole number from 0 to 15"),
        ('"bias"', '"bais"', "did you mean 'bias'"),
        ('"outputs": {', '"outputs": ' + "[" * 100_000, "nested too deeply"),
        ('"bits": 4,', '"bits": 4', "line 6"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_in_a_file_is_named(tmp_path, old, new, message):
    (file := tmp_path / "latch.json").write_text(LATCH.replace(old, new))
    with pytest.raises(InputError, match=message):
        Controller.read(file)
