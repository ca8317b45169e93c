"""Let Ctrl-C through during work on a large matrix.

Python answers an interrupt only between two calls into NumPy, and one factorisation can take
minutes. So such work goes to a second thread while this one waits. After an interrupt that thread
finishes its step unobserved.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")

# Factorising an (n, p) matrix takes about np min(n, p) operations. This many are soon over.
BRIEF = 2 * 10**8


def interruptible(work: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that takes a matrix, and changes nothing that outlives its caller."""

    @wraps(work)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        if not any(map(_is_large, arguments)):
            return work(*arguments, **options)
        pool = ThreadPoolExecutor(1)
        # The context holds NumPy's error state.
        future = pool.submit(copy_context().run, lambda: work(*arguments, **options))
        pool.shutdown(wait=False)
        while wait([future], timeout=0.1).not_done:  # Windows cannot interrupt an endless wait
            pass
        return future.result()

    return call


def _is_large(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and value.ndim == 2 and value.size * min(value.shape) > BRIEF
    )
