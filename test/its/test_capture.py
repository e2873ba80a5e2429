"""--pcap, as tshark reads it, and the signal's messages."""

import itertools
import math
from collections import Counter

import pyproj
import pytest
import sumolib

from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import run_locally
from colossumo_ros.traffic.sumo.installation import sumo_home
from colossumo_ros.vehicle.its.signal_service import intersection_name
from its.capture import dissect, frames_in, needs_pycrate
from support import ROOT, Results, write

BERLIN = "tools/game/DRT/osm.net.xml"
MINE = """
    from colossumo_ros import Application

    class Car(Application):
        def on_start(self):
            self.its.start_cams()
            self.its.listen("denm")
            self.every(7, self.warn, offset=2)

        def warn(self):
            self.after(1.5, self.its.send_denm("slow_vehicle", validity=3).cancel)

    class Station(Application):
        def on_start(self):
            self.its.start_cams()
            self.its.start_spatems()
            self.every(1, self.note)

        def note(self):
            links = {way.link for way in self.signal.approaches}
            self.record("greens", greens={str(n): self.signal.greens(n) for n in links})

    class Reader(Application):
        def on_message(self, message):
            self.record(message.message_type, content=message.content)
"""
POSITION = "geonw.src_pos.lat", "geonw.src_pos.long", "geonw.src_pos.speed", "geonw.src_pos.hdg"
MESSAGE = "its.latitude", "its.longitude", "its.speedValue", "its.headingValue"


@pytest.fixture
def capture(folders, tmp_path):
    write(tmp_path / "mine.py", MINE)

    def capture(scenario, changes):
        options = Options(out=next(folders), on_warning=lambda _: None, pcap=True)
        summary = run_locally(load_scenario(scenario, changes), options)
        assert summary.status == "completed", summary.error
        return Results(options.out)

    return capture


def in_berlin():
    """A real map, and a way through its largest signal."""
    network = sumolib.net.readNet(str(sumo_home() / BERLIN))
    signal = max(network.getTrafficLights(), key=lambda each: len(each.getConnections()))
    ways = [way for way in signal.getConnections() if all(n.allows("passenger") for n in way[:2])]
    entry, leave, _ = min(ways, key=lambda way: (-way[0].getLength(), way[2]))
    x, y = entry.getShape()[-1]
    route = [entry.getEdge().getID(), leave.getEdge().getID()]
    scenario = {
        "sumo": {"network": f"sumo://{BERLIN}", "step": 0.1},
        "time": 20,
        "packet_log": "content",
        "traffic": {"cars": {"route": route, "per_hour": 1200, "application": "mine.py:Car"}},
        "roadside": {
            "rsu": {"position": {"x": x, "y": y}, "signal": signal.getID()},
            "reader": {"position": {"x": x, "y": y + 5}, "application": "mine.py:Reader"},
        },
    }
    return network, signal, scenario


