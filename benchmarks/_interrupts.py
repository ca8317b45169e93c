"""The longest wait for an interrupt, in a real kernel, for every routine that can run for long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial

import numpy as np

from tests.kernel import Kernel, new_kernel

from .harness import Timed

WATCHED_SECONDS = 1.5

# Python answers a signal only between calls into compiled code. A timer that rings all the time
# finds the longest such call, which an interrupt at one chosen moment would usually miss.
WATCH = """
import signal, time

def watch():
    rings[:] = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: rings.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)

def longest_silence():
    signal.setitimer(signal.ITIMER_REAL, 0)
    return float(np.diff(rings).max())

rings, forest, first_two = [], RandomForestRegressor(), lambda X, y: [0, 1]
"""

# From the shape of X to calls on X and y, each with a note for the table.
ON_DATA = {
    (500, 200_000): {
        "performance_test(Ridge(), X, y)": "ridge",
        "performance_test(SVC(kernel='linear'), X, y > 0)": "linear SVM",
        "performance_estimate(Ridge(), X, y)": "ridge",
        "score_test(X, y)": "",
        "restricted_lr_test(X, y)": "",
        "regression_path(X, y, max_steps=100)": "",
    },
    (100_000, 50): {
        "performance_test(LinearRegression(), X, y)": "least squares",
        "permutation_f_test(X, y)": "",
        "split_inference(X, y, first_two)": "",
    },
    (5_000, 2_000): {
        "performance_test(LinearRegression(), X, y)": "least squares",
        "f_test(X, y)": "",
        "restricted_lr_test(X, y)": "",
        "cv_lasso(X, y)": "",
        "path_inference(X, y, max_steps=500)": "",
        "fission_inference(X, y, first_two)": "",
    },
    (1_000, 200): {
        "performance_test(forest, X, y, n_jobs=2)": "a forest, two workers",
        "lasso_test(X, y, n_resamples=99_999)": "",
        "lasso_inference(X, y, 0.01, condition='model')": "given the model",
        "uposi_intervals(X, y, [0], design='random', n_resamples=99_999)": "random design",
    },
    (400, 18): {
        "posi_intervals(X, y, [0], n_resamples=99_999)": "",
        "max_t_intervals(X, y, [0])": "",
        "largest_t_model(X, y)": "",
    },
    (5_000_000, 1): {"truncated_inference(2 + abs(y), [(2, np.inf)])": ""},
}
OTHERS = {
    "calibrate(bool, bool, n_reps=10**7)": "10,000,000 replications",
    "power_study('covariate', 4000, [0.1], n_reps=10**5)": "n = 4,000",
    "power_by_sparsity()": "2,499 studies",
    "knots(5000, 2000, k=5, n_reps=1000)": "5,000 × 2,000",
    "path_pvalues(n_steps=5, n_reps=10**6)": "1,000,000 paths",
    "scoreboard({'PoSI': lambda X, y, _: posi_intervals(X, y, [0])})": "200 data sets",
    "slope_pvalues(y[:1000], y.reshape(1000, -1), n_resamples=99_999)": "n = 1,000",
    "read_table(table)": "1,000,000 cells",
}
TABLE = """
import pathlib, tempfile
folder = tempfile.TemporaryDirectory()
table = pathlib.Path(folder.name, "table.csv")
np.savetxt(table, y.reshape(-1, 10), "%.4f", ",", header=",".join("abcdefghij"), comments="")
"""


def long_calls(
    rng: np.random.Generator,
) -> Iterator[tuple[str, str, Callable[[], Kernel]]]:
    """Yield each call, the size of its job, and a function that gives a kernel with its data."""
    with ExitStack() as stack:

        @cache
        def kernel() -> Kernel:
            started = stack.enter_context(new_kernel())
            started.run(f"{WATCH}\nrng = np.random.default_rng({rng.integers(2**32)})")
            return started

        @cache
        def holding(n: int, p: int, more: str = "") -> Kernel:
            kernel().run(f"X, y = rng.random(({n}, {p})) - 0.5, rng.normal(size={n})\n{more}")
            return kernel()

        for (n, p), calls in ON_DATA.items():
            for call, note in calls.items():
                yield call, f"{n:,} × {p:,}" + f", {note}" * bool(note), partial(holding, n, p)
        for call, size in OTHERS.items():
            yield call, size, partial(holding, 10**6, 1, TABLE)


def longest_wait(call: str, kernel: Kernel) -> Timed:
    """Return the wait for one real interrupt, or the longest that an earlier one would have had."""
    kernel.start(f"watch()\nwhile True: {call}")
    time.sleep(WATCHED_SECONDS)
    began = time.perf_counter()
    error = kernel.interrupt()
    seconds = time.perf_counter() - began
    silence = float(kernel.run("longest_silence()"))
    if error != "KeyboardInterrupt":
        raise RuntimeError(f"{call} ended with {error}.")
    return Timed(max(seconds, silence), None)
