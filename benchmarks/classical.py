"""The F, score and likelihood ratio tests, beside SciPy, nilearn, MNE, statsmodels and R."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

import coursekit as ck

from .harness import Comparison
from .peers import in_r, installed

B = 999


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    def data(n: int, p: int) -> tuple[Any, Any]:
        X = rng.normal(size=(n, p))
        return X, X[:, 0] / np.sqrt(n) + rng.normal(size=n)

    for n in (50, 1000, 10_000):
        yield from _f_tests(*data(n, 1))
    for n, p in ((50, 5), (2000, 50), (20_000, 100)):
        yield from _classical(*data(n, p))
    for n, p in ((100, 150), (433, 483), (433, 4830), (4330, 483)):
        yield from _random_effects(*data(n, p))
    for size in (999, 10**5, 10**6):
        null = rng.normal(size=size)
        yield Comparison(
            routine="`permutation_pvalue`",
            size=f"{size:,} scores",
            ours=partial(ck.permutation_pvalue, 0.0, null),
            peer_name="a plain loop",
            peer=lambda null=null: (1 + sum(score <= 0 for score in null)) / (1 + len(null)),
            agree=np.isclose,
        )


def _with_scipy(X: Any, y: Any) -> Any:
    """Test by the sum of the squared correlations, which for one column is R²."""
    Z = stats.zscore(X) / len(y)
    return stats.permutation_test(
        (stats.zscore(y),),
        lambda Y, axis: np.sum((Y @ Z) ** 2, axis=axis),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=B,
    )


def _same_pvalue(result: Any, pvalue: Any) -> Any:
    """Allow five standard errors for the difference of two Monte Carlo p-values."""
    return np.abs(result.pvalue - pvalue) < 5 * np.sqrt(0.5 / B)


def _f_tests(X: Any, y: Any) -> Iterator[Comparison]:
    x = X[:, 0] - X.mean()

    def with_scipy() -> float:
        return stats.permutation_test(
            (y,),
            lambda Y, axis: (Y @ x) ** 2,
            permutation_type="pairings",
            alternative="greater",
            n_resamples=B,
        ).pvalue

    def with_nilearn() -> float:
        permuted_ols = installed("nilearn.mass_univariate").permuted_ols
        found = permuted_ols(X, y[:, None], n_perm=B, output_type="dict", verbose=0)
        return 10 ** -found["logp_max_t"].item()

    def with_mne() -> float:
        terms = (x * (y - y.mean()))[:, None]
        return installed("mne.stats").permutation_t_test(terms, B + 1, verbose=False)[1].item()

    coin = f"pvalue(independence_test(y ~ x, distribution = approximate({B})))"
    for null, name, peer in (
        (None, "SciPy's `permutation_test`", with_scipy),
        (None, "nilearn's `permuted_ols`", with_nilearn),
        (None, "R's coin", partial(in_r, coin, packages=("coin",), x=x, y=y)),
        (ck.FlipSigns(), "MNE's `permutation_t_test`", with_mne),
    ):
        yield Comparison(
            routine="`permutation_f_test`" + ", sign flips" * bool(null),
            size=f"n = {len(y):,}, B = {B}",
            ours=partial(ck.permutation_f_test, X, y, null=null, rng=0),
            peer_name=name,
            peer=peer,
            agree=_same_pvalue,
        )


def _random_effects(X: Any, y: Any) -> Iterator[Comparison]:
    size = "{:,} × {:,}".format(*X.shape)
    yield Comparison(
        routine="`score_test`",
        size=f"{size}, B = {B}",
        ours=partial(ck.score_test, X, y),
        peer_name="SciPy's `permutation_test`",
        peer=partial(_with_scipy, X, y),
        agree=lambda ours, peer: np.isclose(ours.statistic, len(y) * peer.statistic),
    )
    # RLRsim needs fewer columns than rows, so a wide X gives way to a square root of XX'.
    code = """
        Z <- scale(X); n <- nrow(Z)
        if (ncol(Z) >= n) Z <- with(eigen(tcrossprod(Z)), t(t(vectors[, -n]) * sqrt(values[-n])))
        RLRTSim(matrix(1, n), Z, sqrt.Sigma = diag(ncol(Z)), nsim = 9999)
    """
    yield Comparison(
        routine="`restricted_lr_test`",
        size=f"{size}, 9,999 draws",
        ours=partial(ck.restricted_lr_test, X, y),
        peer_name="R's RLRsim, the draws only",
        peer=partial(in_r, code, packages=("RLRsim",), X=X),
        agree=lambda ours, draws: (
            abs(np.mean(ours.null_distribution > 1) - np.mean(draws > 1)) < 0.03
        ),
    )


def _classical(X: Any, y: Any) -> Iterator[Comparison]:
    n, p = X.shape

    def fit(columns: Any) -> Any:
        return installed("statsmodels.api").OLS(y, np.column_stack([np.ones(n), columns])).fit()

    def log_factor() -> float:
        return ((n - 1 - p) * np.log1p(n) - (n - 1) * np.log1p(n * (1 - fit(X).rsquared))) / 2

    for routine, field, peer in (
        (ck.f_test, "pvalue", lambda: fit(X).f_pvalue),
        (ck.likelihood_ratio_test, "pvalue", lambda: fit(X).compare_lr_test(fit(X[:, :0]))[1]),
        (ck.bayes_factor, "log_bayes_factor", log_factor),
    ):
        yield Comparison(
            routine=f"`{routine.__name__}`",
            size=f"{n:,} × {p}",
            ours=partial(routine, X, y),
            peer_name="statsmodels' `OLS`",
            peer=peer,
            agree=lambda result, value, field=field: np.isclose(getattr(result, field), value),
        )
