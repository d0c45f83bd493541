import numpy as np
import pytest

from bitbeast_model import Controller, Golden


def network(links, bits=4, **more):
    names = dict.fromkeys(to for _, to, *_ in links)
    file = {"format": "bitbeast-controller", "version": 1, "model": "veto", "bits": bits}
    file |= {
        "inputs": ["x", "y"],
        "neurons": {n: {} for n in names},
        "outputs": {n: n for n in names},
    }
    file["links"] = [dict(zip(("from", "to", "kind"), link, strict=False)) for link in links]
    return Golden(Controller.from_json(file | more).network, 1)


@pytest.mark.parametrize(("bits", "top"), [(4, 15), (8, 255), ("float", 1.0)])
def test_a_veto_silences_an_output_but_not_its_vetoes(bits, top):
    links = [("x", "a")] * 3 + [("x", "b")] * 3 + [("y", "a", "veto"), ("a", "b", "veto")]
    golden = network(links, bits)
    assert [golden.step([top, top]) for _ in range(2)] == [[0, top], [0, 0]]
    assert golden.step([top, 0]) == [top, 0]


def test_only_a_signal_above_three_quarters_vetoes():
    golden = network([("x", "a")] * 3 + [("y", "a", "veto")])
    assert [golden.step([15, level])[0] for level in (11, 12)] == [15, 0]


def test_every_link_delays_by_one_iteration():
    chain = [link for pair in ("xa", "ab", "bc") for link in [tuple(pair)] * 3]
    assert network(chain, iterations=2).step([15, 0])[2] < 8
    assert network(chain, iterations=3).step([15, 0])[2] == 15


def test_the_output_is_half_of_the_sum_with_uniform_noise():
    golden = network([("x", "a")], 8)
    outputs = np.array([golden.step([255, 0])[0] for _ in range(2000)]) / 255
    assert (outputs.min(), outputs.mean(), outputs.max()) == pytest.approx(
        (0.45, 0.5, 0.55), abs=0.003
    )
