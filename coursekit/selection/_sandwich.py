"""Standard errors that need neither a linear mean nor equal variances, for rows or clusters."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._inputs import Array, Indices, Matrix, Vector, as_labels, check_same_rows
from ._chosen import Fit

_FITTED_EXACTLY = 1e-9


class Units(NamedTuple):
    """The independent units of a study: its rows, or clusters of them, coded 0, 1, ..."""

    codes: Indices
    size: int

    @property
    def clustered(self) -> bool:
        """Whether any unit has several rows."""
        return self.size < len(self.codes)

    @property
    def noun(self) -> str:
        """What to call a unit."""
        return "group" if self.clustered else "row"

    def adder(self) -> csr_array:
        """Return the (units, n) matrix that adds up the rows of each unit."""
        n = len(self.codes)
        return csr_array((np.ones(n), (self.codes, np.arange(n))), shape=(self.size, n))


def as_units(groups: Any, X: Any, y: Any, n: int) -> Units:
    """Check ``groups`` against the data as the user gave them. Without it, rows are the units."""
    if groups is None:
        return Units(np.arange(n), n)
    check_same_rows(X=X, y=y, groups=groups)
    codes, labels = as_labels(groups, "groups")
    return Units(codes, len(labels))


def check_enough(units: Units, least: int, purpose: str) -> None:
    """Refuse to estimate a variance from a handful of units."""
    if units.size < least:
        given = "`groups` has" if units.clustered else "`X` has"
        raise ValueError(
            f"{purpose} needs at least {least} independent {units.noun}s, and {given} {units.size}."
        )


def sandwich(fit: Fit, units: Units) -> tuple[Vector, Vector]:
    """Return each coefficient's robust standard error, and its degrees of freedom.

    This is Bell and McCaffrey's (2002) small-sample form, HC2 or CR2. Least squares pulls the fit
    towards each unit, so its residuals are stretched back. The degrees of freedom count how many
    units the standard error in effect rests on.
    """
    n = len(fit.residual)
    basis = np.vstack([np.full(n, n**-0.5), fit.basis.T]).T
    weights = _stretched_weights(fit, basis, units)
    adder = units.adder() if units.clustered else None

    def total(terms: Matrix) -> Matrix:
        return terms if adder is None else adder @ terms

    se = np.linalg.norm(total(weights * fit.residual[:, None]), axis=0)
    df = np.empty(len(se))
    for j, squares in enumerate(total(weights**2).T):
        # With equal variances, the units' terms have covariance diag(squares) - fitted @ fitted.T.
        fitted = total(basis * weights[:, j, None])
        lost = np.einsum("ij,ij->i", fitted, fitted)
        overlap = fitted.T @ fitted
        spread = squares @ (squares - 2 * lost) + np.vdot(overlap, overlap)
        df[j] = (squares - lost).sum() ** 2 / spread
    return se, np.maximum(df, 1.0)


def _stretched_weights(fit: Fit, basis: Matrix, units: Units) -> Matrix:
    """Multiply each unit's weights by (I - H)^(-1/2), where H is its block of the hat matrix."""

    def stretch(leverage: Array, along: Array) -> Array:
        """Stretch the weights (..., k) that lie along directions with these leverages (...)."""
        exact = leverage > 1 - _FITTED_EXACTLY
        unseen = np.flatnonzero((np.abs(along[exact]) > 1e-6 * fit.unit_se).any(axis=0))
        if len(unseen):
            raise ValueError(
                f"The coefficient of {fit.names[unseen[0]]!r} rests on a single {units.noun}, "
                "which the model fits exactly, so the data say nothing of its error. "
                "Leave that variable out, or merge it with a similar one."
            )
        return along / np.sqrt(np.where(exact, 1.0, 1 - leverage))[..., None]

    if not units.clustered:
        return stretch(np.einsum("ij,ij->i", basis, basis), fit.weights)
    stretched = fit.weights.copy()
    sizes = np.bincount(units.codes)
    order, starts = np.argsort(units.codes, kind="stable"), np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        axes, singular, _ = np.linalg.svd(basis[rows], full_matrices=False)
        along = axes.mT @ fit.weights[rows]
        stretched[rows] += axes @ (stretch(singular**2, along) - along)
    return stretched
