"""Paths and selective inference beside scikit-learn, R's lars and SciPy's root finder."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import Lasso, lars_path

import coursekit as ck

from .harness import Comparison
from .peers import in_r
from .truncated import scipy_interval

SIZES = ((100, 20, 20), (1_000, 200, 50), (5_000, 2_000, 50))  # rows, columns, steps
PEER_INTERVALS = 13
BRENTQ = "`truncnorm` and `brentq`"

R_KNOTS = """
sapply(1:%(n_reps)d, function(i) {
    X <- scale(matrix(rnorm(%(n)d * %(p)d), %(n)d))
    lars(X, rnorm(%(n)d))$lambda[1]
})
"""


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    boston = ck.datasets.load_boston()
    yield _path_inference("the Boston table", boston.X, boston.y, {}, target=20)
    for n, p, steps in (*SIZES, (300, 5_000, 100)):
        X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
        y = X[:, :5] @ [4, -4, 3, -3, 2] / np.sqrt(n) + rng.normal(size=n)
        size = f"{n:,} × {p:,}"
        yield from _paths(f"{size}, {steps} steps", X, y, steps)
        yield _path_inference(f"{size}, {steps} steps", X, y, {"max_steps": steps, "sigma": 1})
        yield from _lasso(size, X, y, np.sqrt(np.log(p) / n))
        yield _polyhedron(n, p, rng)
    for n, p, n_reps in ((1_000, 20, 500), (1_000, 100, 1_000), (1_000, 100, 10_000)):
        yield from _simulations(n, p, n_reps, rng)
    for n_steps in (13, 200, 2_000):
        pvalues = rng.random(n_steps) * np.linspace(0, 1, n_steps)
        yield Comparison(
            routine="`forward_stop`",
            size=f"{n_steps:,} steps",
            ours=partial(ck.forward_stop, pvalues),
            peer_name="a plain loop",
            peer=partial(_plain_forward_stop, pvalues),
            agree=np.equal,
        )


def _standardised(X: Any) -> Any:
    """Return the columns in the order in memory that spares scikit-learn a copy."""
    Z = np.subtract(X, X.mean(axis=0), order="F")
    Z /= np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
    return Z


def _paths(size: str, X: Any, y: Any, steps: int) -> Iterator[Comparison]:
    # Forming all of X'X is the quicker setting only where the path uses much of it.
    gram = "auto" if X.shape[1] <= 5 * steps else None
    peer = partial(
        lars_path, method="lasso", Gram=gram, max_iter=steps, copy_X=False, copy_Gram=False
    )
    yield Comparison(
        routine="`regression_path`, lasso",
        size=size,
        ours=partial(ck.regression_path, X, y, method="lasso", max_steps=steps),
        peer_name="scikit-learn's `lars_path`",
        peer=lambda: peer(_standardised(X), y - y.mean())[0],
        agree=lambda path, lambdas: np.allclose(path.lambdas, lambdas[: len(path.lambdas)]),
    )
    code = f'lars(X, y, "lar", max.steps = {steps}, use.Gram = ncol(X) <= 500)$actions'
    yield Comparison(
        routine="`regression_path`, LAR",
        size=size,
        ours=partial(ck.regression_path, X, y, max_steps=steps),
        peer_name="R's `lars`",
        peer=partial(in_r, code, packages=("lars",), X=X, y=y),
        agree=lambda path, order: np.array_equal(np.add(path.variable, 1), order),
    )
    yield Comparison(
        routine="`regression_path`, forward",
        size=size,
        ours=partial(ck.regression_path, X, y, method="forward", max_steps=steps),
        peer_name="Gram-Schmidt in NumPy",
        peer=partial(_plain_forward, X, y, steps),
        agree=lambda path, coef: np.allclose(path.coef, coef),
    )


def _plain_forward(X: Any, y: Any, steps: int) -> Any:
    """Return the coefficients after each step, from the QR factors of the chosen columns."""
    residuals, order = X - X.mean(axis=0), list[int]()
    R, fits = np.empty((steps, X.shape[1])), np.empty(steps)
    for k in range(steps):
        length = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        length[order] = np.inf
        scores = y @ residuals / length
        order.append(j := int(np.abs(scores).argmax()))
        unit = residuals[:, j] / length[j]
        R[k], fits[k] = unit @ residuals, scores[j]
        residuals -= np.outer(unit, R[k])
    coef = np.zeros_like(R)
    coef[:, order] = np.cumsum(np.linalg.inv(np.triu(R[:, order])) * fits, axis=1).T
    return coef


def _scipy_intervals(estimate: Any, se: Any, low: Any, high: Any) -> Any:
    cases = np.column_stack([estimate, low, high])[:PEER_INTERVALS] / se[:PEER_INTERVALS, None]
    return np.array([scipy_interval(*case) for case in cases]) * se[:PEER_INTERVALS, None]


def _same_intervals(result: Any, ends: Any) -> bool:
    # SciPy loses digits in the longest intervals, so judge by the typical one.
    ours = np.column_stack([result.ci_low, result.ci_high])[: len(ends)]
    return bool(np.median(np.abs(ours / ends - 1)) < 1e-3)


def _path_inference(size: str, X: Any, y: Any, options: Any, target: float = 2) -> Comparison:
    known = ck.path_inference(X, y, **options)
    return Comparison(
        routine="`path_inference`",
        size=size,
        ours=partial(ck.path_inference, X, y, **options),
        peer_name=f"{BRENTQ}, given the regions",
        peer=partial(_scipy_intervals, known.estimate, known.se, *known.region.T),
        agree=_same_intervals,
        peer_share=min(PEER_INTERVALS / len(known.se), 1),
        target=target,
    )


def _limits(slack: Any, rate: Any) -> tuple[float, float]:
    lower = np.max(slack[rate < 0] / rate[rate < 0], initial=-np.inf)
    return lower, np.min(slack[rate > 0] / rate[rate > 0], initial=np.inf)


def _lasso(size: str, X: Any, y: Any, lam: float) -> Iterator[Comparison]:
    sd = X.std(axis=0)

    def given_signs() -> Any:
        Z = _standardised(X)
        coef = Lasso(lam, tol=1e-8, fit_intercept=False, copy_X=False).fit(Z, y - y.mean()).coef_
        chosen = np.flatnonzero(coef)
        inverse = np.linalg.inv(Z[:, chosen].T @ Z[:, chosen])
        estimate, variance = inverse @ (y @ Z[:, chosen]), np.diag(inverse)
        rates = -np.sign(coef[chosen]) * inverse / variance[:, None]
        ends = estimate + np.transpose([_limits(np.abs(coef[chosen]), rate) for rate in rates])
        return _scipy_intervals(*np.array([estimate, np.sqrt(variance), *ends]) / sd[chosen])

    known = ck.lasso_inference(X, y, lam, sigma=1)
    if not known.variable:
        return
    size = f"{size}, {len(known.variable)} selected"
    yield Comparison(
        routine="`lasso_inference`, signs",
        size=size,
        ours=partial(ck.lasso_inference, X, y, lam, sigma=1),
        peer_name=f"`Lasso`, {BRENTQ}",
        peer=given_signs,
        agree=_same_intervals,
    )


def _polyhedron(n: int, m: int, rng: np.random.Generator) -> Comparison:
    y, contrast, A = rng.normal(size=n), rng.normal(size=n), rng.normal(size=(m, n))
    b = A @ y + rng.uniform(1, 2, m)

    def by_hand() -> Any:
        length = np.linalg.norm(contrast)
        z = float(contrast @ y / length)
        low, high = _limits(b - A @ y, A @ contrast / length)
        return length * np.array([scipy_interval(z, z + low, z + high)])

    return Comparison(
        routine="`polyhedral_inference`",
        size=f"{m:,} faces in {n:,} dimensions",
        ours=partial(ck.polyhedral_inference, y, A, b, contrast, sigma=1),
        peer_name=f"NumPy, {BRENTQ}",
        peer=by_hand,
        agree=_same_intervals,
    )


def _simulations(n: int, p: int, n_reps: int, rng: np.random.Generator) -> Iterator[Comparison]:
    size, few = f"{n_reps:,} paths, {n:,} × {p}", 500 if p == 20 else 25
    yield Comparison(
        routine="`simulate.knots`",
        size=size,
        ours=partial(ck.simulate.knots, n, p, n_reps=n_reps, rng=rng),
        peer_name="a loop over R's `lars`",
        peer=partial(in_r, R_KNOTS % {"n_reps": few, "n": n, "p": p}, packages=("lars",)),
        agree=lambda ours, knots: abs(ours.knot.mean() - knots.mean()) < 2.5 / np.sqrt(few),
        peer_share=few / n_reps,
        target=100,
    )

    def loop() -> Any:
        draws = ((rng.normal(size=(n, p)), rng.normal(size=n)) for _ in range(100))
        return np.array([ck.path_inference(*d, max_steps=5, sigma=1).spacing_pvalue for d in draws])

    yield Comparison(
        routine="`simulate.path_pvalues`",
        size=size,
        ours=partial(ck.simulate.path_pvalues, n, p, n_steps=5, n_reps=n_reps, rng=rng),
        peer_name="a loop over `path_inference`",
        peer=loop,
        agree=lambda ours, pvalues: abs(ours.spacing.mean() - pvalues.mean()) < 0.08,
        peer_share=100 / n_reps,
    )


def _plain_forward_stop(pvalues: Any, alpha: float = 0.10) -> int:
    total, kept = 0.0, 0
    for k, pvalue in enumerate(pvalues, start=1):
        total -= math.log1p(-pvalue)
        kept = k if total / k <= alpha else kept
    return kept
