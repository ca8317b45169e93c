"""Truncated normals beside scipy.stats.truncnorm."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, stats

import coursekit as ck

from .harness import Comparison

PEER_CASES = 40


def scipy_interval(
    z: float, lo: float, hi: float, level: float = 0.95, cdf: Any = None
) -> list[float]:
    """Invert truncnorm's distribution function with brentq, from a bracket known to hold."""
    reach = 10 + 4 / min(z - lo, hi - z)

    def excess(mean: float, q: float) -> float:
        return float(cdf(mean) if cdf else stats.truncnorm.cdf(z, lo - mean, hi - mean, mean)) - q

    tails = (1 + level) / 2, (1 - level) / 2
    return [optimize.brentq(excess, z - reach, z + reach, args=(q,), xtol=1e-10) for q in tails]


def comparisons(rng: np.random.Generator) -> Iterator[Comparison]:
    for n, target in ((10, 2), (1_000, 2), (100_000, 1000)):
        lo = rng.uniform(0, 5, n)
        hi = np.where(rng.random(n) < 0.5, np.inf, lo + rng.uniform(0.1, 3, n))
        z = ck.TruncatedNormal([(lo, hi)], mean=rng.uniform(0, 5, n)).rvs(rng=rng)
        yield _intervals(
            "truncated_inference", partial(ck.truncated_inference, z, [(lo, hi)]), z, lo, hi, target
        )
        z = ck.TruncatedNormal([(3, np.inf)], mean=rng.uniform(0, 5, n)).rvs(rng=rng)
        ours = partial(ck.winners_curse, z, 1.0, threshold=3, sides=1)
        yield _intervals("winners_curse", ours, z, np.full(n, 3.0), np.full(n, np.inf), target)

        for method, at in (("pdf", z), ("cdf", z), ("sf", z), ("ppf", rng.random(n))):
            yield Comparison(
                routine=f"`TruncatedNormal.{method}`",
                size=f"{n:,} points",
                ours=lambda m=method, at=at: getattr(ck.TruncatedNormal([(3, 20)]), m)(at),
                peer_name="`truncnorm`",
                peer=partial(getattr(stats.truncnorm, method), at, 3, 20),
                agree=np.allclose,
            )
        yield from _many_means(rng.uniform(0, 5, n))


def _many_means(mean: Any) -> Iterator[Comparison]:
    def law() -> Any:
        return ck.TruncatedNormal([(3, 20)], mean)

    few = mean[:1000]
    yield Comparison(
        routine="`TruncatedNormal.expectation`",
        size=f"{len(mean):,} means",
        ours=lambda: law().expectation(),
        peer_name="`truncnorm`",
        peer=lambda: stats.truncnorm.mean(3 - few, 20 - few, few),
        agree=lambda ours, peer: np.allclose(ours[: len(few)], peer),
        peer_share=len(few) / len(mean),
    )
    yield Comparison(
        routine="`TruncatedNormal.rvs`",
        size=f"{len(mean):,} means",
        ours=lambda: law().rvs(rng=0),
        peer_name="`truncnorm`",
        peer=lambda: stats.truncnorm.rvs(
            3 - mean, 20 - mean, mean, random_state=np.random.default_rng(0)
        ),
        agree=np.allclose,
    )


def _intervals(name: str, ours: Any, z: Any, lo: Any, hi: Any, target: float) -> Comparison:
    m = min(len(z), PEER_CASES)
    return Comparison(
        routine=f"`{name}`",
        size=f"{len(z):,} intervals",
        ours=ours,
        peer_name="`truncnorm` and `brentq`",
        peer=lambda: np.array([scipy_interval(z[i], lo[i], hi[i]) for i in range(m)]),
        agree=lambda r, ends: np.allclose(np.c_[r.ci_low, r.ci_high][:m], ends, 1e-3, 1e-5),
        peer_share=m / len(z),
        target=target,
    )
