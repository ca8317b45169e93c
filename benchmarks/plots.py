"""Every plot, drawn and saved, beside what matplotlib needs for its axes and for the saving."""

import gc
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, partial
from io import BytesIO
from time import perf_counter
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression, RidgeClassifier

import coursekit as ck
from coursekit._seeds import seeded_by
from coursekit.plots.style import STYLE
from coursekit.widgets._quiz import QUIZZES
from coursekit.widgets.explorer import slider

from .harness import Comparison, Timed

Arguments = dict[str, tuple[Any, ...]]

KEYWORDS = {"two_penalties": {"truth": 1}}


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    plt.switch_backend("agg")
    with mpl.rc_context(STYLE):
        yield _style()
        yield from _widgets(rng)
        for name, arguments in _illustrations(rng).items():
            yield _plot(name, "a lesson's figure", arguments)
        for n, p, rows in ((2_000, 20, 5), (20_000, 200, 15), (200_000, 2_000, 50)):
            for size, plots in _of_results(n, p, rows, rng).items():
                yield from (_plot(name, size, arguments) for name, arguments in plots.items())


def _plot(name: str, size: str, arguments: tuple[Any, ...]) -> Comparison:
    """Both sides end by saving the same figure, so that is timed once and added to each."""

    def draw() -> Figure:
        figure = np.ravel(getattr(ck.plots, name)(*arguments, **KEYWORDS.get(name, {})))[0].figure
        plt.close(figure)
        return figure

    @cache
    def saved() -> Timed:
        return _timed(partial(_save, draw()))

    def ours() -> Timed:
        seconds, figure = _timed(draw)
        return Timed(seconds + saved().seconds, figure)

    @cache
    def baseline() -> Timed:
        figure = saved().value
        seconds = min(_timed(partial(_empty_like, figure)).seconds for _ in range(2))
        return Timed(seconds + saved().seconds, figure)

    return Comparison(
        routine=f"`plots.{name}`",
        size=size,
        ours=ours,
        peer_name="making its axes and saving it, unavoidable",
        peer=baseline,
        agree=lambda a, b: a.axes[0].has_data() and _parts(a) == _parts(b),
        target=0.5,
    )


def _timed(call: Callable[[], Any]) -> Timed:
    gc.disable()  # as timeit does, or one figure pays for clearing away all the earlier ones
    try:
        began = perf_counter()
        value = call()
        return Timed(perf_counter() - began, value)
    finally:
        gc.enable()


def _save(figure: Figure) -> Figure:
    figure.savefig(BytesIO(), format="png")
    return figure


def _empty_like(figure: Figure) -> None:
    plt.close(plt.subplots(1, len(figure.axes), figsize=figure.get_size_inches())[0])


def _parts(figure: Figure) -> list[int]:
    return [len(ax.get_children()) for ax in figure.axes]


def _style() -> Comparison:
    def ours() -> Any:
        ck.plots.use_style()
        look = ck.plots.line("naive") | ck.plots.marker("naive")
        return finish(ck.plots.panels(), mec=ck.plots.colour("naive"), **look)

    def by_hand() -> Any:
        mpl.rcParams.update(STYLE)
        return finish(plt.subplots()[1], color="#D55E00", marker="X", linestyle="none")

    def finish(ax: Any, **look: Any) -> Any:
        (points,) = ax.plot([0, 1], **look)
        plt.close(ax.figure)
        return points.get_mec(), points.get_marker(), ax.figure.bbox.bounds

    names = "use_style", "panels", "colour", "line", "marker"
    return Comparison(
        routine=", ".join(f"`plots.{name}`" for name in names),
        size="one series",
        ours=ours,
        peer_name="the same calls to matplotlib, unavoidable",
        peer=by_hand,
        agree=lambda a, b: a == b,
        target=0.5,
    )


def _widgets(rng: np.random.Generator) -> Iterator[Comparison]:
    name, y = str(rng.integers(10**9)), rng.random(100)

    def draw(figure: Figure) -> Any:
        (curve,) = figure.subplots().plot(y)
        return lambda power: str(curve.set_ydata(y**power))

    def still() -> Figure:
        draw(figure := Figure())(2)
        return _save(figure)

    row = partial(Comparison, target=0.5)
    yield row(
        routine="`widgets.Explorer`",
        size="one curve and one slider",
        ours=lambda: ck.widgets.Explorer(draw, {"power": slider("Power", 1, 3, 2)}).figure,
        peer_name="drawing and saving its figure, unavoidable",
        peer=still,
        agree=lambda *both: np.array_equal(*(f.axes[0].lines[0].get_ydata() for f in both)),
    )
    yield row(
        routine="`widgets.quiz`",
        size="lesson 07's, as HTML",
        ours=lambda: ck.widgets.quiz("07")._repr_html_(),
        peer_name="reading its file, unavoidable",
        peer=lambda: tomllib.loads((QUIZZES / "07.toml").read_text("utf-8")),
        agree=lambda html, questions: html.count("✓") == len(questions),
    )
    yield row(
        routine="`widgets.trial_of`",
        size="one player",
        ours=partial(ck.widgets.trial_of, name),
        peer_name="simulating the trial, unavoidable",
        peer=lambda: ck.simulate.flexible_trial(seeded_by(name, "hunt")),
        agree=lambda a, b: np.array_equal(a.pvalues(), b.pvalues()),
    )


