import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitbeast_model.levels import Field, Range

bits = st.integers(1, 8)


@given(bits, st.booleans())
def test_levels_are_even_and_include_both_ends(bits, optional):
    field = Field(Range(-7, 7, optional), bits)
    levels = np.unique(field.draw(np.random.default_rng(0), 20_000))
    assert field.value(levels) == pytest.approx(np.linspace(-7, 7, 2**bits))


@given(bits, st.floats(-9, 9))
def test_a_value_takes_the_nearest_level(bits, value):
    field = Field(Range(-7, 7), bits)
    nearest = np.abs(np.linspace(-7, 7, 2**bits) - value).min()
    assert abs(field.value(field.code(value)) - value) == pytest.approx(nearest)


@given(bits)
def test_levels_survive_being_signals(bits):
    levels = np.arange(2**bits)
    assert (Field(Range(0, 1), bits).levels(levels / levels[-1]) == levels).all()


def test_a_half_rounds_up():
    assert Field(Range(0, 1), 1).levels(np.array([0.5])) == 1
    assert Field(Range(-4, 4), 2).code(0) == 2


@given(bits)
def test_an_absent_bias_is_exactly_zero(bits):
    field = Field(Range(-7, 7, optional=True), bits)
    assert field.values[field.absent] == 0
