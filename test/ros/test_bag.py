"""A recording, read by the mcap library from the definitions inside it."""

import math
from collections import defaultdict
from importlib.util import find_spec

import pytest
import yaml
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from support import Results, colossumo

pytestmark = pytest.mark.xdist_group("bag")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bag") / "out"
    done = colossumo("run", "freeway", "--time", 1, "--record", "--no-report", "--out", folder)
    assert done.returncode == 0, done.stderr
    return Results(folder)


@pytest.fixture(scope="module")
def topics(results):
    return recorded(results)


def recorded(results):
    topics = defaultdict(list)
    with (results.folder / "bag/bag.mcap").open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for _, channel, record, message in reader.iter_decoded_messages():
            topics[channel.topic].append((record.log_time / 1e9, message))
    return dict(topics)


def test_it_holds_what_the_results_do(results, topics, simulate):
    rows = results.rows("vehicles", vehicle="p.2")
    xs = pytest.approx([float(row["x"]) for row in rows], abs=1e-3)
    assert [time for time, _ in topics["/fleet"]] == [float(row["time"]) for row in rows]
    assert [fleet.x[fleet.id.index("p.2")] for _, fleet in topics["/fleet"]] == xs
    assert [odom.pose.pose.position.x for _, odom in topics["/vehicles/p_2/odom"]] == xs
    assert math.isnan(topics["/vehicles/p_2/fix"][0][1].latitude)
    assert sum(len(m.sender) for _, m in topics["/v2x/packets"]) == len(results.rows("packets"))
    assert (len(topics["/clock"]), len(topics["/markers"]), len(topics["/road"])) == (100, 10, 1)
    unrecorded = simulate("freeway", {"time": 1}).summary
    assert results.summary["trajectory_sha256"] == unrecorded["trajectory_sha256"]


def test_its_metadata_counts_the_messages_and_latches_the_road(results, topics):
    metadata = yaml.safe_load((results.folder / "bag/metadata.yaml").read_text())
    bag = metadata["rosbag2_bagfile_information"]
    assert (bag["version"], bag["storage_identifier"]) == (9, "mcap")
    # The player would look for a plugin of its own for any compression that is named here.
    assert not bag["compression_mode"]
    listed = {row["topic_metadata"]["name"]: row for row in bag["topics_with_message_count"]}
    assert {name: row["message_count"] for name, row in listed.items()} == {
        name: len(messages) for name, messages in topics.items()
    }
    (offered,) = listed["/road"]["topic_metadata"]["offered_qos_profiles"]
    assert offered["durability"] == "transient_local"


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs is not installed")
def test_tf_places_each_car_and_the_camera(results, topics):
    last = {t.child_frame_id: t for _, message in topics["/tf"] for t in message.transforms}
    assert last.keys() == {"camera_target", *(f"p_{number}/base_link" for number in range(4))}
    assert {transform.header.frame_id for transform in last.values()} == {"map"}
    leader = pytest.approx(results.column("p.0", "x")[-1], abs=1e-3)
    assert last["p_0/base_link"].transform.translation.x == leader
    assert last["camera_target"].transform.translation.x == leader


def test_it_holds_the_signals_and_the_people_of_a_junction(run):
    results = run("priority", "--time", 1, "--record")
    topics = recorded(results)
    (row,) = results.rows("signals")
    shown = [(list(message.id), list(message.state)) for _, message in topics["/signals"]]
    assert shown == [([row["signal"]], [row["state"]])] * 5


def test_it_needs_the_graph(run):
    assert "need the ROS graph" in run("freeway", "--record", "--no-ros", status=2).stderr
