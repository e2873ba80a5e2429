"""Runs a study, and holds all its figures against the second opinions."""

import json
from collections import Counter
from unittest.mock import patch

import pytest

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from random_roads.opinion.checks import CHECKS, NO_FIGURES, agrees, is_telling
from random_roads.opinion.evidence import Evidence
from random_roads.opinion.tables import comparisons
from random_roads.studies import generate_study


def run_study(file):
    """Returns the summary, and the evidence."""
    handed_over, take = [], Engine.take

    def noting_packets(engine, output):
        handed_over.extend(output.packets)
        take(engine, output)

    options = Options(out=file.parent / "out", on_warning=lambda _: None)
    with patch.object(Engine, "take", noting_packets):
        ended = run_locally(load_scenario(str(file)), options)
    assert ended.status == "completed", ended.error
    summary = json.loads((options.out / "summary.json").read_text())
    return summary, Evidence(file.parent, handed_over)


def judge(summary, run):
    """Returns the disagreements, and a count of the checks that had something to find."""
    faults = [f"{key} has no check" for key in summary.keys() - CHECKS.keys() - NO_FIGURES.keys()]
    compared = [
        (key, "", summary[key], check.opinion(run), check.tolerance)
        for key, check in CHECKS.items()
    ]
    telling = dict.fromkeys(CHECKS, False)
    for name, row, value, opinion, tolerance in [*compared, *comparisons(summary, run)]:
        if not agrees(value, opinion, tolerance, run.step):
            faults.append(f"{name}{f' of {row}' if row else ''} is {value}, not {opinion}")
        telling[name] = telling.get(name) or is_telling(value, opinion)
    return faults, Counter({name: int(told) for name, told in telling.items()})


def study_trial(seed, folder):
    try:
        return judge(*run_study(generate_study(seed, folder)))
    except Exception as error:  # One seed that breaks must not end a campaign.
        return [f"broke: {error!r}"], Counter()


def failing(seed, reason):
    """A test's case for a seed that still shows a fault. It fails once the fault is mended."""
    expected = pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)
    return pytest.param(seed, marks=[pytest.mark.thorough, expected])
