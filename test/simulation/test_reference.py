"""Plexe's two experiments, against ranges that were computed with libsumo alone."""

import numpy as np
import pytest

ACC_CLOSE = {"platoons.p.controller": "acc", "platoons.p.headway": 0.3}
ACC = {"platoons.p.controller": "acc", "platoons.p.headway": 1.2}
PLOEG = {"platoons.p.controller": "ploeg"}
FLATBED = {"platoons.p.controller": "flatbed"}
SILENT = {"v2x.message_loss_rate": 1}


def path(interval):
    return {"parameters.beacon_interval": interval}


def within_a_tenth(value, low, high):
    return 0.9 * low <= value <= 1.1 * high


@pytest.mark.parametrize(
    ("changes", "gap_error", "ratio"),
    [
        (ACC_CLOSE, (9.91, 9.91), (1.70, 1.70)),
        (ACC, (0.78, 0.78), (0.079, 0.079)),
        (PLOEG, (0.09, 0.19), (0.39, 0.45)),
        (FLATBED, (0.20, 0.23), (1.02, 1.02)),
        (path(0.1), (0.10, 0.22), (0.96, 0.97)),
        (path(0.2), (0.20, 0.32), (0.90, 0.91)),
        (path(0.5), (0.52, 0.65), (0.68, 0.69)),
        (path(1.0), (3.3, 3.6), (0.57, 0.59)),
    ],
)
def test_sine(simulate, changes, gap_error, ratio):
    results = simulate("sine", changes)
    summary = results.summary
    assert within_a_tenth(summary["max_gap_error"], *gap_error)
    # The reference is from peak to peak. That is the fitted gain only while the response is a sine.
    leader, last = (np.ptp(results.column(car, "speed")[300:]) for car in ("p.0", "p.7"))
    assert within_a_tenth(last / leader, *ratio)
    if gap_error[1] < 1:
        assert within_a_tenth(summary["amplitude_ratio"], *ratio)


@pytest.mark.parametrize(
    ("changes", "gap"),
    [
        (ACC, (2.25, 2.25)),
        (PLOEG, (1.87, 2.00)),
        (FLATBED, (2.08, 2.49)),
        (path(0.1), (2.29, 3.68)),
        (path(0.2), (0, 2.34)),
    ],
)
def test_braking_keeps_its_gap(simulate, changes, gap):
    summary = simulate("braking", changes).summary
    assert within_a_tenth(summary["min_gap"], *gap)
    assert summary["collisions"] == 0


@pytest.mark.parametrize("changes", [ACC_CLOSE, path(0.5), path(1.0), SILENT])
def test_braking_collides(simulate, changes):
    results = simulate("braking", changes)
    assert results.summary["collisions"] == len(results.events("collision")) > 0
    assert -0.3 < results.summary["min_gap"] <= 0
    assert "is not physical" in results.summary["warnings"][0]
