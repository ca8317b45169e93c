import json
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import coursekit as ck
from tests.selection import oracle

INF = np.inf
REFERENCE = json.loads((Path(__file__).parents[1] / "reference/truncated.json").read_text())


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@st.composite
def problems(draw):
    """A point inside up to four intervals: wide or slivers, near zero or far out."""
    end = draw(st.sampled_from([-1, 1])) * draw(powers_of_ten(-2, 2.5))
    region = []
    for _ in range(draw(st.integers(1, 4))):
        width = draw(powers_of_ten(-7, 1.5))
        region.append([end, end + width])
        end += width + draw(powers_of_ten(-3, 2))
    lo, hi = draw(st.sampled_from(region))
    inset = (hi - lo) * draw(powers_of_ten(-4, -0.3))
    z = draw(st.sampled_from([lo + inset, hi - inset]))
    region[0][0] = draw(st.sampled_from([region[0][0], -INF]))
    region[-1][1] = draw(st.sampled_from([region[-1][1], INF]))
    return z, region, draw(powers_of_ten(-1, 1))


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: f"{case['z']}-{len(case['region'])}")
def test_reference_values_hold(case):
    region = [(float(lo), float(hi)) for lo, hi in case["region"]]
    result = ck.truncated_inference(case["z"], region)
    greater = ck.truncated_inference(case["z"], region, alternative="greater")
    np.testing.assert_allclose(
        [result.pvalue, greater.pvalue, result.ci_low, result.ci_high],
        [case["pvalue_two_sided"], case["pvalue_greater"], *case["ci95"]],
        rtol=1e-9,
    )
    assert result.mle == pytest.approx(case["mle"], rel=1e-9)
    assert result.median_unbiased == pytest.approx(case["median_unbiased"], rel=1e-9)


@given(problems(), st.floats(-1, 1), powers_of_ten(-1, 4))
@settings(max_examples=80)
def test_distribution_matches_mpmath(problem, direction, distance):
    z, region, sd = problem
    mean = z + direction * distance
    law = ck.TruncatedNormal(region, mean, sd)
    below, above = oracle.tails(z, region, mean, sd)
    for got, right in [(law.logcdf(z), mpmath.log(below)), (law.logsf(z), mpmath.log(above))]:
        assert got == pytest.approx(float(right), rel=1e-8, abs=1e-12)
    assert [law.cdf(z), law.sf(z), law.pdf(z)] == pytest.approx(
        [float(below), float(above), float(oracle.density(z, region, mean, sd))],
        rel=1e-7,
        abs=1e-300,
    )
    assert law.expectation() == pytest.approx(float(oracle.expectation(region, mean, sd)), rel=1e-9)


@given(problems(), st.sampled_from([0.5, 0.95, 0.999999]))
@settings(max_examples=80)
def test_each_root_solves_its_equation_in_mpmath(problem, level):
    z, region, sd = problem
    result = ck.truncated_inference(z, region, sd=sd, confidence_level=level)

    def around(root):
        margin = 1e-7 * (abs(root - z) + sd)
        return root - margin, root + margin

    roots = result.ci_low, result.median_unbiased, result.ci_high
    for root, upper_tail in zip(roots, [(1 - level) / 2, 0.5, (1 + level) / 2], strict=True):
        before, after = (oracle.tails(z, region, mean, sd)[1] for mean in around(root))
        assert before < upper_tail < after
    before, after = (oracle.expectation(region, mean, sd) for mean in around(result.mle))
    assert before < z < after


@given(
    problems(), st.floats(-1, 1), powers_of_ten(-1, 6), powers_of_ten(-200, -0.31), st.booleans()
)
@example((-0.9, [[-1.0, 0.0]], 10**-0.5), 0.0625, 10**4.75, 0.01, False)
@settings(max_examples=80)
def test_quantiles_match_mpmath(problem, direction, distance, tail, upper):
    z, region, sd = problem
    mean = z + direction * distance
    q = 1 - max(tail, 1e-15) if upper else tail
    x = ck.TruncatedNormal(region, mean, sd).ppf(q)
    assert any(lo <= x <= hi for lo, hi in region)
    margin = 1e-7 * sd / (1 + abs(x - mean) / sd) + 4 * np.spacing(abs(x))
    before, after = (oracle.tails(t, region, mean, sd)[0] for t in (x - margin, x + margin))
    assert before <= q <= after


