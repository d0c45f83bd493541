import ctypes

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from bitbeast_firmware.c_source import statements
from bitbeast_firmware.native import Slot, kernel
from bitbeast_model import Golden, built_in_models, neuron_model
from bitbeast_model.samples import random_network
from bitbeast_model.tracing import Program, variable
from bitbeast_tools.compiler import c_library
from expressions import expressions, operands
from helpers import COMPOUNDS


@pytest.mark.parametrize("bits", [1, 4, 7, "float"])
@pytest.mark.parametrize("name", [*built_in_models(), *COMPOUNDS])
def test_the_kernel_follows_the_golden_model(name, bits):
    if (name, bits) == ("logical", "float"):
        pytest.skip("it has no floating-point form")
    model, rng = neuron_model(name, bits), np.random.default_rng(2)
    networks = [random_network(model, rng, extreme=index % 3 == 0) for index in range(12)]
    slots, goldens = list(map(Slot, networks)), [Golden(network, 77777) for network in networks]
    for slot in slots:
        kernel(model).reset(slot, 77777)
    for _ in range(10):
        inputs = model.signal.draw(rng, (len(slots), 5))
        motors = kernel(model).step(slots, inputs)
        for slot, golden, row, got in zip(slots, goldens, inputs.tolist(), motors, strict=True):
            expected = golden.step(row[: slot.inputs])
            assert got[: slot.motors] == pytest.approx(expected, abs=1e-9)
            assert slot.state == pytest.approx(np.array(golden.codes()), abs=1e-9)


@settings(max_examples=4, phases=[Phase.generate])
@given(st.lists(st.tuples(expressions, operands()), min_size=25, max_size=25))
def test_generated_c_computes_what_python_does(cases):
    lines = []
    for index, (expression, (spans, values)) in enumerate(cases):
        program = Program.of({"y": expression(*(variable(i, s) for i, s in enumerate(spans)))})
        inputs = dict(enumerate(map(str, values)))
        lines += ["{", *statements(program, inputs, {"y": f"out[{index}] ="}), "}"]
    source = "#include <stdint.h>\nvoid run(int64_t *out) {\n" + "\n".join(lines) + "}"
    out = (ctypes.c_int64 * len(cases))()
    ctypes.CDLL(str(c_library({"a.c": source}, "a.c", what="a test"))).run(out)
    assert out[:] == [expression(*values) for expression, (_, values) in cases]
