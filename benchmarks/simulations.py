"""Simulators beside plain loops, and generators beside the draws that they cannot avoid."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import coursekit as ck

from .harness import Comparison

B = 999


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    for n in (50, 400, 4000):
        yield _power(n, rng)
    for n, n_reps in ((50, 200), (400, 200), (400, 2000)):
        yield _slopes(n, n_reps, rng)
    for n_reps in (200, 2_000, 20_000):
        yield _calibrate(n_reps, rng)
    for n_reps in (2_000, 100_000, 1_000_000):
        yield _tally(rng.random(n_reps) < 0.05)
    for n, p in ((100, 10), (1000, 50), (10_000, 50)):
        yield _scoreboard(n, p, rng)
    yield from _generators(rng)


def _left_out_pvalue(x: Any, y: Any, rng: np.random.Generator) -> float:
    """Return the p-value of leave-one-out least squares, with all shuffles in one array."""
    x = x - x.mean()
    Y = np.vstack([y, rng.permuted(np.tile(y, (B, 1)), axis=1)]) - y.mean()
    scores = (Y - np.outer(Y @ x / (x @ x), x)) ** 2 @ (1 - 1 / len(x) - x**2 / (x @ x)) ** -2
    return float(np.mean(scores <= scores[0]))


def _power(n: int, rng: np.random.Generator) -> Comparison:
    r_squared, n_reps, peer_reps = np.linspace(0, 10 / n, 6), 100, 8

    def rejects(r2: float) -> bool:
        x = rng.normal(size=n)
        return _left_out_pvalue(x, np.sqrt(r2 / (1 - r2)) * x + rng.normal(size=n), rng) <= 0.05

    return Comparison(
        routine="`simulate.power_study`",
        size=f"n = {n:,}, six R², {n_reps} replications",
        ours=partial(ck.simulate.power_study, "covariate", n, r_squared, n_reps=n_reps, rng=0),
        peer_name="a loop of vectorised tests",
        peer=lambda: np.mean([rejects(r2) for r2 in r_squared for _ in range(peer_reps)]),
        agree=lambda study, power: abs(study.cv_power.mean() - power) < 0.25,
        peer_share=peer_reps / n_reps,
    )


def _slopes(n: int, n_reps: int, rng: np.random.Generator) -> Comparison:
    x, Y = rng.normal(size=n), rng.normal(size=(n_reps, n))
    return Comparison(
        routine="`simulate.slope_pvalues`",
        size=f"{n_reps:,} responses, n = {n}",
        ours=partial(ck.simulate.slope_pvalues, x, Y, rng=rng),
        peer_name="a loop of vectorised tests",
        peer=lambda: [_left_out_pvalue(x, y, rng) for y in Y[:20]],
        agree=lambda ours, pvalues: np.allclose(ours["leave-one-out"][:20], pvalues, atol=0.13),
        peer_share=20 / n_reps,
    )


def _calibrate(n_reps: int, rng: np.random.Generator) -> Comparison:
    def generate(rng: np.random.Generator) -> Any:
        return rng.normal(size=30)

    def procedure(y: Any) -> Any:
        return 2 * stats.t.sf(abs(y.mean()) / y.std(ddof=1) * np.sqrt(30), 29)

    return Comparison(
        routine="`simulate.calibrate`",
        size=f"{n_reps:,} t-tests",
        ours=partial(ck.simulate.calibrate, procedure, generate, n_reps=n_reps, rng=rng),
        peer_name="the unavoidable loop",
        peer=lambda: ck.simulate.tally([procedure(generate(rng)) <= 0.05 for _ in range(n_reps)]),
        agree=lambda *both: all(result.consistent_with(0.05) for result in both),
        target=0.5,
    )


def _tally(hits: Any) -> Comparison:
    return Comparison(
        routine="`simulate.tally`",
        size=f"{len(hits):,} outcomes",
        ours=partial(ck.simulate.tally, hits),
        peer_name="SciPy's `binomtest`",
        peer=lambda: stats.binomtest(hits.sum(), len(hits)).proportion_ci(),
        agree=lambda ours, ends: np.allclose([ours.ci_low, ours.ci_high], ends),
    )


def _scoreboard(n: int, p: int, rng: np.random.Generator) -> Comparison:
    generate, n_reps = partial(ck.simulate.sparse_regression, n=n, p=p), 50

    def method(X: Any, y: Any, rng: np.random.Generator) -> Any:
        return ck.fission_inference(X, y, lambda X, y: np.argsort(-np.abs(y @ X))[:3], rng=rng)

    def same_widths(board: Any, results: Any) -> bool:
        widths = np.median([result.ci_high - result.ci_low for result in results])
        return bool(np.isclose(np.median(board.widths["fission"]), widths, rtol=0.15))

    return Comparison(
        routine="`simulate.scoreboard`",
        size=f"{n_reps} data sets, {n:,} × {p}",
        ours=partial(ck.simulate.scoreboard, {"fission": method}, generate, n_reps=n_reps, rng=rng),
        peer_name="the unavoidable loop",
        peer=lambda: [method(*generate(rng)[:2], rng) for _ in range(n_reps)],
        agree=same_widths,
        target=0.5,
    )


def _generators(rng: np.random.Generator) -> Iterator[Comparison]:
    """Compare each generator with drawing its normal numbers, and labelling them if it does."""

    def row(name: str, shape: tuple[int, int], ours: Any, part: Any, peer: Any) -> Comparison:
        return Comparison(
            routine=f"`simulate.{name}`",
            size="{:,} × {:,}".format(*shape),
            ours=ours,
            peer_name="its normal draws, unavoidable",
            peer=partial(peer, shape),
            agree=lambda made, noise: part(made).shape == noise[0].shape,
            target=0.5,
        )

    def arrays(shape: tuple[int, int]) -> tuple[Any, Any]:
        return rng.normal(size=shape), rng.normal(size=shape[0])

    def tables(shape: tuple[int, int]) -> tuple[Any, ...]:
        X, y = arrays(shape)
        others = pd.DataFrame(dict(zip("abc", rng.normal(size=(3, len(y))), strict=True)))
        return pd.DataFrame(X, columns=[f"x{j}" for j in range(shape[1])]), pd.Series(y), others

    for n, p in ((100, 10), (1000, 100), (10_000, 100)):
        ours = partial(ck.simulate.sparse_regression, rng, n=n, p=p)
        yield row("sparse_regression", (n, p), ours, lambda made: made[0], arrays)
    for n in (300, 3000, 30_000):
        ours = partial(ck.simulate.adhd_study, n, rng=rng)
        yield row("adhd_study", (n, 20), ours, lambda made: made.X, tables)
    ours = partial(ck.simulate.pain_study, rng=rng)
    # Each value is the sum of a smooth draw and a rough one.
    yield row(
        "pain_study", (433, 483), ours, lambda made: made.X, lambda s: (*tables(s), arrays(s))
    )
    yield row(
        "flexible_trial",
        (168, 128),
        partial(ck.simulate.flexible_trial, rng),
        lambda made: made.values,
        lambda _: (rng.normal(size=(12, 128)).repeat(14, axis=0),),
    )
