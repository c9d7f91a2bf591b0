"""Rates, with intervals that treat the session, not the evaluation, as the unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .table import Integers

RESAMPLES = 1_500


@dataclass(frozen=True)
class Rate:
    value: float | None = None
    low: float | None = None
    high: float | None = None


def rate(sessions: Integers, events: NDArray[Any], seed: int, least: int = 0) -> Rate:
    """The mean of `events`, each between `least` and 1, with a 95% interval over sessions."""
    sizes = np.bincount(sessions)
    totals = np.bincount(sessions, weights=events).astype(np.int64)[sizes > 0]
    sizes = sizes[sizes > 0]
    if not len(sizes):
        return Rate()
    value = float(totals.sum() / sizes.sum())
    unseen = rule_of_three(len(sizes))
    if unseen < 1 and np.any(totals * sizes[0] != totals[0] * sizes):
        low, high = _bootstrap(totals, sizes, seed)
        if low < high:
            return Rate(value, low, high)
    # Resampling cannot show sessions unlike the ones seen, and up to 3 in n may be.
    return Rate(value, value - unseen * (value - least), value + unseen * (1 - value))


def rule_of_three(sessions: int) -> float:
    """The one-sided 95% bound on the share of sessions with an event that none of these had."""
    return min(1.0, 3 / sessions)


def _bootstrap(totals: Integers, sizes: Integers, seed: int) -> tuple[float, float]:
    # Sessions with the same counts are interchangeable, so draw how many of each sort a resample
    # holds. It is the same distribution, and depends on neither their order nor their names.
    base = sizes.max() + 1
    sorts, frequency = np.unique(totals * base + sizes, return_counts=True)
    generator = np.random.default_rng(seed)
    drawn = generator.multinomial(len(sizes), frequency / len(sizes), RESAMPLES)
    low, high = np.percentile(drawn @ (sorts // base) / (drawn @ (sorts % base)), [2.5, 97.5])
    return float(low), float(high)


def exact_upper_bound(events: int, trials: int) -> float | None:
    """Clopper and Pearson's one-sided 95% bound, which assumes independent trials."""
    if not trials:
        return None
    if events == trials:
        return 1.0
    counts = np.arange(events + 1)
    log_ways = np.append(0, np.cumsum(np.log((trials - counts[:-1]) / counts[1:])))
    low, high = events / trials, 1.0
    while high - low > 1e-12 * high:
        middle = (low + high) / 2
        terms = log_ways + counts * np.log(middle) + (trials - counts) * np.log1p(-middle)
        low, high = (middle, high) if np.exp(terms).sum() > 0.05 else (low, middle)
    return high