def test_solver_converges_on_many_awkward_regions():
    rng = np.random.default_rng(0)
    ends = rng.normal(0, 30, 20_000) + np.cumsum(10 ** rng.uniform(-9, 3, (6, 20_000)), axis=0)
    z = ends[2] + (ends[3] - ends[2]) * rng.uniform(0, 1, 20_000)
    ends[0, ::2], ends[5, ::3] = -INF, INF
    result = ck.truncated_inference(z, ends.reshape(3, 2, -1))
    assert np.isfinite([result.ci_low, result.ci_high, result.mle]).all()
    assert (
        (result.ci_low <= result.median_unbiased) & (result.median_unbiased <= result.ci_high)
    ).all()


def test_interval_grows_like_one_over_the_distance_to_the_edge():
    distance = np.array([1e-12, 1e-50, 1e-99])
    result = ck.truncated_inference(distance, [(0, INF)])
    np.testing.assert_allclose(result.ci_low * distance, np.log(0.025), rtol=1e-9)
    np.testing.assert_allclose(result.mle * distance, -1, rtol=1e-9)


def test_without_truncation_it_is_the_normal():
    law, x = ck.TruncatedNormal([(-INF, INF)], 1, 2), np.array([-INF, -70, 0, 1, 9, INF])
    for method in ("pdf", "cdf", "sf"):
        np.testing.assert_allclose(getattr(law, method)(x), getattr(stats.norm(1, 2), method)(x))
    np.testing.assert_allclose(law.ppf([0, 0.3, 1]), stats.norm(1, 2).ppf([0, 0.3, 1]))
    result = ck.truncated_inference(1.0, [(-INF, INF)], sd=2, null_value=3, alternative="less")
    assert result.pvalue == pytest.approx(stats.norm.cdf(-1))
    assert (result.ci_low, result.ci_high) == pytest.approx(stats.norm.interval(0.95, 1, 2))
    assert (result.naive_ci_low, result.mle) == pytest.approx((result.ci_low, 1))


def test_intervals_are_united_whatever_their_order():
    messy = ck.TruncatedNormal([(4, 5), (0, 2), (7, 7), (1, 3), (0.5, 1)], 2)
    clean = ck.TruncatedNormal([(0, 3), (4, 5)], 2)
    x = np.linspace(-1, 8, 37)
    np.testing.assert_allclose(
        [messy.cdf(x), messy.pdf(x)], [clean.cdf(x), clean.pdf(x)], atol=1e-14
    )
    assert list(messy.ppf([0, 1])) == [0, 5]
    assert clean.pdf(3.5) == 0 and clean.cdf(3.5) == pytest.approx(clean.cdf(3))


def test_arrays_broadcast_and_equal_a_loop():
    z, lo, sd = np.array([[3.0], [4.0]]), np.array([0.0, 1.0, 2.9]), np.array([1.0, 2.0, 0.5])
    result = ck.truncated_inference(z, [(-INF, -1), (lo, INF)], sd=sd)
    for i, j in np.ndindex(2, 3):
        one = ck.truncated_inference(z[i, 0], [(-INF, -1), (lo[j], INF)], sd=sd[j])
        for name in ("pvalue", "ci_low", "ci_high", "mle", "median_unbiased"):
            assert getattr(result, name)[i, j] == pytest.approx(getattr(one, name), rel=1e-12)
    assert isinstance(one.ci_low, float)
    assert ck.TruncatedNormal([(lo, INF)]).rvs((5, 3), rng=0).shape == (5, 3)


