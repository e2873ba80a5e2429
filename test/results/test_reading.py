"""load_run, and the summary's figures against sources of their own."""

import shutil
from statistics import mean
from xml.etree import ElementTree

import numpy as np
import pytest

from colossumo_ros import load_run
from colossumo_ros.core.errors import InputError
from support import FREEWAY, ROOT, write


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "test/releases/1/results", tmp_path / "old")


def test_tables_are_the_files(simulate):
    results = simulate("braking", {"time": 7, "v2x.message_loss_rate": 0.3})
    run = load_run(results.folder)
    assert run.summary == results.summary
    for name in ("vehicles", "packets", "events", "delivery"):
        rows, table = results.rows(name), getattr(run, name)
        assert [column for column in table if column != "via"] == list(rows[0])
        assert {len(column) for column in table.values()} == {len(rows)}
    own = run.vehicles["vehicle"] == "p.3"
    assert run.vehicles["speed"][own].tolist() == results.column("p.3", "speed")
    assert np.isfinite(run.packets["received"]).mean() == run.summary["delivery_ratio"]


def test_a_file_saved_on_windows_reads_the_same_with_a_warning(folder):
    speeds, file = load_run(folder).vehicles["speed"].tolist(), folder / "vehicles.csv"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    with pytest.warns(UserWarning, match="vehicles.csv has been changed"):
        assert load_run(folder).vehicles["speed"].tolist() == speeds


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("packets.csv", ",", ";", "no column 'fate' between commas"),
        ("packets.csv", "0.01,", "0,01,", "does not have 6 cells"),
        ("run.json", '"format": 1', '"format": 2', "format 2, and this version reads 1"),
        ("summary.json", "}", "", "has been changed"),
    ],
)
def test_a_damaged_file_is_named(folder, file, old, new, words):
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{file}.*{words}"):
        _ = load_run(folder).packets


def test_a_folder_that_is_no_run(tmp_path):
    with pytest.raises(InputError, match="not a results folder"):
        load_run(tmp_path)


def test_traffic_figures_agree_with_sumos_trip_info(simulate):
    options = ["--tripinfo-output", "trips.xml", "--tripinfo-output.write-unfinished"]
    changes = {"time": 120, "sumo.options": options, "v2x.message_loss_rate": 1}
    results = simulate("on_ramp", changes)
    summary, file = results.summary, results.folder / "sumo/trips.xml"
    trips = [trip.attrib for trip in ElementTree.parse(file).iter("tripinfo")]
    arrived = [trip for trip in trips if float(trip["arrival"]) >= 0]
    assert len(arrived) > 15
    assert summary["vehicles"] == len(trips)
    assert summary["throughput"] == len(arrived) * 3600 / 120
    assert summary["travel_time"] == pytest.approx(mean(float(t["duration"]) for t in arrived))
    assert summary["time_loss"] == pytest.approx(mean(float(t["timeLoss"]) for t in trips), abs=0.1)


def test_a_hard_braking_counts_once(simulate, tmp_path):
    write(
        tmp_path / "twice.py",
        """
        from colossumo_ros import Application

        class Twice(Application):
            def on_start(self):
                for time, acceleration in [(1, -6), (2.5, 1), (5, -3), (7, 1), (9, -6), (10.5, 0)]:
                    self.after(time, lambda a=acceleration: self.vehicle.set_acceleration(a))
        """,
    )
    platoon = "{p: {size: 1, speed: 30, application: twice.py}}"
    scenario = f"{{sumo: {{network: {FREEWAY}}}, time: 12, platoons: {platoon}}}"
    results = simulate(write(tmp_path / "twice.yaml", scenario))
    hard = np.array(results.column("p.0", "acceleration")) < -4
    assert hard.sum() > 10
    assert results.summary["hard_brakings"] == (np.diff(hard.astype(int)) == 1).sum() == 2
