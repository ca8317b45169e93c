"""Splitting and fission, beside the same analysis written with statsmodels or R's estimatr."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn.linear_model import LassoCV

import coursekit as ck

from .harness import LEVEL, Comparison
from .peers import in_r, installed
from .simultaneous import correlated

# One cluster for each row makes CR2 Bell and McCaffrey's interval, which statsmodels lacks.
R_SPLIT = """
model <- order(-abs((y[-held] - mean(y[-held])) %*% X[-held, ]))[1:3]
confint(lm(y ~ X[, model]))
confint(lm_robust(y[held] ~ X[held, model], clusters = held, se_type = "CR2"))[-1, ]
"""


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    for n, p in ((100, 10), (2000, 100), (20_000, 200)):
        X, y = correlated(rng, n, p)
        y += X[:, 1] + X[:, 2]
        split = partial(ck.split_inference, X, y, _strongest, rng=0)
        held_out, size = split().held_out, f"{n:,} × {p}"
        yield Comparison(
            routine="`split_inference`, three strongest",
            size=size,
            ours=split,
            peer_name="R's estimatr",
            peer=partial(in_r, R_SPLIT, packages=("estimatr",), X=X, y=y, held=held_out + 1),
            agree=lambda ours, ends: np.allclose(np.r_[ours.ci_low, ours.ci_high], ends),
        )
        # Nearly all the time of a cross-validated lasso is in the user's own fit.
        for name, select, target in (
            ("three strongest", _strongest, 2),
            ("`LassoCV`", _lasso, LEVEL),
        ):
            yield Comparison(
                routine=f"`split_inference`, {name}",
                size=size,
                ours=partial(ck.split_inference, X, y, select, rng=0),
                peer_name="statsmodels, with normal quantiles",
                peer=partial(_statsmodels_split, X, y, select, held_out),
                agree=lambda ours, ends: np.allclose(
                    ours.se, np.diff(ends)[:, 0] / 2 / stats.norm.ppf(0.975)
                ),
                target=target,
            )
        yield Comparison(
            routine="`fission_inference`, three strongest",
            size=size,
            ours=partial(ck.fission_inference, X, y, _strongest, rng=0),
            peer_name="statsmodels",
            peer=partial(_statsmodels_fission, X, y),
            agree=lambda ours, found: np.isclose(ours.sigma, found[1]),
        )


def _strongest(X: Any, y: Any) -> Any:
    return np.argsort(-np.abs((y - y.mean()) @ X))[:3]


def _lasso(X: Any, y: Any) -> Any:
    return np.flatnonzero(LassoCV().fit(X, y).coef_)


def _ols(X: Any, y: Any, **options: Any) -> Any:
    sm = installed("statsmodels.api")
    return sm.OLS(y, sm.add_constant(X)).fit(**options)


def _statsmodels_split(X: Any, y: Any, select: Any, held_out: Any) -> Any:
    chosen = X[:, select(np.delete(X, held_out, axis=0), np.delete(y, held_out))]
    _ols(chosen, y).conf_int()  # the naive intervals, which ours returns too
    return _ols(chosen[held_out], y[held_out], cov_type="HC2").conf_int()[1:]


def _statsmodels_fission(X: Any, y: Any) -> Any:
    sigma = np.sqrt(_ols(X, y).scale)
    w = np.random.default_rng(0).normal(0, sigma, len(y))
    chosen = X[:, _strongest(X, y + w)]
    _ols(chosen, y).conf_int()
    return _ols(chosen, y - w).conf_int()[1:], sigma