def test_draws_follow_rejection_sampling():
    rng = np.random.default_rng(1)
    z = rng.normal(0.3, 1.5, 40_000)
    kept = z[(z < -2) | ((z > 0) & (z < 0.5)) | (z > 3)]
    draws = ck.TruncatedNormal([(-INF, -2), (0, 0.5), (3, INF)], 0.3, 1.5).rvs(10_000, rng)
    assert stats.ks_2samp(kept, draws).pvalue > 1e-4


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("effect", [0.0, 0.05])
def test_winners_are_covered_and_the_naive_interval_fails(sides, effect):
    estimate = np.random.default_rng(2).normal(effect, 0.1, 200_000)
    estimate = estimate[(abs(estimate) if sides == 2 else estimate) / 0.1 >= 2]
    r = ck.winners_curse(estimate, 0.1, threshold=2, sides=sides)
    assert ck.simulate.tally((r.ci_low < effect) & (effect < r.ci_high)).consistent_with(0.95)
    assert ck.simulate.tally(r.median_unbiased > effect).consistent_with(0.5)
    naive = (r.naive_ci_low < effect) & (effect < r.naive_ci_high)
    assert ck.simulate.tally(naive).falls_short_of(0.95)
    assert (stats.kstest(r.pvalue, "uniform").pvalue > 1e-4) == (effect == 0)


def test_winners_curse_keeps_units_and_labels():
    estimate = pd.Series([2.5e-8, -6e8], ["small", "<large>"])
    se = pd.Series([1e-8, 2e8], estimate.index)
    result = ck.winners_curse(estimate, se, threshold=2)
    frame = result.to_frame()
    np.testing.assert_allclose(frame["mle"] / se, [1.04098281711, -2.48111704857])
    assert "|z| ≥ 2" in repr(result) and "&lt;large&gt;" in result._repr_html_()
    with pytest.raises(ValueError, match="indexes"):
        ck.winners_curse(estimate, se[::-1], threshold=2)


def test_no_hits_give_an_empty_result():
    result = ck.winners_curse([], [], threshold=3)
    assert result.to_frame().empty and "Nothing was selected" in repr(result)


def test_result_does_not_follow_later_changes_to_its_input():
    z = np.array([2.5])
    result = ck.winners_curse(z, 1, threshold=2)
    z[0] = 9
    assert result.mle == pytest.approx([1.04098281711])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.truncated_inference(1, [(2, INF)]), "outside its region"),
        (lambda: ck.truncated_inference([3, 0], [(-INF, -2), (2, INF)]), r"entry 1\) lies outside"),
        (lambda: ck.truncated_inference(2, [(2, INF)]), "outer edge"),
        (lambda: ck.truncated_inference(5, [(0, 1), (2, 5)]), "outer edge"),
        (lambda: ck.truncated_inference(3, (2, INF)), "list of"),
        (lambda: ck.truncated_inference(3, [(4, 2)]), "lower end is above"),
        (lambda: ck.truncated_inference(3, [(3, 3)]), "empty"),
        (lambda: ck.truncated_inference(np.nan, [(2, INF)]), "`z` is missing"),
        (lambda: ck.truncated_inference(3, [(2, np.nan)]), "`region` is missing"),
        (lambda: ck.truncated_inference(3, [(2, INF)], sd=0), "`sd` must be above zero"),
        (lambda: ck.truncated_inference([3, 4], [(2, INF)], sd=[1, 1, 1]), "do not broadcast"),
        (lambda: ck.truncated_inference(3, [(2, INF)], confidence_level=95), "pass 0.95"),
        (lambda: ck.truncated_inference(3, [(2, INF)], alternative="both"), "`alternative`"),
        (lambda: ck.winners_curse([3, 1], 1, threshold=2), "would not select"),
        (lambda: ck.winners_curse(-3, 1, threshold=2, sides=1), "would not select"),
        (lambda: ck.winners_curse(3, 1, threshold=-2), "`threshold`"),
        (lambda: ck.TruncatedNormal([(0, 1)]).ppf(1.5), "between 0 and 1"),
        (lambda: ck.TruncatedNormal([(0, 1)], [0, 1]).rvs(1), "`size`"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
