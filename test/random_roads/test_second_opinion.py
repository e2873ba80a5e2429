"""Each figure against a second opinion, on a few studies. `campaign.py --studies` runs more."""

import json

import pytest

from colossumo_ros.studies.table import SUMMARY_KEYS
from random_roads.opinion.checks import CHECKS, NO_FIGURES, agrees
from random_roads.opinion.evidence import Between
from random_roads.opinion.trial import judge, run_study, study_trial
from random_roads.studies import generate_study
from support import thorough, write

# Between them, these give every figure but `separations` a value that is not zero.
SEEDS = [164, 249, *map(thorough, (179, 200, 215, 232))]
ONCE_FAULTY = [*map(thorough, (108, 235, 10028, 11026, 11127, 11132, 11164, 11187))]
ONCE_FAULTY += map(thorough, (36, 76, 93, 156, 476, 520, 560, 686, 694, 732, 11002, 11168, 11186))


def test_every_key_of_the_summary_has_a_check_or_a_reason_for_none():
    assert sorted([*CHECKS, *NO_FIGURES]) == sorted(SUMMARY_KEYS)


@pytest.mark.parametrize("seed", [*SEEDS, *ONCE_FAULTY])
def test_every_figure_and_table_agrees_with_its_second_opinion(seed, tmp_path):
    assert study_trial(seed, tmp_path)[0] == []


@pytest.mark.thorough
def test_a_platoon_that_comes_apart_agrees_too(tmp_path):
    """Few seeds draw one."""
    text = """
        from colossumo_ros import load_application

        class Laggard(load_application("cacc")):
            def on_start(self):
                super().on_start()
                self.after(1, lambda: self.vehicle.set_acceleration(-2))
        """
    file = generate_study(249, tmp_path)
    scenario = json.loads(file.read_text())
    laggard = {"application": str(write(tmp_path / "laggard.py", text))}
    scenario["platoons"]["p"] |= {"cars": {"1": laggard}, "leader": {"profile": "constant"}}
    summary, run = run_study(write(file, json.dumps(scenario)))
    assert summary["separations"] == 1
    assert CHECKS["separations"].opinion(run) == Between(1, 1)


@pytest.mark.thorough
def test_a_figure_that_is_a_fifth_too_large_is_caught(tmp_path):
    summary, run = run_study(generate_study(164, tmp_path))
    assert judge(summary | {"novelty": 1}, run)[0] == ["novelty has no check"]
    figures = {key: summary[key] for key in CHECKS if isinstance(summary[key], int | float)}
    assert sum(map(bool, figures.values())) >= 20
    for key, value in figures.items():
        check = CHECKS[key]
        # This opinion is a wide range, since a few decimetres of a body move it by a second.
        factor = 2 if key == "min_post_encroachment_time" else 1.2
        assert not agrees(factor * value or 1, check.opinion(run), check.tolerance, run.step), key
