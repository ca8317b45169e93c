"""A slow model on a Dask cluster of two worker processes, which both sides use."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import KFold, permutation_test_score

import coursekit as ck

from .harness import LEVEL, Comparison
from .peers import installed


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    boosting = GradientBoostingClassifier(n_estimators=10, max_features="sqrt", random_state=0)
    workers = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with installed("dask.distributed").Client(**workers, dashboard_address=None):
        for name, model, n, p, B in (
            ("boosting", boosting, 200, 50, 99),
            ("boosting", boosting, 1000, 100, 39),
            ("boosting", boosting, 10_000, 100, 9),
            ("random forest", RandomForestClassifier(10, random_state=0), 200, 50, 9),
        ):
            data = model, rng.normal(size=(n, p)), rng.integers(2, size=n)
            ours = partial(_on_cluster, ck.performance_test, *data)
            ours(n_resamples=9)  # so that the workers' imports are not timed
            yield Comparison(
                routine=f"`performance_test`, {name}",
                size=f"{n:,} × {p:,}, 5 folds, B = {B}",
                ours=partial(ours, n_resamples=B),
                peer_name="`permutation_test_score`",
                peer=partial(_on_cluster, permutation_test_score, *data, n_permutations=B),
                agree=lambda ours, peer: np.isclose(ours.statistic, 1 - peer[0]),
                target=LEVEL,
            )


def _on_cluster(test: Any, *data: Any, **options: Any) -> Any:
    with parallel_config(backend="dask"):
        return test(*data, cv=KFold(5), n_jobs=-1, **options)
