# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["sicore==3.0.0", "scikit-learn"]
# ///
"""sicore's p-value for the first selected variable, given the lasso's model. It needs NumPy 1."""

import time
from typing import Any

import numpy as np
import sicore
from sklearn.linear_model import Lasso


def pvalue(X: Any, y: Any, lam: float) -> float:
    Z, y, n = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0)), y - y.mean(), len(y)
    lasso = Lasso(lam, tol=1e-12, fit_intercept=False, warm_start=True, copy_X=False)
    observed = np.flatnonzero(lasso.fit(Z, y).coef_).tolist()

    def select(a: Any, b: Any, z: float) -> Any:
        """Return the model at a + bz, and the range of z over which it and its signs stay."""
        coef = lasso.fit(Z, a + b * z).coef_
        chosen = np.flatnonzero(coef)
        signs, selected = np.sign(coef[chosen]), Z[:, chosen]
        line, bound = np.column_stack([a, b]), np.array([n * lam, 0])
        fit = np.linalg.solve(selected.T @ selected, selected.T @ line - np.outer(signs, bound))
        products = (Z.T @ (line - selected @ fit))[coef == 0]
        level, rate = np.vstack([-signs[:, None] * fit, products - bound, -products - bound]).T
        low = np.max(-level[rate < 0] / rate[rate < 0], initial=-np.inf)
        high = np.min(-level[rate > 0] / rate[rate > 0], initial=np.inf)
        return chosen.tolist(), [[low, high]]

    search = sicore.SelectiveInferenceNorm(y, 1.0, np.linalg.pinv(Z[:, observed])[0])
    return search.inference(select, lambda model: model == observed).p_value


if __name__ == "__main__":
    given, times = np.load("inputs.npz"), []
    arguments = given["X"], given["y"], given["lam"].item()
    while sum(times) < 0.5:
        began = time.perf_counter()
        value = pvalue(*arguments)
        times.append(time.perf_counter() - began)
    np.array([min(times), value]).tofile("result")