def _of_results(n: int, p: int, rows: int, rng: np.random.Generator) -> dict[str, Arguments]:
    """Return, by size, the arguments of the plots that readers use on results of their own."""
    X, y, z = rng.normal(size=(200, p)), rng.normal(size=200), rng.normal(size=n)
    scan = pd.DataFrame({"chromosome": np.arange(n) * 19 // n + 1, "megabase": rng.random(n) * 150})
    tests = ck.path_inference(X, y, max_steps=rows, sigma=1)
    return {
        f"{n:,} values": {
            "null_histogram": (ck.permutation_f_test(X[:30, :1], y[:30], n_resamples=n, rng=rng),),
            "pvalues": ({"naive": rng.random(n) ** 2, "selective": rng.random(n)},),
            "exponential_quantiles": (rng.exponential(size=n),),
            "manhattan": (scan.assign(z=z), 3),
            "z_quantiles": ({"naive": 1.2 * z, "allowing for kinship": z},),
        },
        f"{p:,} columns": {
            "coefficient_path": (ck.regression_path(X, y, method="lasso", max_steps=rows),),
            "correlation_path": (X, y),
        },
        f"{23 * p:,} coefficients": {"coefficient_map": (rng.normal(size=23 * p),)},
        f"{rows} rows": {
            "intervals": ({"naive": z[:rows] + np.c_[[0, -2, 2]], "selective": tests},),
            "selected_intervals": (tests,),
            "rates": (ck.simulate.tally(dict(enumerate(rng.random((rows, 500)) < 0.05))),),
        },
    }


def _illustrations(rng: np.random.Generator) -> Arguments:
    """Return the arguments of the other plots, at about the sizes of their lessons."""
    X, y, (z, w) = rng.normal(size=(60, 8)), rng.normal(size=60), rng.normal(size=(2, 5000))
    x, uniform, dti = X[:, 0], rng.random((2000, 168)), ck.datasets.load_dti()
    pvalues = {"leave-one-out": uniform[:, 0], "F-test": uniform[:, 1]}
    rates = ck.simulate.tally({name: values < 0.95 for name, values in pvalues.items()})
    tests, curves = ck.path_inference(X, y), pd.DataFrame(np.sort(X, axis=0))
    shuffles = ck.performance_test(LinearRegression(), X, y, rng=0), ck.permutation_f_test(X, y)
    auc = ck.performance_estimate(RidgeClassifier(), X, y > 0, score="auc", n_resamples=5)
    lasso = ck.lasso_inference(X, y + x, 0.05, condition="model")
    methods = {"PoSI": lambda X, y, rng: ck.posi_intervals(X, y, [0], max_size=1, rng=rng)}
    return {
        "auc_intervals": (dict.fromkeys("abc", auc),),
        "best_lines": (np.exp, {"left": x - 1, "right": x + 1}),
        "binomial_failure": (X[:, :2], rng.permutation(60), rng.binomial(60, 0.5, 2000)),
        "bootstrap_law": (z, w),
        "coefficient_across_models": (z, "x"),
        "confounded_feature": (ck.simulate.adhd_study(rng=rng),),
        "constant_growth": (curves.iloc[::6, :4],),
        "coverage_curves": (dict.fromkeys(range(8), rates),),
        "coverage_panels": (dict.fromkeys("abc", rates),),
        "cv_curve": (ck.cv_lasso(X, y, rng=rng),),
        "every_analysis": (ck.simulate.flexible_trial(rng),),
        "evidence_paths": (dict.fromkeys("ab", X[:20, :2]),),
        "fission_copies": (z, z + w, z - w, z + w > 2),
        "forward_stop_curve": (tests.pvalue,),
        "freedman_lane_steps": (x, y),
        "interval_widths": ({"selective": 1 / uniform[:, 0]}, uniform[:, 0]),
        "largest_statistic": (abs(z), {"naive": 2, "PoSI": 3}),
        "lasso_along_line": (np.sort(y), curves, lasso, lasso.variable[0]),
        "lasso_events": ([2.8, 0.3], 0.4, 1.8),
        "left_out_predictions": (x[:20], {"real": (x + y)[:20], "shuffled": y[:20]}),
        "left_out_residual": (x[:12], y[:12], 11),
        "likelihood_blow_up": (np.arange(29.0, -1, -1), 30),
        "observed_and_shuffled": (dict.fromkeys("abc", abs(X[:, :2])),),
        "overshoot": ([1, 2, 4, 8],),
        "pivot_curve": (3.2, 3),
        "posi_polygons": (),
        "power_by_direction": (2.5,),
        "power_by_level": (pvalues,),
        "power_by_size": ({"z": (z, w + 2)},),
        "power_by_sparsity": (dict.fromkeys((1, 3, 10, 30), rates),),
        "power_curves": (ck.simulate.power_study("covariate", 50, [0, 0.1, 0.2], n_reps=50),),
        "retest": (dict.fromkeys("ab", X[:, :2]),),
        "rows_per_group": (dti,),
        "run_in_time": (ck.datasets.load_haxby(), "bottle", "scissors"),
        "scheme_diagram": (),
        "score_against_f": (dict.fromkeys("ab", shuffles),),
        "scores": (ck.simulate.scoreboard(methods, n_reps=20, rng=rng),),
        "selected_law": (3, 0.25),
        "selected_likelihood": (3.2, 3),
        "size_against_looks": (uniform,),
        "size_by_level": (pvalues,),
        "subject_clouds": (dict.fromkeys("abcdef", (x, y, np.arange(60) // 6)),),
        "tract_profiles": (dti,),
        "truncation_limits": (tests,),
        "two_penalties": (np.exp(x), np.exp(y)),
        "uposi_region": (ck.uposi_intervals(X, y, [0, 1], rng=rng),),
        "wilks_error": (rng.chisquare(10, 5000), 30, 10),
        "winner_and_bar": (z + 1, abs(w), 1, 1.5),
        "winner_events": ([3, 1], 0.5),
        "winners": (z + 1.5, 1.5, 3),
    }
