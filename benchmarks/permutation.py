"""Tests and estimates of performance beside scikit-learn."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score, permutation_test_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import coursekit as ck

from .harness import Comparison

B = 999


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    def data(n: int, p: int) -> tuple[Any, Any]:
        X = rng.normal(size=(n, p))
        return X, 2 * X[:, 0] / np.sqrt(n) + rng.normal(size=n)

    for n, p, cv, target in (
        (50, 1, LeaveOneOut(), 15_000),
        (2000, 20, KFold(10), 2),
        (100_000, 50, KFold(10), 2),
    ):
        yield _test(
            "least squares", LinearRegression(), *data(n, p), cv, B, 4 if n < 1e4 else 0, target
        )
    for n, p, target in ((100, 200, 2), (433, 483, 2000), (500, 20_000, 2)):
        yield _test("ridge", Ridge(100), *data(n, p), KFold(10), B, 4 if p < 1e4 else 0, target)
    # Where both sides refit, time is proportional to the permutations, so both run fewer.
    for n, p, ours, theirs in ((60, 20, 99, 19), (216, 530, 99, 9), (500, 3000, 29, 0)):
        yield _test("linear SVM", SVC(kernel="linear"), *data(n, p), KFold(10), ours, theirs, 3)
    scaled = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    yield _test("scaler and linear SVM", scaled, *data(216, 530), KFold(10), 99, 9, 3)
    for name, model, count in (
        ("logistic regression", LogisticRegression(), 19),
        ("nearest neighbours", KNeighborsClassifier(), 19),
        ("random forest", RandomForestClassifier(10, random_state=0), 4),
    ):
        for n, p, ours in ((200, 50, count), (1000, 100, 4), (10_000, 100, 3)):
            yield _test(name, model, *data(n, p), KFold(10 if n < 1e4 else 2), ours, ours, 1)
    for n, p in ((100, 5), (1000, 50), (10_000, 50)):
        yield _estimate(*data(n, p))


def _test(
    name: str, model: Any, X: Any, y: Any, cv: Any, ours: int, theirs: int, target: float
) -> Comparison:
    """Compare ``ours`` permutations with ``theirs``, scaled up. With none, time the folds alone."""
    classify = is_classifier(model)
    y = (y > np.median(y)).astype(int) if classify else y
    options = {"cv": cv, "scoring": "accuracy" if classify else "neg_mean_squared_error"}

    def peer() -> float:
        if theirs:
            return (
                classify - permutation_test_score(model, X, y, n_permutations=theirs, **options)[0]
            )
        return classify - cross_val_score(model, X, y, **options).mean()

    return Comparison(
        routine=f"`performance_test`, {name}",
        size=f"{X.shape[0]:,} × {X.shape[1]:,}, {cv.get_n_splits(X)} folds, B = {ours}",
        ours=partial(ck.performance_test, model, X, y, cv=cv, n_resamples=ours, rng=0),
        peer_name="`permutation_test_score`",
        peer=peer,
        # scikit-learn averages over folds, which differs a little when their sizes do.
        agree=lambda result, score: np.isclose(result.statistic, score, rtol=0.02),
        peer_share=(theirs + 1) / (ours + 1),
        target=target,
    )


def _estimate(X: Any, y: Any) -> Comparison:
    def peer() -> float:
        """One of the five whole cross-validations, and five of the 25 pairs of halves."""
        parts = [slice(None), *[slice(0, None, 2), slice(1, None, 2)] * 5]
        options = {"cv": KFold(10, shuffle=True), "scoring": "neg_mean_squared_error"}
        return [-cross_val_score(Ridge(), X[part], y[part], **options).mean() for part in parts][0]  # noqa: RUF015

    return Comparison(
        routine="`performance_estimate`, ridge",
        size=f"{X.shape[0]:,} × {X.shape[1]}",
        ours=partial(ck.performance_estimate, Ridge(), X, y, rng=0),
        peer_name="a loop of `cross_val_score`",
        peer=peer,
        agree=lambda result, mse: result.ci_low < mse < result.ci_high,
        peer_share=0.2,
    )
