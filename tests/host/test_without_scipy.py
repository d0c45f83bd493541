"""What scoring computes for itself, to start quickly, against SciPy."""

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are
from scipy.stats import t

from bitbeast.evaluation.student_t import t_quantile
from bitbeast.tasks.pole import lqr


@pytest.mark.parametrize("probability", [0.95, 0.975])
def test_students_t(probability):
    degrees = [*range(1, 40), 199, 9998, 9999]
    ours = [t_quantile(each, probability) for each in degrees]
    assert ours == pytest.approx(t.ppf(probability, degrees), rel=1e-11)


def test_the_regulators_gains(monkeypatch):
    ticks, gains = [0.0001, 0.001, 0.005, 0.01, 0.02, 0.05, 0.2, 1, 10], lqr.gains.__wrapped__
    ours, costs = list(map(gains, ticks)), (np.diag(lqr.STATE_COSTS), lqr.FORCE_COST)
    monkeypatch.setattr(lqr, "_cost_to_go", lambda a, b: solve_discrete_are(a, b, *costs))
    assert ours == list(map(gains, ticks))
