"""Mixtures and delays compute what their members do. The backends' own tests cover the rest."""

from dataclasses import replace

import numpy as np
import pytest

from bitbeast_model import Controller, Golden, built_in_models, neuron_model
from bitbeast_model.levels import Count, Field, Range
from bitbeast_model.mixture import recoding
from bitbeast_model.samples import random_network
from bitbeast_tools.errors import InputError

MIXABLE = [name for name in built_in_models() if name != "logical"]


def controller(model, neurons, links, outputs, bits=4):
    keys = ("from", "to", "weight", "kind")
    return Controller.from_json(
        {
            "format": "bitbeast-controller",
            "version": 1,
            "model": model,
            "bits": bits,
            "inputs": ["x"],
            "neurons": neurons,
            "links": [dict(zip(keys, link, strict=False)) for link in links],
            "outputs": {name: name for name in outputs},
        }
    )


def run(network, rows):
    golden = Golden(network, 99)
    return np.array([golden.step(row) for row in rows])


def as_mixed(network, mixture):
    """The same network, in which the parameters of other types are at their highest."""
    model, neurons = network.model, network.wiring.neurons
    columns = {
        name: [field.limits[1]] * neurons for name, field in mixture.parameter_fields.items()
    }
    for name, column in zip(model.parameters, network.parameters.T, strict=True):
        columns[f"{model.name}_{name}" if f"{model.name}_{name}" in columns else name] = column
    columns["type"] = [mixture.members.index(model)] * neurons
    own = [list(mixture.links).index(f"{model.name}_{kind}") for kind in model.links]
    weights = network.weights
    if model.bits is None and model.weight:
        weights = np.interp(weights, model.weight_field.limits, mixture.weight_field.limits)
    elif model.weight_field.top < mixture.weight_field.top:
        weights = np.floor(
            weights * mixture.weight_field.top / max(1, model.weight_field.top) + 0.5
        )
    return replace(
        network,
        model=mixture,
        weights=weights,
        parameters=np.array(list(columns.values())).T,
        kinds=np.array(own, int)[network.kinds],
    )


@pytest.mark.parametrize("bits", [1, 4, "float"])
@pytest.mark.parametrize("name", MIXABLE)
def test_a_mixture_of_one_type_is_that_model(name, bits):
    first, last = [each for each in ("if", "oscillator", "srm") if each != name][:2]
    model, mixture = neuron_model(name, bits), neuron_model(f"{first}+{name}+{last}", bits)
    rng, stretch = np.random.default_rng(1), mixture.signal.top / model.signal.top
    widened = (
        (lambda levels: np.floor(levels * stretch + 0.5).astype(int)) if model.bits else np.array
    )
    for _ in range(6):
        network = random_network(model, rng)
        rows = model.signal.draw(rng, (8, network.wiring.inputs))
        got = run(as_mixed(network, mixture), widened(rows).tolist())
        assert got == pytest.approx(widened(run(network, rows.tolist())), abs=1e-6)


@pytest.mark.parametrize("target", ["sigmoid", "srm", "ekeberg", "veto", "linear"])
def test_another_type_is_taken_in_as_a_sensor_is(target):
    mixture, rng = neuron_model(f"if+{target}", 4), np.random.default_rng(2)
    spiker = {"type": "if", "time_constant": 0, "threshold": 0, "refractory": 5}
    own = {
        "sigmoid": {"bias": 5},
        "srm": {"srm_threshold": 9},
        "ekeberg": {"ekeberg_type": "motor", "effect": "inhibits"},
        "veto": {},
        "linear": {"bias": 7, "scale": 2},
    }[target] | {"type": target}
    if "if_threshold" in mixture.parameters:
        spiker["if_threshold"] = spiker.pop("threshold")

    def network(source):
        links = [("x", "a", 15), (source, "b", 13)]
        links += [("b", "b", 9), (source, "b", 15, "veto_veto")][: 1 + (target == "veto")]
        made = controller(mixture.name, {"a": spiker, "b": own}, links, "ab").network
        if target == "ekeberg":  # which the spiker, being of another type, must not heed
            parameters = made.parameters.copy()
            parameters[0, list(mixture.parameters).index("effect")] = 1
            made = replace(made, parameters=parameters)
        return made

    golden, spikes, heard = Golden(network("a"), 99), [0], []
    for level in rng.integers(8, 16, 40).tolist():
        heard.append(golden.step([level])[1])
        spikes.append(golden.state[0]["output"])
    assert set(spikes) == {0, 15} and (len(set(heard)) > 1 or target == "veto")
    assert heard == run(network("x"), [[spike] for spike in spikes[:-1]])[:, 1].tolist()


