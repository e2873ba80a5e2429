"""The tables in docs/ that short runs give, read from the pages and held to their last digit."""

import pytest

from support import ROOT, thorough

CONTROLLERS = ("acc", "path", "python_path", "ploeg", "flatbed", "consensus")


def row(page, heading, label):
    """Returns the other cells of the first table row under a heading that is about `label`."""
    section = (ROOT / "docs" / page).read_text(encoding="utf-8").partition(f"# {heading}\n")[2]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line[:1] == "|"]
    return next(cells for first, *cells in rows if label in first)


def as_in(cell, value):
    """Writes the value with as many decimals as the cell has."""
    return f"{value:.{len(cell.partition('.')[2])}f}"


def reference(controller):
    return row("controllers.md", "The reference experiments", f"`{controller}`")


@pytest.mark.thorough
@pytest.mark.parametrize("controller", CONTROLLERS)
def test_the_sine_experiment(simulate, controller):
    summary = simulate("sine", {"platoons.p.controller": controller}).summary
    error, ratio, _ = reference(controller)
    assert as_in(error, summary["max_gap_error"]) == error
    assert as_in(ratio, summary["amplitude_ratio"]) == ratio


@pytest.mark.parametrize("controller", [*CONTROLLERS[:2], *map(thorough, CONTROLLERS[2:])])
def test_the_braking_experiment(simulate, controller):
    *_, gap = reference(controller)
    summary = simulate("braking", {"platoons.p.controller": controller}).summary
    assert as_in(gap, summary["min_gap"]) == gap


def test_a_long_step_narrows_the_gap_in_braking(simulate):
    gap = simulate("braking", {"sumo.step": 0.1}).summary["min_gap"]
    assert f"`braking` is {gap:.1f} m" in (ROOT / "docs/controllers.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("column", [0, *map(thorough, range(1, 5))])
def test_the_fuel_that_trucks_save(simulate, column):
    gap = float(row("vehicles.md", "Fuel", "Gap, m")[column])
    trips = simulate("trucks", {"platoons.p.spacing": gap}).rows("trips")
    fuel = {trip["vehicle"]: float(trip["fuel"]) / float(trip["distance"]) for trip in trips}
    for place, label in enumerate(("Leader", "Middle", "Last")):
        saved = 1 - fuel[f"p.{place}"] / fuel["lone.0"]
        assert f"{saved:.1%}" == row("vehicles.md", "Fuel", label)[column]