@needs_pycrate
def test_tshark_reads_every_frame_of_a_real_map_and_agrees_with_the_tables(capture):
    network, signal, scenario = in_berlin()
    results = capture(scenario, {"roadside.rsu.application": "mine.py:Station"})
    others = "its.messageID", "its.stationID", "eth.src", "dsrc.signalGroup", "dsrc.eventState"
    frames = dissect(results.folder / "packets.pcap", *others, *POSITION, *MESSAGE)
    kinds = Counter(frame["its.messageID"][0] for frame in frames)
    assert kinds.keys() == {"1", "2", "4", "5"} and min(kinds.values()) >= 20
    assert len(frames) == results.summary["packets_sent"]

    names = {int(row["station"]): row["vehicle"] for row in results.rows("stations")}
    true = {(row["vehicle"], float(row["time"])): row for row in results.rows("vehicles")}
    geodesic, checked = pyproj.Geod(ellps="WGS84"), Counter()
    for frame in frames:
        station, kind = int(frame["its.stationID"][0]), frame["its.messageID"][0]
        row = true.get((names[station], round(float(frame["frame.time_epoch"][0]), 3)))
        if row is None or int(frame["eth.src"][0].replace(":", "")[4:], 16) != station:
            continue  # a roadside station's, or a relayed one
        x, y, yaw = float(row["x"]), float(row["y"]), float(row["yaw"])
        here = network.convertXY2LonLat(x, y)
        ahead = network.convertXY2LonLat(x + math.cos(yaw), y + math.sin(yaw))
        first = kind == "1" and "its.speedValue" in frame and not checked[station, "first"]
        checked[station, "first"] += first
        for fields in [POSITION, *[MESSAGE] * (kind == "2" or first)]:
            lat, lon, speed, heading = (int(frame[name][0]) for name in fields)
            assert geodesic.inv(lon / 1e7, lat / 1e7, *here)[2] < 0.01
            assert speed / 100 == pytest.approx(float(row["speed"]), abs=0.0051)
            assert abs(math.remainder(heading / 10 - geodesic.inv(*here, *ahead)[0], 360)) < 0.055
            checked[kind] += 1
    assert checked["1"] > 10 and checked["2"] > 100

    heard = results.rows("packets", receiver="reader")
    lengths = [
        (round(time, 3), len(data) - 14)
        for time, data in frames_in(results.folder / "packets.pcap")
        if time < 20 and names[int.from_bytes(data[8:12], "big")] != "reader"
    ]
    assert sorted(lengths) == sorted((float(row["sent"]), int(row["size"])) for row in heard)

    letters = results.rows("signals", signal=signal.getID())[0]["state"]
    spatem = next(frame for frame in frames if frame["its.messageID"] == ["4"])
    assert spatem["dsrc.signalGroup"] == [str(link + 1) for link in range(len(letters))]
    assert int(spatem["dsrc.eventState"][0]) == {"r": 3, "g": 5, "G": 6}[letters[0]]

    (junction,) = results.events("mapem")[0]["content"]["intersections"]
    lanes = {lane["id"]: lane for lane in junction["lanes"]}
    drawn = [
        (group - 1, *lane["points"][0], *lanes[leave]["points"][0])
        for lane in lanes.values()
        for leave, group in lane["connections"]
    ]
    real = [(n, *a.getShape()[-1], *b.getShape()[0]) for a, b, n in signal.getConnections()]
    assert len(drawn) == len(real) > 10
    assert all(pytest.approx(way, abs=0.02) in drawn for way in real)


@pytest.mark.parametrize("program", ["static", "actuated"])
def test_a_spatem_foretells_the_colours_that_then_come(simulate, tmp_path, program):
    write(tmp_path / "mine.py", MINE)
    network = tmp_path / "signal.net.xml"
    text = (ROOT / "scenarios/crossroads.net.xml").read_text()
    network.write_text(text.replace('type="static"', f'type="{program}"'))
    reader = {"position": {"x": 0, "y": 20}, "application": "mine.py:Reader"}
    changes = {"sumo.network": str(network), "traffic": {}, "roadside.reader": reader}
    results = simulate("glosa", changes | {"parameters.etsi": True, "time": 110})
    (timing,) = results.events("spatem")[0]["content"]["intersections"]
    assert timing["fixed_time"] == (program == "static")
    colours, rows = {"r": "red", "y": "yellow", "g": "green"}, results.rows("signals")
    for link, group in enumerate(timing["groups"]):
        pairs = itertools.pairwise(rows)
        ends = [(a["state"][link], b) for a, b in pairs if a["state"][link] != b["state"][link]]
        assert ends
        for phase, (letter, following) in zip(group["phases"], ends, strict=False):
            assert phase["color"] == colours[letter.lower()]
            end = phase["latest_end"] if timing["fixed_time"] else phase["likely_end"]
            # signals.csv has the end of the first step in the new state.
            assert phase["earliest_end"] <= end == pytest.approx(float(following["time"]) - 0.1)


def test_glosa_drives_on_spatems_as_on_its_own_messages(simulate):
    own, standard, deaf = (
        simulate("glosa", {"time": 90} | changes).rows("trips")
        for changes in ({}, {"parameters.etsi": True}, {"v2x.message_loss_rate": 1})
    )
    assert standard == own != deaf


def test_a_long_or_foreign_id_of_a_signal_fits_and_stays_its_own():
    ids = [
        "J4",
        "Kreuzung_Süd",
        "Kreuzung_Säd",
        "cluster" + "_12345" * 20,
        "cluster" + "_12345" * 21,
    ]
    names = list(map(intersection_name, ids))
    assert names[0] == "J4" and len(set(names)) == 5
    assert all(name.isascii() and len(name) <= 63 for name in names)


@needs_pycrate
def test_a_capture_with_nothing_in_it_says_why(capture):
    (warning,) = capture("sine", {"time": 0.1}).summary["warnings"]
    assert "only what applications send with self.its" in warning
