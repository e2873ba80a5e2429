"""A few seeds of each kind of signal program. `forecasts.py` runs any number."""

from collections import Counter

import pytest

from colossumo_ros.core.signals import LightPhase
from random_roads.forecasts import drawn_trial, is_kept
from support import thorough

QUICK = (1, 6, 9, 11)


@pytest.mark.parametrize("seed", [n if n in QUICK else thorough(n) for n in range(32)])
def test_a_signal_keeps_its_promises(seed, tmp_path):
    broken, checked = drawn_trial(seed, tmp_path)
    assert broken == []
    assert checked.total() > 0


@pytest.mark.parametrize(
    ("light", "greens", "kept"),
    [
        (LightPhase("red", 10, 30, 12), [(22, 24)], True),
        (LightPhase("red", 22, None, None), [], False),
        (LightPhase("red", 10, 18, 12), [], False),
        (LightPhase("green", 10, 30, 12), [], False),
        (LightPhase("red", 10, 30, 12), [(21, 27)], False),
    ],
)
def test_the_checker_finds_a_broken_promise(light, greens, kept):
    actual = [("red", 20), ("green", 25), ("yellow", 28)]
    assert is_kept([light], greens, actual, 100, 1, Counter()) == kept
