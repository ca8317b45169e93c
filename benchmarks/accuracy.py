"""Relative errors in the tails, beside peers. The reference values come from 60-digit arithmetic.

Run `python -m benchmarks.accuracy`.
"""

import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import brentq

import coursekit as ck

from .truncated import scipy_interval

REFERENCE = Path(__file__).parents[1] / "tests/reference/truncated.json"


def table() -> str:
    """Return the errors in each reference case with one interval, in Markdown."""
    rows = [
        ["z", "Region", "Quantity", "coursekit", "SciPy's `truncnorm`", "Ratio of `norm.cdf`"],
        ["--:", "---", "---", "--:", "--:", "--:"],
    ]
    for case in json.loads(REFERENCE.read_text()):
        rows += _rows(case) if len(case["region"]) == 1 else []
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def _rows(case: dict[str, Any]) -> list[list[str]]:
    z, (lo, hi) = case["z"], map(float, case["region"][0])
    ours = ck.truncated_inference(z, [(lo, hi)], alternative="greater")

    def ratio(mean: float) -> Any:
        start, at, end = stats.norm.cdf(np.array([lo, z, hi]) - mean)
        return (at - start) / (end - start)

    quantities: dict[str, tuple[Any, list[Callable[[], Any]]]] = {
        "interval": (
            case["ci95"],
            [
                lambda: [ours.ci_low, ours.ci_high],
                lambda: scipy_interval(z, lo, hi),
                lambda: scipy_interval(z, lo, hi, cdf=ratio),
            ],
        ),
        "MLE": (case["mle"], [lambda: ours.mle, lambda: _scipy_mle(z, lo, hi)]),
        "p-value": (
            case["pvalue_greater"],
            [lambda: ours.pvalue, lambda: stats.truncnorm.sf(z, lo, hi), lambda: 1 - ratio(0)],
        ),
    }
    return [
        [f"{z:.10g}", f"{lo:g} to {hi:g}", name, *(_error(c, right) for c in calls), "–"][:6]
        for name, (right, calls) in quantities.items()
        if np.all(right) and (z > 8 or z - lo < 0.001)
    ]


def _scipy_mle(z: float, lo: float, hi: float) -> float:
    reach = 10 + 4 / min(z - lo, hi - z)
    return brentq(lambda m: stats.truncnorm.mean(lo - m, hi - m, m) - z, z - reach, z + reach)


def _error(call: Callable[[], Any], right: Any) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            error = np.max(np.abs(np.divide(call(), right) - 1))
    except (ValueError, RuntimeError):
        return "fails"
    # The reference is stored to twelve digits.
    return "NaN" if np.isnan(error) else "< 1e-11" if error < 1e-11 else f"{error:.0e}"


if __name__ == "__main__":
    print(table())
