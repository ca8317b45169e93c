"""Least squares on a set of columns that grows and shrinks, for one problem or a batch at once.

Shapes are those of one problem. In a batch of B, every array also has a last axis of length B,
so that one number per problem broadcasts against it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import norm

from .._inputs import Array, Indices, Matrix, Vector
from ._regression import Regression

# The index of one column in each problem: (j,) for one problem, and (j, arange(B)) for a batch.
Entry: TypeAlias = tuple[Any, ...]

# Reading X takes longer than multiplying by it, so each reading serves this many rows of X'X.
_PREFETCH = 32


class Problems(NamedTuple):
    """All that a path needs to know of a regression on p centred columns of unit length.

    ``gram_row(column, score)`` returns that row of X'X. The rows of the other columns with high
    scores are likely to be asked for next. ``xty`` is X'y. ``varies`` marks the columns that are
    not constant, ``rank`` bounds the rank of X, and ``size``, the length of y, sets the scale of
    rounding errors. A batch shares those three.
    """

    gram_row: Callable[[Any, Array], Array]
    xty: Array
    varies: np.ndarray
    rank: int
    size: float


def as_problem(data: Regression) -> Problems:
    """Describe one regression. Rows of X'X are computed as they are needed."""
    X = data.X
    n, p = X.shape
    rows: dict[int, Vector] = dict(enumerate(X.T @ X)) if p <= 4 * _PREFETCH else {}

    def gram_row(column: int, score: Vector) -> Vector:
        if column not in rows:
            priority = score.copy()
            priority[list(rows)], priority[column] = -np.inf, np.inf
            likely = np.argpartition(priority, -_PREFETCH)[-_PREFETCH:]
            rows.update(zip(likely.tolist(), X.T[likely] @ X, strict=True))
        return rows[column]

    varies = X[0] != 0
    varies[~varies] = X[:, ~varies].any(axis=0)
    return Problems(gram_row, data.y @ X, varies, min(n - 1, p), norm(data.y))


class ActiveSet:
    """Gram-Schmidt on the active columns X_A, carried out on inner products alone.

    Each column that enters adds a unit vector q, orthogonal to the earlier ones. We never form q.
    We store one row of p numbers for it: q'x for each inactive column x, and for the active ones
    the weights w that make q = X_A w.

    Attributes
    ----------
    value, slope : arrays of shape (p,)
        Along the present segment of the path, ``value + λ * slope`` is an inactive column's inner
        product with the residual, and minus an active column's coefficient.
    signs, inactive : arrays of shape (p,)
        The sign of each active column, with 0 for the others; and 1 for just those others.
    distance : array of shape (p,)
        The squared length of each column's residual on the active columns, or less if that is 0.
    direction : array of shape (p,)
        q'X for the latest q.
    """

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.value = problems.xty.copy("K")
        self.slope, self.signs, self.direction = (np.zeros_like(self.value) for _ in range(3))
        self.inactive = np.ones_like(self.value)
        self.distance = (self.inactive.T * problems.varies).T
        self._rows = self._room_for(16)
        self._n_rows = 0

    def inverse_gram(self, columns: Indices) -> Matrix:
        """Return (X_A'X_A)⁻¹ for one problem, with its active columns in the given order."""
        weights = self._rows[: self._n_rows, columns]
        return weights.T @ weights

    def add(self, entry: Entry, sign: Any, gram_row: Array) -> None:
        """Add one column to each problem, or nothing where ``sign`` is 0."""
        k = self._n_rows
        if k == len(self._rows):
            old, self._rows = self._rows, self._room_for(4 * k)
            self._rows[:k] = old
        earlier, row = self._rows[:k], self._rows[k]
        self._n_rows += 1

        enters = abs(sign)
        stays = 1 - enters
        scale = enters / (enters * self.distance[entry] + stays) ** 0.5
        fit, lean = scale * self.value[entry], scale * (sign - self.slope[entry])
        overlap = earlier[:, *entry]
        np.multiply(gram_row, self.inactive, out=row)
        row -= np.matvec(earlier.T, overlap.T).T
        row *= scale
        self.direction = row * self.inactive
        self.distance -= self.direction * self.direction

        # From here on the column's entries are weights, and it has none in the earlier rows.
        earlier[:, *entry] = overlap * stays
        row[entry] = scale
        for state in (self.value, self.slope, self.inactive, self.distance):
            state[entry] *= stays
        self.signs[entry] += sign
        self.value -= fit * row
        self.slope += lean * row
        if self._n_rows >= self.problems.rank:
            spanning = np.vecdot(self.signs, self.signs, axis=0) == self.problems.rank
            np.minimum(self.distance, 0.0, out=self.distance, where=spanning)

    def drop(self, entry: Entry, gram_row: Vector) -> None:
        """Remove a column from one problem, by projecting out what that column alone adds."""
        column, *problem = entry
        rows, value, slope, signs, inactive, distance = (
            state[..., *problem]
            for state in (
                self._rows[: self._n_rows],
                self.value,
                self.slope,
                self.signs,
                self.inactive,
                self.distance,
            )
        )
        length = norm(rows[:, column])
        mixture = rows[:, column] / length
        lost = mixture @ rows
        rows -= mixture[:, None] * lost
        distance += inactive * lost**2
        fit, lean = -value[column] / length, slope[column] / length
        value += fit * lost
        slope -= lean * lost

        value[column], slope[column] = fit / length, signs[column] - lean / length
        distance[column], signs[column], inactive[column] = length**-2, 0.0, 1.0
        rows[:, column] = rows @ (gram_row * (1 - inactive))

    def _room_for(self, n_rows: int) -> Array:
        """Return empty rows, each of which lies in one piece of memory."""
        return np.empty((n_rows, *self.value.T.shape)).swapaxes(1, -1)
