"""Finds the period of a population, and factors periods. These are pure functions of numbers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

Growth = Literal["linear", "quadratic"]

_CONSTANT_FOR = 16
_FEWEST_STEADY = 64
_LARGEST_TRIED_FACTOR = 1 << 20

STEADY_SAMPLES = 128
"""How many of the latest samples `looks_steady` can use."""


def shortest_period(populations: Sequence[int]) -> int | None:
    """The period that these consecutive generations all keep, if they go through it twice."""
    counts = list(populations)
    periods = range(1, len(counts) // 2 + 1)
    return next((period for period in periods if counts[period:] == counts[:-period]), None)


def looks_steady(samples: Sequence[int]) -> bool:
    """For populations sampled at uneven gaps, which can show no period: whether they have become
    constant, or keep coming back to a few values."""
    samples = list(samples)[-STEADY_SAMPLES:]
    if len(samples) >= _CONSTANT_FOR and len(set(samples[-_CONSTANT_FOR:])) == 1:
        return True
    half = STEADY_SAMPLES // 2
    earlier, later = set(samples[:half]), set(samples[half:])
    return len(samples) == STEADY_SAMPLES and later <= earlier and len(later) <= half // 2


def steady_lag(populations: Sequence[int]) -> int | None:
    """The least lag at which, in each phase, these consecutive generations gain the same twice
    running. It must hold for half of them, or more."""
    counts = np.array(populations)
    lags = np.arange(1, (len(counts) - _FEWEST_STEADY) // 3 + 1)
    # The last few generations rule out nearly every lag, before any is followed back.
    for end in range(-1, -min(_FEWEST_STEADY, len(counts)), -1):
        lags = lags[counts[end] - 2 * counts[end - lags] + counts[end - 2 * lags] == 0]
    for lag in lags.tolist():
        gains = counts[lag:] - counts[:-lag]
        if (gains[lag:] == gains[:-lag])[-len(counts) // 2 :].all():
            return int(lag)
    return None


def law_of_growth(doublings: Sequence[int]) -> Growth | None:
    """What populations at generations that double suggest, which proves nothing. From each to the
    next, a linear gain doubles and a quadratic one quadruples."""
    gains = [after - before for before, after in pairwise(doublings[-5:])]
    if len(gains) < 4 or min(gains) <= 0:
        return None
    # What is left of each gain after twice the one before has no linear part in it.
    excesses = [after - 2 * before for before, after in pairwise(gains)]
    if min(excesses) > 0 and all(abs(b / a - 4) < 0.6 for a, b in pairwise(excesses)):
        return "quadratic"
    return "linear" if all(abs(b / a - 2) < 0.12 for a, b in pairwise(gains[1:])) else None


def prime_factors(number: int) -> list[int]:
    """Each once. It is quick even for a huge number, since what is left of that after its factors
    up to a million is taken to be a prime."""
    primes = []
    for factor in range(2, _LARGEST_TRIED_FACTOR):
        if factor * factor > number:
            break
        if number % factor == 0:
            primes.append(factor)
        while number % factor == 0:
            number //= factor
    return primes + [number] * (number > 1)


def divisors(number: int) -> list[int]:
    found = {1}
    for prime in prime_factors(number):
        while number % prime == 0:
            number //= prime
            found |= {divisor * prime for divisor in found}
    return sorted(found)
