import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import coursekit as ck
from tests.selection import path_oracles as slow


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 12))
def test_region_is_exactly_the_values_that_stay_in_the_polyhedron(seed, n, m):
    rng = np.random.default_rng(seed)
    y, contrast = rng.normal(size=(2, n))
    units = 10.0 ** rng.integers(-8, 8, m)
    A = rng.normal(size=(m, n)) * units[:, None]
    b = A @ y + rng.exponential(size=m) * units
    result = ck.polyhedral_inference(y, A, b, contrast, sigma=2)
    values, inside = slow.probes([result.region], result.estimate, result.se)
    assert ((slow.moved(y, contrast, values) @ A.T <= b).all(axis=1) == inside).all()


def test_agrees_with_the_first_step_on_boston():
    boston, row = ck.datasets.load_boston(), slow.REFERENCE["lar"][0]
    X = boston.X.to_numpy()
    U = slow.unit_columns(X).T
    A = np.vstack([U[12] + U, U[12] - U])
    contrast, sigma = slow.contrasts(X, [12])[0], slow.REFERENCE["sigma"]
    result = ck.polyhedral_inference(
        boston.y, A, 0, contrast, sigma=sigma, alternative="less", confidence_level=0.9
    )
    assert_allclose(result.region, np.array(row["region"], dtype=float))
    assert_allclose(result.pvalue, row["pvalue_selected_sign"], rtol=1e-6)
    assert_allclose([result.ci_low, result.ci_high], row["ci90"])
    assert "between -inf and -0.809" in " ".join(repr(result).split())


def test_pvalue_is_uniform_given_the_event_and_the_naive_interval_fails():
    rng = np.random.default_rng(0)
    mean, contrast = np.array([0.5, -1.0, 0.0]), np.array([1.0, 0.5, -0.3])
    A, b = np.array([[-1, 0, 0.2], [0, -1, 0], [1, 1, 1]]), np.array([-3, 0.5, 9])
    draws = mean + 2 * rng.normal(size=(60_000, 3))
    truth = contrast @ mean
    results = [
        ck.polyhedral_inference(y, A, b, contrast, sigma=2, null_value=truth)
        for y in draws[(draws @ A.T <= b).all(axis=1)][:2000]
    ]
    pvalues = np.array([r.pvalue for r in results])
    assert all(ck.simulate.tally(pvalues < q).consistent_with(q) for q in (0.05, 0.5))
    assert [r.ci_low < truth < r.ci_high for r in results] == (pvalues > 0.05).tolist()
    naive = [r.naive_ci_low < truth < r.naive_ci_high for r in results]
    assert ck.simulate.tally(naive).falls_short_of(0.95)


@pytest.mark.parametrize(
    ("A", "b"), [(np.empty((0, 2)), []), ([[0, 0]], 0), ([[0, 1]], 1), ([[1, 0]], np.inf)]
)
def test_faces_that_never_bind_leave_the_naive_interval(A, b):
    result = ck.polyhedral_inference([3, 1], A, b, [1, 0], sigma=1)
    assert result.region == (-np.inf, np.inf)
    assert result.ci_low == pytest.approx(3 - 1.959964)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2]}, "outside the event: row 0"),
        ({"y": [0.3, 0.1 + 0.2]}, "exact tie"),
        ({"y": [2, 1, 0]}, "one entry per column"),
        ({"b": [0, 0]}, "one entry per row"),
        ({"contrast": [0, 0]}, "all zeros"),
        ({"sigma": -1}, "`sigma`"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"y": [2, 1], "A": [[-1, 1]], "b": [0], "contrast": [1, 0], "sigma": 1}
    with pytest.raises(ValueError, match=message):
        ck.polyhedral_inference(**good | change)


@pytest.mark.parametrize("order", ["C", "F"])
def test_limits_of_a_large_polyhedron_lie_on_its_faces(order):
    rng = np.random.default_rng(0)
    y, contrast = rng.normal(size=(2, 300))
    A = np.asarray(rng.normal(size=(500, 300)), order=order)
    b = A @ y + rng.uniform(1, 2, 500)
    result = ck.polyhedral_inference(y, A, b, contrast, sigma=1)
    for end in result.region:
        moved = y + (end - contrast @ y) * contrast / (contrast @ contrast)
        assert abs((A @ moved - b).max()) < 1e-10


@pytest.mark.parametrize(("entry", "what"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_a_bad_entry_of_a_float_array_of_faces_is_named(entry, what):
    A = np.ones((500, 300))
    A[411, 7] = entry
    with pytest.raises(ValueError, match=f"`A` is {what}.* row 411, column 7"):
        ck.polyhedral_inference(np.zeros(300), A, 1, np.ones(300), sigma=1)
