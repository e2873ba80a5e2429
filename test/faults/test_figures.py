"""The summary's figures, each against a value that is worked out another way."""

import pytest

from support import colossumo, write

LIMIT = 36.11  # m/s, on the bundled motorway


def test_no_time_is_lost_at_the_limit(case):
    assert case("time-loss").summary["time_loss"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(("speed", "lost"), [(LIMIT / 2, 29.9 / 2), (50, 0)])
def test_time_loss_is_measured_against_the_limit(case, speed, lost):
    results = case("time-loss", {"platoons.p.speed": speed})
    assert results.summary["time_loss"] == pytest.approx(lost, abs=0.01)


def test_time_loss_of_a_platoon_that_stops(case):
    results = case("change-not-completed")
    xs = [results.column(f"p.{place}", "x") for place in range(4)]
    expected = sum(45 - (x[-1] - x[0]) / LIMIT for x in xs) / 4
    assert results.summary["time_loss"] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("rate", [0.2, 10])
def test_red_crossings_are_counted_at_any_sample_rate(case, rate):
    results = case("red-crossings", {"sample_rate": rate})
    assert results.summary["red_crossings"] == len(results.events("red_crossing")) == 17


def test_the_amplitude_ratio_is_that_of_the_last_car_that_stayed(case):
    results = case("amplitude-after-leave", {"sumo.step": 0.02})
    leader, rear = (results.column(car, "speed")[199:] for car in ("p.0", "p.2"))
    ratio = (max(rear) - min(rear)) / (max(leader) - min(leader))
    assert list(results.summary["string_gains"]) == ["p.1", "p.2"]
    assert results.summary["amplitude_ratio"] == pytest.approx(ratio, abs=0.005)


def test_a_steady_driver_gives_no_amplitude_ratio(case):
    changes = {"platoons.p.leader.profile": "driver", "v2x.message_loss_rate": 0.4}
    results = case("time-loss", changes)
    assert results.summary["fallbacks"]
    assert results.summary["amplitude_ratio"] is None


def test_figures_that_mean_nothing_are_null(case):
    assert case("time-loss").summary["amplitude_ratio"] is None
    alone = case("amplitude-after-leave", {"platoons.p.size": 1, "maneuvers": []}).summary
    assert alone["amplitude_ratio"] is alone["max_gap_error"] is alone["min_gap"] is None


def test_the_gap_error_follows_the_controller_that_has_the_car(case):
    results = case("subclass")
    laws = {"path": (5, 0), "ploeg": (2, 0.5), "acc": (2, 1.2)}
    rows = [row for row in results.rows("vehicles", vehicle="p.2") if row["gap_error"]]
    assert {row["controller"] for row in rows} >= {"ploeg", "acc"}
    changing = 0
    for row in rows:
        standstill, headway = laws[row["controller"]]
        off_target = float(row["gap"]) - standstill - headway * float(row["speed"])
        # What is left of a change of target lies between the target and the gap.
        assert abs(float(row["gap_error"])) <= abs(off_target) + 0.002
        changing += abs(off_target) > 5
    assert changing > 10
    assert max(map(abs, results.column("p.2", "gap_error"))) < 1


def test_an_applications_records_are_not_taken_for_events(case):
    results = case("event-names")
    errors = [abs(gap - 5) for place in (1, 2, 3) for gap in results.column(f"p.{place}", "gap")]
    assert max(errors) == pytest.approx(0.35, abs=0.005)
    assert results.summary["max_gap_error"] == pytest.approx(max(errors), abs=1e-3)
    assert {row["source"] for row in results.rows("events", event="collision")} == {"application"}
    assert results.summary["collisions"] == 0
    assert results.verdict[0] == "No collision."


def test_a_sample_rate_that_is_no_whole_number_of_steps_is_kept(case):
    results = case("time-loss", {"sample_rate": 4})
    assert len(results.column("p.0", "time")) == 4 * 30
    assert any("unevenly spaced" in warning for warning in results.summary["warnings"])


@pytest.mark.parametrize("sign", ["1", "(-1) ** (self.random.random() < 0.5)"])
@pytest.mark.thorough
def test_a_metric_near_the_largest_float_is_reported(run, tmp_path, sign):
    write(
        tmp_path / "huge.py",
        f"""
        from colossumo_ros import Application

        class Huge(Application):
            def on_start(self):
                self.metric("huge", 1.7e308 * {sign})
        """,
    )
    flags = ["freeway", "--time", 1, "--set", "platoons.p.application=huge.py"]
    results = run(*flags, "--no-ros", report=True)
    assert sign != "1" or results.summary["metrics"] == {"huge": 1.7e308}
    assert "huge" in (results.folder / "report.html").read_text()
    flags += ["--set", "platoons.p.size=1", "--vary", "platoons.p.speed=20,30", "--seeds", 4]
    done = colossumo("sweep", *flags, "--out", "sweep")
    assert (done.returncode, "Warning:" in done.stderr) == (0, False), done.stderr
    means = [line for line in (tmp_path / "sweep/means.csv").read_text().split() if "huge" in line]
    assert len(means) == 2
    assert all(abs(float(line.split(",")[3])) <= 1.7e308 for line in means)
    assert colossumo("report", "sweep").returncode == 0
