"""The cross-validated lasso and its permutation test, beside R's glmnet."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import coursekit as ck
from coursekit.prediction._study import prepare_study

from .harness import Comparison, Timed
from .peers import in_r

N_RESAMPLES = 999


def glmnet(X: Any, Y: Any, folds: Any) -> Timed:
    """Return cv.glmnet's smallest error for each row of Y, timed after a call that warms R up."""
    code = """
        cv.glmnet(X[, 1:2], Y[1, ], foldid = folds)
        began <- Sys.time()
        apply(Y, 1, function(y) min(cv.glmnet(X, y, foldid = folds)$cvm))
    """
    return in_r(code, packages=("glmnet",), X=X, Y=Y, folds=folds + 1)


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    def noise(n: int, p: int) -> tuple[Any, Any]:
        return rng.normal(size=(n, p)), rng.normal(size=n)

    study = ck.simulate.pain_study(rng=rng)
    pain, within = (study.X.to_numpy(), study.y.to_numpy()), ck.Permute(within=study.groups)
    yield _one_fit("noise", *noise(100, 20))
    yield _one_fit("noise", *noise(433, 483))
    yield _one_fit("pain study", *pain)
    yield _one_fit("noise", *noise(4330, 483))
    yield _one_fit("noise", *noise(433, 4830))
    yield _one_fit("noise", *noise(433, 1150))
    yield _one_fit("noise", *noise(40, 8000))
    X, y = noise(150, 3000)
    X += rng.normal(size=(150, 1))
    yield _one_fit("correlated, with signal", X, y + X[:, :8] @ np.tile([1, -1], 4))

    yield _test("noise", *noise(100, 20), share=40, target=2)
    yield _test("noise", *noise(433, 483), target=50)
    yield _test("pain study", *pain, null=within, target=50)
    yield _test("noise", *noise(433, 483), early_stop=False, target=2, n_resamples=199)
    yield _test("pain study", *pain, null=within, early_stop=False, target=2, n_resamples=199)
    yield _test("noise", *noise(4330, 483), share=1, target=2, n_resamples=99)

    yield Comparison(
        routine="`simulate.power_by_sparsity`",
        size="2,499 studies, 150 × 200",
        ours=partial(ck.simulate.power_by_sparsity, [1], rng=rng),
        peer_name="a loop over `cv.glmnet`",
        peer=partial(glmnet, noise(150, 200)[0], noise(10, 150)[0], np.arange(150) % 5),
        agree=lambda ours, peer: ours[1].n_reps == 500 and abs(peer.mean() - 1) < 0.2,
        peer_share=10 / 2499,
    )


def _one_fit(name: str, X: Any, y: Any) -> Comparison:
    folds = np.arange(len(y)) % 10
    return Comparison(
        routine="`cv_lasso`",
        size=f"{len(X):,} × {X.shape[1]:,}, {name}",
        ours=partial(ck.cv_lasso, X, y, cv=folds),
        peer_name="`cv.glmnet`",
        peer=partial(glmnet, X, y[None], folds),
        agree=lambda ours, peer: np.isclose(ours.mse.min(), peer[0], rtol=0.01),
        target=1,
    )


def _test(
    name: str,
    X: Any,
    y: Any,
    *,
    target: float,
    null: Any = None,
    early_stop: bool = True,
    share: int = 4,
    n_resamples: int = N_RESAMPLES,
) -> Comparison:
    """Give glmnet the first ``share`` of the very permutations that the test draws."""
    options = {"cv": np.arange(len(y)) % 10, "null": null, "rng": 0}
    study = prepare_study(X, y, **options)
    Y = study.null.responses(study.null.arrangements.draw(share, np.random.default_rng(study.seed)))
    return Comparison(
        routine="`lasso_test`" + ", whole paths" * (not early_stop),
        size=f"{len(X):,} × {X.shape[1]:,}, {name}, {n_resamples} permutations",
        ours=partial(
            ck.lasso_test, X, y, n_resamples=n_resamples, early_stop=early_stop, **options
        ),
        peer_name="a loop over `cv.glmnet`",
        peer=partial(glmnet, X, Y, options["cv"]),
        agree=lambda ours, peer: np.allclose(ours.null_distribution[:share], peer, rtol=0.02),
        peer_share=share / (n_resamples + 1),
        target=target,
    )
