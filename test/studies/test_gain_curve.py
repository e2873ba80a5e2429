"""Gain against the leader's frequency, from one sweep, and what linear theory says of it."""

import json

import numpy as np
import pytest

import colossumo_ros as cs
from colossumo_ros.studies.figures import against_varied
from colossumo_ros.studies.folder import make_folder, read_plan
from colossumo_ros.studies.plan import make_plan
from colossumo_ros.studies.points import points_of
from colossumo_ros.studies.report import draw_sweep
from colossumo_ros.studies.table import read_table, write_table

FREQUENCY, DELAY = "platoons.p.leader.frequency", "v2x.time_delay"
# From the flat part, over the peak that a delay raises, to a third of the swing.
FREQUENCIES = [0.02, 0.05, 0.1, 0.2, 0.5, 1]
HEADWAY, KP, KD, LAG, BEACON = 0.5, 0.2, 0.7, 0.5, 0.1


def ploegs_gain(frequency, delay):
    """One car's command over that of the car in front, which is also the ratio of their speeds.

    The law is (1 + hs) u = K (x' - (1 + hs) x) + D u', where a prime marks the car in front,
    K = kp + kd s, and the engine makes x = G u with G = 1 / (s² (1 + lag s)). So
    u / u' = (GK + D) / ((1 + hs)(1 + GK)). D delays a beacon, and holds it until the next.

    Holding also makes images of the swing, at multiples of the beacons' rate to either side of it.
    All cars send at the same instants, so the next car's beacons fold these back onto the swing.
    """
    images = np.arange(-500, 501)
    s = 2j * np.pi * (frequency + images / BEACON)
    loop = (KP + KD * s) / (s**2 * (1 + LAG * s))
    beacons = np.exp(-s * delay) * (1 - np.exp(-s * BEACON)) / (s * BEACON)
    radar = np.where(images == 0, loop, 0)
    return abs(((radar + beacons) / ((1 + HEADWAY * s) * (1 + loop))).sum())


@pytest.mark.thorough
def test_ploegs_gain_is_that_of_linear_theory():
    # The swing is small enough that no car's acceleration meets a limit.
    platoon = {"controller": "ploeg", "size": 4, "leader.amplitude": 1}
    changes = {f"platoons.p.{key}": value for key, value in platoon.items()} | {"warm_up": 50}
    vary = {FREQUENCY: FREQUENCIES, DELAY: [0.01, 0.2]}
    study = cs.sweep("sine", vary=vary, set=changes, time=150, out="out")
    runs = study.runs
    theory = list(map(ploegs_gain, runs[FREQUENCY], runs[DELAY]))
    assert runs["string_gain"].tolist() == pytest.approx(theory, rel=0.03)
    for run, gain in zip(runs["run"], theory, strict=True):
        summary = json.loads((study.folder / "runs" / run / "summary.json").read_text())
        assert list(summary["string_gains"].values()) == pytest.approx([gain] * 3, rel=0.03)
    grows = {
        delay: runs["amplitude_ratio"][runs[DELAY] == delay].max() > 1 for delay in vary[DELAY]
    }
    assert grows == {0.01: False, 0.2: True}


def test_the_frequency_is_the_axis_and_a_line_marks_a_gain_of_1(tmp_path):
    plan = make_plan("sine", {}, {DELAY: [0.01, 0.2], FREQUENCY: FREQUENCIES}, seeds=1)
    summaries = {}
    for job in plan.jobs:
        gain = ploegs_gain(job.combination.values[FREQUENCY], job.combination.values[DELAY])
        valid = {"status": "completed", "error": None, "metrics": {}, "collisions": 0}
        summaries[job.name] = valid | {
            "string_gain": float(gain),
            "amplitude_ratio": float(gain**7),
        }
    folder = make_folder(plan, tmp_path / "out")
    write_table(folder, plan, summaries)
    page = draw_sweep(folder).read_text(encoding="utf-8")
    assert page.partition('data-name="')[2].startswith("string_gain")
    points = list(points_of(read_plan(folder), read_table(folder)))
    for quantity, scale in ("string_gain", "linear"), ("amplitude_ratio", "log"):
        (axes,) = against_varied(plan, points, quantity).axes
        assert axes.get_xlabel() == "Frequency (Hz)"
        assert (axes.get_xscale(), axes.get_yscale()) == ("log", scale)
        assert [bars.lines[0].get_xdata().tolist() for bars in axes.containers] == [FREQUENCIES] * 2
        assert list(axes.lines[-1].get_ydata()) == [1, 1]
