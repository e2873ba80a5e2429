"""A packet's size is that of a compact message, and never the length of our JSON."""

import dataclasses
import enum
import json
import re

import numpy as np
import pytest

from colossumo_ros.encoding.sizes import detections_size, message_size, payload_size
from support import ROOT, thorough, write


@dataclasses.dataclass
class Place:
    x: float
    y: float


@pytest.mark.parametrize(
    ("content", "size"),
    [
        ({}, 0),
        ({"a": 1}, 4),
        ({"a_far_longer_key": 0.1 + 0.2}, 4),
        ({"on": True, "none": None, "text": "é車"}, 1 + 1 + 5),
        ([1.5, [2, 3]], 1 + 4 + 1 + 8),
        (bytes(300), 300),
        ({"blob": bytearray(7), "n": np.float64(2)}, 7 + 4),
        (np.zeros((2, 3)), 1 + 2 * 13),
        ({"at": Place(1, 2), "ids": {1, 2}, "mode": enum.Enum("Mode", "A").A}, 8 + 9 + 4),
        ([0] * 20_000, 60_000 - 44),
    ],
)
def test_a_users_content_counts_its_values(content, size):
    assert message_size("mine", content) == 44 + size


def test_a_packet_from_outside_is_counted_alike():
    assert payload_size("mine", b'{ "speed" : 27.777777777 }', "json") == 48
    assert payload_size("mine", b"{broken", "json") == 44 + 7


def sizes(results):
    return {(row["type"], int(row["size"])) for row in results.rows("packets")}


def test_a_platoons_name_changes_no_size(case):
    # A command has an id, a list of eight, a version, a speed and no plan: 4 + 33 + 4 + 4 + 1.
    found = sizes(case("name-changes-load", {"time": 1, "v2x": {}}))
    assert found >= {("beacon", 190), ("platoon_command", 44 + 46), ("platoon_status", 44 + 18)}
    short = {"time": 1, "v2x": {}, "platoons": {"p": {"size": 8, "speed": 27.78}}}
    assert sizes(case("name-changes-load", short)) == found


@pytest.mark.parametrize("name", ["join", *map(thorough, ["merge", "leave", "lane_change"])])
def test_no_size_in_a_manoeuvre_follows_its_text(simulate, name):
    rows = simulate(name, {"packet_log": "content", "time": 17}).rows("packets")
    told = {(row["type"], row["content"], int(row["size"])) for row in rows}
    assert any("maneuver" in kind for kind, *_ in told)
    for kind, content, size in told:
        if kind != "beacon":
            assert payload_size(kind, content.replace('"p', '"platoon').encode(), "json") == size


def test_no_message_that_the_product_sends_is_sized_by_its_text():
    """It reads the source, since no one run sends every type."""
    sending = re.compile(r'\.(?:broadcast|send)\w*\(\s*(?:[\w.\[\]-]+,\s*)?"(\w+)"')
    package = ROOT / "colossumo_ros"
    files = [*package.glob("platooning/*.py"), *package.glob("vehicle/*.py")]
    types = {name for file in files for name in sending.findall(file.read_text(encoding="utf-8"))}
    assert types > {"maneuver_reply", "platoon_roll_call", "platoon_status"}
    for name in types - {"beacon", "position", "emergency", "detections"}:  # these have a size
        assert message_size(name, "a long id") == 44 + 4, f"add {name} to encoding/sizes.py"


def test_detections_are_as_large_as_a_cpm(case):
    assert [detections_size(n) - 44 for n in (0, 1, 5, 20)] == [37, 65, 178, 600]  # two encoders'
    rows = case("cpm-json-size", {"time": 0.5, "v2x": {}, "sensor.range": 300}).rows("packets")
    assert rows
    for row in rows:
        assert int(row["size"]) == detections_size(len(json.loads(row["content"])["detections"]))


def test_an_emergency_and_an_intention_count_their_name_as_a_number(simulate, tmp_path):
    code = """
        from colossumo_ros import Application

        class Tell(Application):
            def on_start(self):
                for name in ("a", "a_much_longer_name"):
                    self.v2x.broadcast_emergency(name, severity=0.123456789)
                    self.v2x.broadcast_intention(name)

            def on_message(self, message):
                pass
    """
    platoon = {"size": 2, "controller": "acc", "application": str(write(tmp_path / "t.py", code))}
    changes = {"platoons": {"p": platoon}, "packet_log": "content", "time": 0.1}
    results = simulate(ROOT / "scenarios/freeway.yaml", changes)
    assert sizes(results) == {("emergency", 44 + 4 + 24 + 4), ("intention", 44 + 4 + 8 + 4)}
