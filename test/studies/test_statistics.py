"""A sweep's intervals, against scipy's and against their definitions."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

from colossumo_ros.studies.statistics import (
    mean_difference,
    mean_of,
    probability_difference,
    probability_of,
)
from studies.made_up import A, estimate, made_up

Z = stats.norm.ppf(0.975)


@pytest.mark.parametrize("hits", [0, 1, 13, 20])
def test_wilsons_interval(hits):
    expected = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    found = probability_of(hits, 20)
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_students_interval():
    values = np.array([1.0, 4.0, 2.5, 7.0, 3.0])
    found = mean_of(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))
    assert mean_of(values[:1]).low is None


def test_a_paired_difference_shows_what_the_seeds_spread_hides():
    before = np.array([9.0, 21.0, 14.0, 11.0, 16.0])
    after = before + np.array([0.1, 0.3, 0.2, 0.1, 0.25])
    found, expected = mean_difference(after, before), stats.ttest_rel(after, before)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert (found.mean, found.excludes_zero) == (pytest.approx(0.19), True)
    assert mean_of(after).low < before.mean()


def test_one_pair_or_a_last_digit_is_no_evidence():
    assert not mean_difference(np.array([5.0]), np.array([1.0])).excludes_zero
    assert not mean_difference(np.full(9, 0.1 + 0.2), np.full(9, 0.3)).excludes_zero


@pytest.mark.parametrize(
    ("seeds", "random", "interval"), [(5, True, [None] * 2), (6, True, [7, 7]), (2, False, [7, 7])]
)
def test_a_few_equal_differences_may_be_chance(tmp_path, seeds, random, interval):
    def figures(a, seed):
        return {"vehicles": 20 + 7 * a, "trajectory_sha256": f"{a}, {random and seed}"}

    folder = made_up(tmp_path / "out", {A: [0, 1]}, seeds, figures, {A: 0})
    assert estimate(folder, "differences.csv", "vehicles", {}) == [seeds, 7, *interval]


def test_huge_differences_do_not_overflow():
    values = np.array([1.5e308, -1.5e308])
    assert mean_difference(values, -values).mean == 0


@pytest.mark.parametrize(("gained", "lost", "pairs"), [(5, 1, 20), (0, 3, 10), (86, 150, 1600)])
def test_tangos_interval_ends_where_the_score_test_refuses(gained, lost, pairs):
    found = probability_difference(gained, lost, pairs)
    for change, expected in (found.low, Z), (found.high, -Z):

        def surprise(chance, change=change):
            chances = [chance + change, chance, 1 - 2 * chance - change]
            return -stats.multinomial.logpmf([gained, lost, pairs - gained - lost], pairs, chances)

        limits = max(0, -change), (1 - change) / 2
        chance = optimize.minimize_scalar(surprise, bounds=limits, options={"xatol": 1e-9}).x
        spread = math.sqrt(pairs * (2 * chance + change - change**2))
        assert (gained - lost - pairs * change) / spread == pytest.approx(expected, rel=1e-4)


def test_tangos_interval_holds_at_the_ends():
    same, half = probability_difference(0, 0, 20), Z**2 / (20 + Z**2)
    assert (same.low, same.mean, same.high) == pytest.approx((-half, 0, half))
    every = probability_difference(20, 0, 20)
    assert (every.low, every.mean, every.high) == pytest.approx((1 - 2 * half, 1, 1))
    assert probability_difference(0, 20, 20).low == -1


@pytest.mark.parametrize("chances", [(0.01, 0.0), (0.3, 0.1), (0.5, 0.5), (0.95, 0.0), (0.1, 0.1)])
def test_tangos_interval_covers_the_true_change(chances):
    counts = [(g, k, 20 - g - k) for g, k in itertools.product(range(21), repeat=2) if g + k <= 20]
    intervals = [probability_difference(gained, lost, 20) for gained, lost, _ in counts]
    holds = [each.low <= chances[0] - chances[1] <= each.high for each in intervals]
    assert stats.multinomial.pmf(counts, 20, [*chances, 1 - sum(chances)])[holds].sum() > 0.92


def test_an_interval_stays_within_what_its_quantity_can_be(tmp_path):
    def figures(a, seed):
        count = [0, 0, 3][seed - 1] * a
        ours = {"fallbacks": count, "time_loss": count / 2, "amplitude_ratio": 1 - count / 10}
        ours["min_gap"] = count - 0.02
        return ours | {"delivery_ratio": 1 - count / 10, "metrics": {"delivery_ratio": count}}

    folder = made_up(tmp_path / "out", {A: [0, 1]}, 3, figures, {A: 0})
    half = 4.302653  # Student's t for three runs, since the standard error of 0, 0 and 3 is 1
    for file, quantity, expected in [
        ("means", "fallbacks", [1, 0, 1 + half]),
        ("means", "min_gap", [0.98, -0.02, 0.98 + half]),
        ("means", "time_loss", [0.5, 0, (1 + half) / 2]),
        ("means", "delivery_ratio", [0.9, 0.9 - half / 10, 1]),
        ("means", "amplitude_ratio", [0.9, 0.9 - half / 10, 0.9 + half / 10]),
        ("means", "metrics.delivery_ratio", [1, 1 - half, 1 + half]),
        ("differences", "fallbacks", [1, 1 - half, 1 + half]),
    ]:
        found = estimate(folder, f"{file}.csv", quantity, {A: "1"})
        assert found == pytest.approx([3, *expected]), quantity
