"""Timers and packets keep a clock of milliseconds, whatever SUMO's step."""

import statistics

import pytest

from colossumo_ros.simulation.barrier import Barrier
from support import ROOT, write

CONTENTION = ROOT / "test/faults/cases/cbf-step/s.yaml"
TICKER = """
    from colossumo_ros import Application

    class Ticker(Application):
        def on_start(self):
            self.v2x.listen("ping")
            if self.vehicle.id == "p.0":
                self.every(0.3, self.ping, offset=0.033)
            else:
                self.after(self.parameters.get("brake_after", 99), self.brake)

        def ping(self):
            self.record("ping", state=self.vehicle.state.time)
            self.v2x.broadcast("ping", 0)

        def brake(self):
            self.vehicle.set_acceleration(-2)

        def on_message(self, message):
            self.record("heard", took=round(message.received_time - message.timestamp, 6))
"""


@pytest.fixture
def ticking(tmp_path):
    platoon = {"size": 2, "speed": 20, "controller": "acc"}
    platoon["application"] = str(write(tmp_path / "ticker.py", TICKER))
    return {"platoons.p": platoon, "time": 2}


@pytest.mark.parametrize(("step", "took"), [(0.005, 0.005), (0.1, 0.01), (0.5, 0.01)])
def test_a_timer_keeps_its_millisecond_and_reads_the_latest_step(simulate, ticking, step, took):
    results = simulate("freeway", ticking | {"sumo.step": step})
    pings = results.events("ping")
    times = [round(step + 0.033 + 0.3 * count, 3) for count in range(len(pings))]
    assert [ping["time"] for ping in pings] == times and len(times) >= 5
    assert [ping["state"] for ping in pings] == pytest.approx([t // step * step for t in times])
    assert {event["took"] for event in results.events("heard")} == {took}


@pytest.mark.parametrize(("after", "first_slower"), [(0.4, 0.6), (0.401, 0.7), (0.5, 0.7)])
def test_a_command_acts_from_the_first_step_that_begins_at_or_after_it(
    simulate, ticking, after, first_slower
):
    # The car enters at 0.1 s, so it commands at 0.5, 0.501 or 0.6 s.
    results = simulate(
        "freeway", ticking | {"sumo.step": 0.1, "parameters": {"brake_after": after}}
    )
    rows = results.rows("vehicles", vehicle="p.1")
    assert next(float(r["time"]) for r in rows if float(r["speed"]) < 19.99) == first_slower


def test_a_run_pays_only_for_the_moments_at_which_something_is_due(simulate, ticking, monkeypatch):
    moments, exchange = [], Barrier.exchange
    monkeypatch.setattr(
        Barrier, "exchange", lambda self, *given: moments.append(given[1]) or exchange(self, *given)
    )
    simulate("freeway", ticking | {"sumo.step": 0.1, "time": 1})
    assert moments == [100, 133, 143, 433, 443, 733, 743, 1000]


def test_contention_timers_work_at_a_step_that_is_longer_than_they_are(simulate):
    results = simulate(CONTENTION)
    assert len(results.events("tx")) == 5
    assert results.summary["metrics"]["warn_delay"] == pytest.approx(0.05, abs=0.01)
    assert results.summary["metrics"]["covered"] == 1


@pytest.mark.thorough
def test_a_warning_over_several_hops_does_not_depend_on_the_step(simulate):
    def figures(step):
        changes = {"sumo.step": step, "time": 3, "parameters.t0": 2 - step, "v2x.shadowing": 3}
        runs = [simulate(CONTENTION, changes | {"seed": seed}).summary for seed in range(1, 13)]
        rows = [
            (r["metrics"]["warn_delay"], r["metrics"]["covered"], r["packets_sent"]) for r in runs
        ]
        # Each figure's mean, and the half width of its 95% interval.
        return [
            (statistics.mean(c), 2.2 * statistics.stdev(c) / 12**0.5)
            for c in zip(*rows, strict=True)
        ]

    fine = figures(0.01)
    for step in (0.1, 1):
        for (mean, half), (other, its_half) in zip(fine, figures(step), strict=True):
            assert abs(mean - other) <= half + its_half