@pytest.mark.parametrize("middle", [False, True])
@pytest.mark.parametrize("top", [1, 6, 14, 15, 16, 63])
def test_a_code_keeps_its_place_in_another_range(top, middle):
    source, target = Field(Count(0, top), 4), Field(Range(-3, 5, middle=middle), 4)
    for code in range(top + 1):
        assert recoding(source, target)(code) == int(code * target.top / top + 0.5)


@pytest.mark.parametrize("name", ["beer", "ekeberg", "logical", "srm", "veto", "gait+srm"])
def test_no_delay_is_the_plain_model(name):
    model, rng = neuron_model(name, 3), np.random.default_rng(3)
    for _ in range(6):
        network = random_network(model, rng)
        parameters = np.column_stack([network.parameters, np.zeros(network.wiring.neurons)])
        delayed = replace(network, model=neuron_model(f"{name}@2", 3), parameters=parameters)
        rows = model.signal.draw(rng, (12, network.wiring.inputs)).tolist()
        assert (run(delayed, rows) == run(network, rows)).all()


@pytest.mark.parametrize("delay", range(9))
def test_a_delayed_signal_arrives_so_many_ticks_later_but_a_motors_does_not(delay):
    neurons = {"a": {"bias": 4, "delay": delay}, "b": {"bias": 4, "delay": 8}}
    chain = controller("sigmoid@8", neurons, [("x", "a", 15), ("a", "b", 15)], "ab")
    high = run(chain.network, [[15 * (tick == 2)] for tick in range(14)]) > 7
    assert np.argwhere(high).tolist() == [[2, 0], [3 + delay, 1]]


WAVE = {"type": "sine", "frequency": 3, "phase": 0, "amplitude": 15}


def test_a_file_gives_each_neuron_its_type_and_only_its_own_parameters():
    neurons = {"a": WAVE | {"delay": 1}, "b": {"type": "sigmoid", "bias": 2, "delay": 0}}
    made = controller("sigmoid+sine@1", neurons, [("a", "b", 3), ("x", "a", 3)], "b")
    assert made.to_json()["neurons"] == neurons
    assert made.network.pruned().wiring.feeds == [[], [0]]


@pytest.mark.parametrize(
    ("neuron", "kind", "message"),
    [
        (WAVE | {"threshold": 1}, None, "parameter 'threshold'"),
        ({"frequency": 3}, None, "the type of neuron 'a' is missing"),
        ({"type": "sigmoid"}, "veto_veto", "takes no veto_veto links"),
    ],
)
def test_a_file_may_not_give_a_neuron_what_is_another_types(neuron, kind, message):
    with pytest.raises(InputError, match=message):
        controller("sigmoid+sine+veto", {"a": neuron}, [("x", "a", 3, kind)], "a")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sigmoid+logical", "logical neurons cannot be mixed"),
        ("sine+if+SINE", "names sine more than once"),
        ("sigmoid+", "lacks a name"),
        ("@3", "lacks a name"),
        ("sigmoid+sien", "did you mean 'sine'"),
        ("+".join(MIXABLE[:9]), "up to 8 members"),
        *((f"sigmoid@{end}", "@1 to @8") for end in ("", "0", "9", "2+sine", "1@1")),
        ("sine+square@2", "no links to delay"),
    ],
)
def test_a_name_that_makes_no_model_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        neuron_model(name)
