"""The explorers of lessons 08 and 10: the tests along a path."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.special import ndtr, ndtri

from .._inputs import Matrix, Vector
from ..plots.comparisons import pvalues
from ..plots.style import line, marker
from ..simulate.paths import Knots, path_pvalues
from .explorer import Explorer, Update, choice, hold_still, slider

__all__ = ["covariance_explorer", "path_tests_explorer"]

_N_REPS, _MOST_STEPS = 2000, 6
_PATH_TESTS = {
    "naive": "naive",
    "selective (polyhedral)": "polyhedral",
    "spacing": "spacing",
    "covariance": "covariance",
}


def covariance_explorer() -> Explorer:
    """The covariance test and its rivals at one step of simulated paths with orthogonal columns."""
    controls = {
        "p": choice("Predictors p", [10, 20, 100, 1000], 20),
        "step": slider("Step k", 1, _MOST_STEPS, 1),
        "signals": slider("Strong signals s", 0, 4, 0),
        "spread": slider("True σ ÷ assumed σ", 0.5, 2.0, 1.0, 0.05),
    }
    return Explorer(_draw_covariance, controls, height=3.0)


def path_tests_explorer() -> Explorer:
    """The four tests of `path_inference` along simulated LAR paths with two signals in ten."""
    controls = {
        "signal": slider("Size of both signals (z)", 0.0, 10.0, 6.0, 0.5),
        "correlation": slider("Correlation", 0.0, 0.9, 0.0, 0.1),
        "step": slider("Step k", 1, _MOST_STEPS, 3),
        "spread": slider("True σ ÷ assumed σ", 0.5, 2.0, 1.0, 0.05),
    }
    return Explorer(_draw_path_tests, controls, height=3.0)


def _pvalue_panel(ax: Axes, labels: Sequence[str]) -> Callable[[Mapping[str, Vector]], None]:
    """Draw empty distribution functions with a legend beside them, and return their updater."""
    pvalues(dict.fromkeys(labels, 0.5), legend=False, ax=ax)
    curves = {curve.get_label(): curve for curve in ax.lines}
    ax.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    ax.legend(loc="center left", bbox_to_anchor=(1.02, 0.5))

    def show(samples: Mapping[str, Vector]) -> None:
        for label, sample in samples.items():
            below = np.searchsorted(np.sort(sample), curves[label].get_xdata(), side="right")
            curves[label].set_ydata(below / len(sample))

    return show


def _rates(samples: Mapping[str, Vector]) -> str:
    return ", ".join(f"{label} {np.mean(values <= 0.05):.1%}" for label, values in samples.items())


@cache
def _largest_noise(n_columns: int) -> Matrix:
    """Return the largest few of n absolute normals, from exponential spacings (Rényi, 1953)."""
    kept = min(n_columns, _MOST_STEPS + 1)
    gaps = np.random.default_rng(8).exponential(size=(_MOST_STEPS + 1, _N_REPS))[:kept]
    tails = -np.expm1(-np.cumsum(gaps.T / (n_columns - np.arange(kept)), axis=1))
    return -ndtri(tails / 2)


def _draw_covariance(figure: Figure) -> Update:
    left, right = figure.subplots(1, 2)
    edges = np.linspace(0, 6, 25)
    bars = left.stairs(np.zeros(24), edges, fill=True, color=line("covariance")["color"], alpha=0.6)
    left.plot(edges, np.exp(-edges), label="Exp(1)", **line("truth"))
    left.set(xlabel="Covariance statistic E", ylabel="Density", xlim=(0, 6), ylim=(0, 2))
    left.set(yticks=[0, 1, 2])
    left.legend(loc="upper right")
    show = _pvalue_panel(right, ["tail ratio", "covariance", "Bonferroni", "naive"])
    strong = np.abs(np.random.default_rng(9).normal(5 + np.arange(4), size=(_N_REPS, 4)))
    hold_still(left, right)

    def update(p: int, step: int, signals: int, spread: float) -> str:
        sizes = np.hstack([strong[:, :signals], _largest_noise(p - signals)])
        ordered = spread * np.sort(sizes, axis=1)[:, ::-1]
        drawn = Knots.from_knots(ordered[:, step - 1], ordered[:, step], p - step + 1)
        statistic = drawn.covariance_statistic
        samples = {
            "tail ratio": drawn.tail_ratio,
            "covariance": np.exp(-statistic),
            "Bonferroni": drawn.bonferroni,
            "naive": 2 * ndtr(-drawn.knot),
        }
        show(samples)
        bars.set_data(np.histogram(statistic, edges)[0] / (_N_REPS * edges[1]))
        left.set_title(f"Mean of E: {statistic.mean():.2f}")
        meaning = "power" if step <= signals else "false alarms"
        return (
            f"Step {step} of {_N_REPS:,} simulated paths. Rejections at the 5% level ({meaning}): "
            f"{_rates(samples)}. No Monte Carlo error exceeds 1.2 points."
        )

    return update


def _draw_path_tests(figure: Figure) -> Update:
    left, right = figure.subplots(1, 2)
    steps = np.arange(1, _MOST_STEPS + 1)
    curves = {
        label: left.plot(steps, steps, **marker(label) | line(label))[0] for label in _PATH_TESTS
    }
    left.axhline(0.05, linewidth=1, **line("truth"))
    left.set(xlabel="Step", ylabel="Rejections at the 5% level", xticks=steps, ylim=(-0.03, 1.03))
    left.set_yticks([0, 0.5, 1])
    left.yaxis.set_major_formatter(PercentFormatter(1))
    show = _pvalue_panel(right, list(_PATH_TESTS))
    hold_still(left, right)

    def update(signal: float, correlation: float, step: int, spread: float) -> str:
        options: dict[str, Any] = {
            "signal": signal,
            "correlation": correlation,
            "sigma": 1 / spread,
        }
        study = path_pvalues(100, 10, 2, n_steps=_MOST_STEPS, n_reps=1000, rng=10, **options)
        tests = {label: getattr(study, name) for label, name in _PATH_TESTS.items()}
        for label, values in tests.items():
            curves[label].set_ydata((values <= 0.05).mean(axis=0))
        samples = {label: values[:, step - 1] for label, values in tests.items()}
        show(samples)
        right.set_title(f"Step {step}")
        return (
            f"Step {step} comes after all the signal in "
            f"{study.all_found[:, step - 1].mean():.0%} of 1,000 simulated paths. Rejections at "
            f"the 5% level: {_rates(samples)}. No Monte Carlo error exceeds 1.6 points."
        )

    return update
