"""Earlier releases' recordings, read with today's message types and not with their own.

Each release made its own with `run --record`: a leader brakes while the channel loses packets.
"""

import importlib
import math
from collections import defaultdict
from pathlib import Path

import pytest
import yaml
from mcap.reader import make_reader

from support import Results, needs_ros

pytestmark = needs_ros

RECORDINGS = sorted(Path(__file__).parent.glob("*/recording"))
TOKENS = {"p.0": "p_0", "p.1": "p_1"}


def read(folder):
    """Gives each topic's messages, as `ros2 bag play` would hand them to today's subscribers."""
    from rclpy.serialization import deserialize_message

    topics = defaultdict(list)
    with (folder / "bag/bag.mcap").open("rb") as stream:
        for schema, channel, record in make_reader(stream, validate_crcs=True).iter_messages():
            module, _, name = schema.name.replace("/", ".").rpartition(".")
            kind = getattr(importlib.import_module(module), name)
            topics[channel.topic].append(deserialize_message(record.data, kind))
    return dict(topics)


@pytest.fixture(scope="module", params=RECORDINGS, ids=lambda path: path.parent.name)
def results(request):
    return Results(request.param)


@pytest.fixture(scope="module")
def topics(results):
    return read(results.folder)


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def test_every_message_is_read(results, topics):
    metadata = yaml.safe_load((results.folder / "bag/metadata.yaml").read_text())
    listed = metadata["rosbag2_bagfile_information"]["topics_with_message_count"]
    counts = {row["topic_metadata"]["name"]: row["message_count"] for row in listed}
    assert {name: len(messages) for name, messages in topics.items()} == counts
    times = [seconds(message.clock) for message in topics["/clock"]]
    assert times == pytest.approx([step / 100 for step in range(1, 31)])


@pytest.mark.parametrize("vehicle", TOKENS)
def test_the_fleet_and_the_odometry_agree_with_vehicles_csv(results, topics, vehicle):
    def column(vehicle, name):
        return pytest.approx(results.column(vehicle, name), abs=1e-3)

    fleets, odometry = topics["/fleet"], topics[f"/vehicles/{TOKENS[vehicle]}/odom"]
    place = fleets[0].id.index(vehicle)
    assert {(f.name[place], f.length[place]) for f in fleets} == {(TOKENS[vehicle], 4)}
    assert [fleet.time for fleet in fleets] == column(vehicle, "time")
    for name in "x", "y", "yaw", "speed":
        assert [getattr(fleet, name)[place] for fleet in fleets] == column(vehicle, name)
    assert [seconds(odom.header.stamp) for odom in odometry] == column(vehicle, "time")
    assert [odom.pose.pose.position.x for odom in odometry] == column(vehicle, "x")
    assert [odom.twist.twist.linear.x for odom in odometry] == column(vehicle, "speed")


def test_the_packets_agree_with_packets_csv(results, topics):
    def cell(value):
        return value if isinstance(value, str) else "" if math.isnan(value) else f"{value:g}"

    rows = results.rows("packets")
    assert {row["fate"] for row in rows} == {"delivered", "loss"}
    recorded = [
        [cell(getattr(message, name)[index]) for name in rows[0]]
        for message in topics["/v2x/packets"]
        for index in range(len(message.sender))
    ]
    assert sorted(recorded) == sorted(list(row.values()) for row in rows)


def test_a_recording_made_today_has_the_same_topics(run, topics):
    def kinds(topics):
        return {(name, type(messages[0])) for name, messages in topics.items()}

    assert kinds(topics) <= kinds(read(run("freeway", "--time", 0.3, "--record").folder))
