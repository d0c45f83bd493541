"""Which combinations a study runs: all of them, or a D-optimal fraction."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy  # it imports each part on first use

from bitbeast.studies.plan import Plan
from bitbeast_tools.errors import InputError
from bitbeast_tools.process import tracked

MAX_PARAMETERS = 1500
_PASSES, _RIDGE = 3, 1e-3

Term = tuple[int, ...]
"""The numbers of the factors in an effect: one, or two for an interaction."""


def terms(factors: int, interactions: bool) -> list[Term]:
    pairs = combinations(range(factors), 2) if interactions else ()
    return [*((factor,) for factor in range(factors)), *pairs]


def model_matrix(
    cells: np.ndarray, sizes: Sequence[int], effects: Sequence[Term]
) -> scipy.sparse.csr_array:
    """A constant, and a column for each level or pair of levels but the first ones."""
    rows, columns, width = [np.arange(len(cells))], [np.zeros(len(cells), int)], 1
    for term in effects:
        own, shape = cells[:, term].astype(int) - 1, [sizes[factor] - 1 for factor in term]
        rows.append(np.flatnonzero((own >= 0).all(axis=1)))
        columns.append(width + np.ravel_multi_index(tuple(own[rows[-1]].T), shape))
        width += int(np.prod(shape))
    places = np.concatenate(rows), np.concatenate(columns)
    return scipy.sparse.csr_array((np.ones(len(places[0])), places), (len(cells), width))


def _estimable(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """Without the columns that exclusions have made redundant."""
    triangle, order = scipy.linalg.qr((matrix.T @ matrix).toarray(), mode="r", pivoting=True)
    sizes = np.abs(np.diag(triangle))
    return matrix[:, np.sort(order[sizes > 1e-10 * sizes[0]])]


def d_optimal(matrix: scipy.sparse.csr_array, count: int) -> list[int]:
    """`count` different rows that nearly maximise det(X'X): a greedy start, then exchanges."""
    inverse = np.eye(matrix.shape[1]) / _RIDGE
    variance = matrix.sum(axis=1) / _RIDGE
    taken, lots = np.zeros(len(variance), bool), np.random.default_rng(0).random(len(variance))

    def change(row: int, sign: int) -> None:
        direction = (matrix[[row]] @ inverse)[0]
        scale = sign / (1 + sign * variance[row])
        inverse[:] -= scale * np.outer(direction, direction)
        variance[:] -= scale * (matrix @ direction) ** 2
        taken[row] = sign > 0

    def add_best() -> None:
        change(int(np.where(taken, -1, variance * (1 + 1e-6 * lots)).argmax()), 1)

    for _ in tracked(range(count), "Choosing a fraction"):
        add_best()
    for _ in tracked(range(_PASSES), "Improving it"):
        for row in np.flatnonzero(taken).tolist():
            change(row, -1)
            add_best()
    return np.flatnonzero(taken).tolist()


def design(plan: Plan) -> list[list[int]]:
    """A row of level numbers for each cell. Refuses a study that could not be analysed."""
    cells = plan.combinations()
    matrix = model_matrix(cells, plan.sizes, terms(len(plan.sizes), plan.interactions))
    remedy = "; or set interactions = false" * (plan.interactions and len(plan.sizes) > 1)
    if matrix.shape[1] > MAX_PARAMETERS:
        raise InputError(
            f"its model has over {MAX_PARAMETERS:,} parameters; use fewer levels{remedy}"
        )
    mains = model_matrix(cells, plan.sizes, terms(len(plan.sizes), False))
    if _estimable(mains).shape[1] < mains.shape[1]:
        raise InputError(
            "the exclusions tie some factors' levels together, so their effects could not be told "
            "apart; make those one factor, whose levels set several keys"
        )
    parameters, count = (matrix := _estimable(matrix)).shape[1], plan.runs or len(cells)
    if count > len(cells):
        raise InputError(
            f"runs is {count}, but there are {len(cells)} combinations; give replicates instead"
        )
    if count < parameters or count * plan.replicates <= parameters:
        more = "runs" if count < len(cells) else "replicates"
        raise InputError(
            f"too few runs: its model has {parameters} parameters, and needs more runs than "
            f"that, in as many combinations. It has {count * plan.replicates} in {count}. "
            f"Give more {more}{remedy}"
        )
    return (cells if count == len(cells) else cells[d_optimal(matrix, count)]).tolist()
