"""A run's report, in a real browser."""

import csv
import io
import json
import shutil
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium
from colossumo_ros import load_run
from colossumo_ros.cli.main import main
from colossumo_ros.report import digest, figures
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.run_report import draw_run
from colossumo_ros.report.verdict import verdict
from colossumo_ros.results.reading import RunResults
from support import FREEWAY, ROOT, colossumo, wait_until, write

pytestmark = pytest.mark.xdist_group("report")

ODD_NAMES = ["<b>x</b>", "=1+1", "</script><b>", "$x_$", "'007", 'a,"b";c', "-1", "é車"]
TELLER = """
    from colossumo_ros import Application

    class Teller(Application):
        def on_start(self):
            self.record(self.vehicle.id, note=self.vehicle.id)
            self.metric(self.vehicle.id, 2)
            self.v2x.broadcast(self.vehicle.id, {})

        def on_message(self, message):
            pass
"""


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


def verdict_of(folder):
    return verdict(digest.Digest(load_run(folder)))


def test_a_run_draws_its_report_and_the_slider_moves_the_cars(run, page):
    flags = ["--no-ros", "--time", 12, "--set", "parameters.beacon_interval=1"]
    results = run("braking", *flags, report=True)
    summary, crash = results.summary, results.events("collision")[0]
    assert "drawing the report" in results.stderr
    page.open(results.folder)

    headline, gap, time_left, _ = page.texts("#verdict > *")
    assert headline.startswith(f"{summary['collisions']} collision")
    assert f"{crash['vehicle']} ran into {crash['with']} at {crash['time']:g} s" in headline
    assert f"{summary['min_gap']:.2f} m" in gap
    assert f"{summary['min_time_to_collision']:.2f} s" in time_left
    assert page.figures == ["motion", "delivery", "delay", "age"]
    for name in page.figures:
        pdf = (results.folder / f"figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        assert (results.folder / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []

    first_picture = page.each("#map", "item.toDataURL()")
    page.one("#slider").send_keys(Keys.ARROW_RIGHT * 69)
    (row,) = results.rows("vehicles", time="7.0", vehicle="p.4")
    assert page.texts("#clock") == ["7 s"]
    assert f"p.4: {float(row['speed']):.1f} m/s" in page.texts("#readout")[0]
    assert page.each("#map", "item.toDataURL()") != first_picture
    page.one("#slider").send_keys(Keys.END + Keys.ARROW_LEFT * 3)
    page.one("#play").click()
    wait_until(lambda: page.texts("#clock, #play") == ["Play", "12 s"])
    assert page.errors() == []


def test_users_text_stays_text(simulate, page, tmp_path):
    write(tmp_path / "teller.py", TELLER)
    stations = {
        name: {"position": {"x": 10 * place, "y": 0}, "application": "teller.py:Teller"}
        for place, name in enumerate(ODD_NAMES)
    }
    # SUMO itself refuses < in a car's id, so stations carry most of the names.
    platoons = {"=1+1$_$": {"size": 2, "speed": 20}}
    scenario = {"sumo": {"network": str(FREEWAY)}, "platoons": platoons, "roadside": stations}
    folder = simulate(write(tmp_path / "odd.yaml", json.dumps(scenario)), {"time": 1}).folder

    run = load_run(folder)
    assert set(run.vehicles["vehicle"]) == {"=1+1$_$.0", "=1+1$_$.1"}
    assert set(ODD_NAMES) <= set(run.packets["sender"]) & set(run.packets["type"])
    events = zip(run.events["vehicle"], run.events["event"], run.events["details"], strict=True)
    assert {car for car, event, details in events if details == {"note": event}} == {*ODD_NAMES}
    for table in ("vehicles", "packets", "events"):
        text = (folder / f"{table}.csv").read_text(encoding="utf-8")
        cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
        assert not any(cell.startswith(("=", "<", "$")) for cell in cells)

    draw_run(folder)
    page.open(folder)
    assert page.texts("b") == []
    assert set(ODD_NAMES) <= set(page.texts("#events td")) & set(page.texts("dt"))
    assert "=1+1$_$.0" in page.texts("#follow option")
    assert {name for name, *_ in json.loads(page.texts("#replay")[0])["stations"]} == {*ODD_NAMES}


@pytest.mark.thorough
def test_a_killed_run_is_drawn_but_never_as_complete(start, page, tmp_path, capsys):
    folder = tmp_path / "killed"
    process = start("run", "sine", "--no-ros", "--time", 1500, "--out", folder)
    file = folder / "vehicles.csv"
    wait_until(lambda: file.exists() and file.stat().st_size > 5000)
    process.kill()
    process.wait(10)
    whole_rows = file.read_bytes().count(b"\n") - 1
    with file.open("a") as stream:
        stream.write("9999.9,p.0,12")

    with pytest.warns(UserWarning, match="has not finished"):
        run = load_run(folder)
    assert run.status == "running"
    assert run.summary["collisions"] is None
    assert len(run.vehicles["time"]) == whole_rows
    assert main(["report", str(folder)]) == 0
    assert "has not finished" in capsys.readouterr().err
    page.open(folder)
    assert "has not finished" in page.texts(".caveat")[0]
    assert page.texts("h1") == ["No collision in the part that was recorded."]
    assert page.texts("#numbers dd") == []


def test_ctrl_c_skips_the_report(start, tmp_path):
    folder = tmp_path / "out"
    process = start("run", "sine", "--no-ros", "--time", 1500, "--out", folder)
    process.stderr.readline()  # the first progress line
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert not (folder / "report.html").exists()
    assert "This run was interrupted after" in draw_run(folder).read_text(encoding="utf-8")


def test_a_report_that_fails_leaves_the_run_valid(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("colossumo_ros.report.run_report.RUN_FIGURES", [lambda _: 1 / 0])
    monkeypatch.setattr("colossumo_ros.cli.drawer._COMMAND", ["false"])
    assert main(["run", "freeway", "--no-ros", "--time", "1", "--out", "out"]) == 0
    assert "the report failed" in capsys.readouterr().err
    assert load_run(tmp_path / "out").status == "completed"


@pytest.mark.thorough
def test_a_thousand_cars_stay_under_ten_megabytes(simulate, page):
    folder = simulate("sine", {"platoons.p.copies": 125, "time": 0.2}).folder
    # A minute of them would take too long to simulate here, so the first instant is driven on.
    header, *rows = (folder / "vehicles.csv").read_text().splitlines()
    first = [row.split(",", 3) for row in rows[:1000]]
    with (folder / "vehicles.csv").open("w") as file:
        file.write(header + "\n")
        for tick in range(1, 281):
            file.writelines(f"{tick / 5},{c},{float(x) + tick * 5},{r}\n" for _, c, x, r in first)
    assert draw_run(folder).stat().st_size < 10e6
    page.open(folder)
    page.one("#slider").send_keys(Keys.END)
    assert page.texts("#clock") == ["56 s"]
    assert "on the road: 1000." in page.texts("#readout")[0]
    assert "all 1,000 vehicles" in " ".join(page.texts("figcaption"))


def test_the_way_to_the_next_platoon_does_not_flatten_the_gaps(simulate):
    run = load_run(simulate("sine", {"platoons.p.copies": 6, "time": 1}).folder)
    assert (run.vehicles["gap"] > 50).any()
    figure, caption = figures.motion(digest.Digest(run))
    assert figure.axes[-1].get_ylim() == pytest.approx((0, 6), abs=0.1)
    assert "only platoons' followers" in caption


@pytest.mark.parametrize(
    ("scenario", "changes", "words"),
    [
        ("sine", {"platoons.p.controller": "acc", "platoons.p.headway": 0.3}, "Disturbances grow"),
        ("sine", {"platoons.p.controller": "ploeg"}, "Disturbances shrink"),
        # The second half begins in mid-stop, when the last car is still the faster.
        ("braking", {"time": 15}, "shrink down the platoon: the last car's hardest braking"),
        ("freeway", {"time": 2}, "does not show whether"),
    ],
)
def test_the_verdict_on_disturbances(simulate, scenario, changes, words):
    assert words in " ".join(verdict_of(simulate(scenario, changes).folder)[-2:])


def test_fallbacks_outages_and_manoeuvres_are_marked(simulate):
    def legend(results):
        figure, _ = figures.motion(digest.Digest(load_run(results.folder)))
        return figure.axes[0], {text.get_text() for text in figure.axes[0].get_legend().texts}

    outage = {"time": 8, "v2x.outages": [{"start": 1, "end": 2}]}
    results = simulate("freeway", outage)
    axes, marks = legend(results)
    assert {"outage", "fallback", "recovered"} <= marks
    assert [(span.get_x(), span.get_width()) for span in axes.patches] == [(1, 1)]
    (fallbacks,) = [line for line in axes.lines if line.get_marker() == "v"]
    assert fallbacks.get_xdata()[0] == results.events("fallback")[0]["time"]
    empty_road = {"traffic": {}, "maneuvers.0.time": 1, "time": 10}
    assert "manoeuvre done" in legend(simulate("lane_change", empty_road))[1]


def test_a_huge_run_is_thinned_to_whole_instants(simulate, monkeypatch):
    folder = simulate("freeway", {"time": 3}).folder
    monkeypatch.setattr(digest, "_MOST_BYTES", (folder / "vehicles.csv").stat().st_size / 2.5)
    monkeypatch.setattr("colossumo_ros.results.tables._CHUNK_ROWS", 7)
    samples = digest.Digest(load_run(folder)).samples
    assert samples["time"].tolist() == [tick / 10 for tick in range(1, 31, 3) for _ in range(4)]


def test_a_folder_of_format_1_opens(tmp_path):
    folder = shutil.copytree(ROOT / "test/releases/1/results", tmp_path / "old")
    run = load_run(folder)
    assert run.summary["vehicles"] == 2
    assert run.vehicles["vehicle"][:2].tolist() == ["p.0", "p.1"]
    assert run.vehicles["gap"][1] == 5
    assert run.packets["fate"][0] == "delivered"
    assert run.delivery["attempted"].sum() > 0
    assert run.events["details"][0]["members"] == ["p.0", "p.1"]
    assert colossumo("report", folder).returncode == 0
    assert "No collision." in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("warm_up", "span"), [(0, "after half of the run"), (20, "after the warm-up")]
)
def test_the_verdict_says_when_the_swing_was_measured(simulate, warm_up, span):
    folder = simulate("sine", {"time": 32, "warm_up": warm_up, "platoons.p.size": 2}).folder
    assert f"swing in speed, {span}" in verdict(Digest(RunResults(folder)))[-2]
