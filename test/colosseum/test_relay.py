"""The relay, as a client that knows only ColosSUMO's protocol sees it."""

import json
import math
import signal
import time

import pytest

from colossumo_ros.colosseum.relay.relay import Relay, RelaySettings
from colossumo_ros.core.errors import InputError
from colossumo_ros.scenario.loading import load_scenario
from plain_mqtt import message
from support import FREEWAY, Results, colossumo, needs_ros, third_party, wait_until, write

CARS = ["p.0", "p.1", "p.2", "p.3"]
EIGHT_KEYS = {
    "sumo_id",
    "controller_acceleration",
    "acceleration",
    "speed",
    "time",
    "x",
    "y",
    "sender",
}
BOSTON = {"sumo.origin": {"lon": -71.09, "lat": 42.34}}


def own_data(client, vehicle):
    return json.loads(client.call(vehicle, "ccvd", vehicle)["response"])["content"]


def as_text(data):
    return json.dumps(message("vehicle_data", **data))


def last_deletions(client):
    wait_until(lambda: client.updates[-1][0]["type"] == "delete_vehicle")
    assert {each["type"] for each in client.updates[-1]} == {"delete_vehicle"}
    return [each["content"]["sumo_id"] for each in client.updates[-1]]


@needs_ros
def test_a_plain_client_drives_a_run_and_ros_sees_its_receptions(
    domain, client, flags, start, tmp_path
):
    import rclpy
    from colossumo_msgs.msg import Packets
    from rclpy.executors import SingleThreadedExecutor

    process = start("run", "freeway", *flags, "--out", "out", "--nodes", 4, "--no-report")
    context = rclpy.Context()
    rclpy.init(context=context, domain_id=domain)
    try:
        watcher, seen = rclpy.create_node("watcher", context=context), []
        watcher.create_subscription(Packets, "v2x/packets", seen.append, 10)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(watcher)
        client.wait_for_time(0.01)
        assert [
            (c["sumo_id"], c["colosseum_id"], c["application"])
            for c in client.contents("new_vehicle")
        ] == [(car, node, "cacc") for node, car in enumerate(CARS)]
        assert own_data(client, "p.1").keys() == {*EIGHT_KEYS, "seqn", "ts"}
        time.sleep(0.2)
        assert len(client.updates) == 1  # it waits for the signal
        client.signal("start")
        client.wait_for_time(0.2)

        def report():
            data = own_data(client, "p.0") | {"sender": "p.0", "recipient": "p.1"}
            client.publish("colosseum/update", message("vehicle_data", **data))
            executor.spin_once(0.1)

        wait_until(lambda: seen, pause=report)
        wait_until(lambda: "relay" in watcher.get_node_names())
    finally:
        context.try_shutdown()
    assert (seen[0].sender[0], seen[0].receiver[0], seen[0].type[0]) == ("p.0", "p.1", "beacon")
    assert json.loads(seen[0].content[0])["speed"] == pytest.approx(27.78)
    client.signal("stop")
    _, errors = process.communicate(timeout=60)
    results = Results(tmp_path / "out")
    assert (process.returncode, results.summary["status"]) == (0, "stopped")
    assert "waiting for start_simulation" in errors
    assert results.rows("packets", sender="p.0", receiver="p.1", fate="delivered")
    # Only arrivals were reported, so any ratio would be made up.
    assert (results.summary["delivery_ratio"], results.summary["repeatable"]) == (None, False)
    assert last_deletions(client) == CARS
    times = [content["time"] for content in client.contents("time")]
    assert times == [step / 100 for step in range(1, len(times) + 1)]


@pytest.mark.thorough
def test_luxembourg_starts_where_colossumos_readme_does(client, relayed):
    relayed("luxembourg", {"sumo.network": str(third_party("lust.legacy.scenario.osm"))})
    first = wait_until(lambda: client.contents("update_position"))[0]
    assert (first["colosseum_id"], first["crs"]) == (0, "EPSG:32632")
    assert math.dist((first["x"], first["y"]), (291839.01, 5498295.98)) < 15


def test_the_envelope_dialect_in_test_mode_gives_the_lock_steps_bytes(client, relayed, simulate):
    changes = {"time": 1} | BOSTON
    run = relayed("freeway", changes, pace=0, dialect="envelope", test=True, position_rate=10)
    summary = run.finish().summary
    wait_until(lambda: len(client.updates) == 101)
    assert {update["type"] for update in client.updates} == {"MQTTUpdate"}
    first, *_, last = messages = [update["messages"] for update in client.updates]
    named = {"sumo_id": "p.0", "colosseum_id": 0, "application": None, "parameters": None}
    assert (first[1], last[0]) == (
        message("new_vehicle", **named),
        message("delete_vehicle", **named),
    )
    placed = [step for step, each in enumerate(messages) if each[-1]["type"] == "update_position"]
    assert (placed, first[-1]["content"]["crs"]) == (list(range(0, 100, 10)), "")
    assert summary["repeatable"]
    assert summary["trajectory_sha256"] == simulate("freeway", changes).summary["trajectory_sha256"]


def test_the_latlng_dialect(client, relayed):
    with pytest.raises(InputError, match=r"needs sumo\.origin"):
        relayed("freeway", dialect="latlng")
    run = relayed("freeway", {"time": 0.1} | BOSTON, dialect="latlng")
    client.signal("start")
    assert run.finish().summary["colosseum"]["dropped"] == {}  # it passes over its own echo
    assert last_deletions(client) == CARS
    moves = [each for each in client.on("colosseum/update") if each["type"] == "MQTTUpdate"]
    place = pytest.approx({"lat": 42.34, "lng": -71.09}, abs=0.01)
    assert moves[1] == {
        "id": 1,
        "dynscen_ids": [1],
        "newPosition": place,
        "cmd": "update",
        "type": "MQTTUpdate",
    }
    assert len(moves) == 40
    assert moves[-4]["newPosition"]["lng"] > moves[0]["newPosition"]["lng"]  # the road runs east


def test_colossumos_kind_of_traffic_holds_a_platoon(client, relayed):
    """Its leader asks for 25 m/s, then 15. Each car reads itself, and feeds what it is sent."""
    platoon = {"size": 3, "speed": 20, "gains": {"xi": 2, "omega_n": 1}, "application": "their.App"}
    run = relayed("freeway", {"platoons.p": platoon})
    client.signal("start")
    nothing = dict.fromkeys(EIGHT_KEYS)
    while (leader := own_data(client, "p.0") | {"sender": "p.0", "ts": time.time()})["time"] < 6:
        wanted = as_text(nothing | {"speed": 25 if leader["time"] < 3 else 15})
        assert client.call("p.0", "ccds", wanted)["response"] == "true"
        for car, front in (("p.1", leader), ("p.2", own_data(client, "p.1"))):
            for call in (("ccac", "2"), ("cclsa", as_text(leader)), ("ccpsa", as_text(front))):
                assert client.call(car, *call)["response"] == "true"
        time.sleep(0.05)
    client.signal("stop")
    results = run.finish("stopped")
    speeds = results.column("p.2", "speed")
    assert max(speeds) > 22.5 and speeds[-1] < max(speeds) - 2
    assert results.summary["max_gap_error"] < 1
    assert len(results.events("api_call", vehicle="p.1")) == 1  # repeats are left out


def test_each_call_is_answered_once(client, relayed, monkeypatch):
    run = relayed("freeway")
    assert json.loads(client.call("p.1", "road")["response"])["left_lane"] == 1
    assert json.loads(client.call("p.1", "radar")["response"])["gap"] == pytest.approx(5, abs=0.01)
    assert json.loads(client.call("p.1", "state")["response"])["edge"] == "freeway"
    assert {car["id"] for car in json.loads(client.call("p.1", "detections")["response"])} == {
        "p.0",
        "p.2",
    }
    assert client.call("p.0", "change_lane", "[1]")["response"] == "true"
    eight = {key: value for key, value in own_data(client, "p.0").items() if key in EIGHT_KEYS}
    assert "error" not in client.call("p.1", "cclsa", as_text(eight))
    for vehicle, code, parameters, complaint in [
        ("p.0", "nope", "", "unknown api_code"),
        ("p.0", "close", "", "unknown api_code"),
        ("p.0", None, None, "unknown api_code"),
        ("p.9", "ccvd", "", "no vehicle 'p.9'"),
        ("p.0", "ccac", "3", "must be one of"),
        ("p.0", "ccac", 2, "must be a string"),
        ("p.0", "ccds", "{", "truncated"),
        ("p.0", "ccds", as_text({"speed": -1}), ">= 0"),
        ("p.1", "cclsa", as_text(eight | {"speed": math.nan}), "malformed"),
        ("p.0", "change_lane", "[9]", "no lane 9"),
    ]:
        answer = client.call(vehicle, code, parameters)
        assert answer["response"] is None and complaint in answer["error"]
    monkeypatch.setattr(run.relay.calls._limit, "_most", 0)
    assert "calls a second" in client.call("p.0", "ccvd")["error"]
    client.signal("stop")  # before any start
    summary = run.finish("stopped").summary
    assert last_deletions(client) == CARS
    answers = [topic for topic, _ in client.received if topic.startswith("apiresponse/")]
    assert (len(answers), summary["colosseum"]["calls"], summary["colosseum"]["failed_calls"]) == (
        18,
        18,
        11,
    )
    assert summary["simulated_time"] == 0.01


def test_ids_stay_text_in_topics(client, relayed):
    relayed("freeway", {"platoons": {"a#+/é": {"size": 1}}})
    answer = client.call("a#+/é.0", "state", level="a%23%2B%2F%C3%A9.0")
    assert (answer["sumo_id"], json.loads(answer["response"])["time"]) == ("a#+/é.0", 0.01)


def test_bad_messages_are_counted_and_the_run_goes_on(client, relayed):
    client.publish("colosseum/update", message("stop_simulation"), retain=True)
    wait_until(lambda: client.received)
    run = relayed("freeway", {"time": 0.3})
    topics = ["colosseum/update", "apicall/p.0", "agent/0", "relay"]
    for topic in topics:
        for payload in (b"{", b"\xff\xfe", b"7", b" " * 1_000_001):
            client.publish(topic, payload)
    data = own_data(client, "p.0")
    for wrong in ({"recipient": "ghost"}, {"time": 99}, {"speed": 1e6}):
        client.publish("colosseum/update", message("vehicle_data", **data | wrong))
    # MQTT's longest topic, so that no topic could carry the answer.
    client.publish("apicall/".ljust(65_535, "p"), message("api_call", transaction_id=1))
    client.publish("colosseum/update", message("someone_elses", anything=1))
    client.signal("start")
    results = run.finish()
    dropped = {"malformed": 13, "oversized": 5, "out of range": 2, "retained": 1}
    assert results.summary["colosseum"]["dropped"] == dropped
    assert results.rows("packets") == []


def test_vehicles_leave_arrive_and_wait_for_nodes(client, relayed, tmp_path):
    cars = "".join(
        f'<vehicle id="{name}" depart="{depart}" departLane="free" departSpeed="20" '
        f'arrivalPos="{end}"><route edges="freeway"/></vehicle>'
        for name, depart, end in [("a", 0, 200), ("b", 2, 900), ("c", 4, 50), ("d", 6, 900)]
    )
    write(tmp_path / "cars.xml", f"<routes>{cars}</routes>")
    files = f'<net-file value="{FREEWAY}"/><route-files value="cars.xml"/>'
    write(tmp_path / "c.sumocfg", f"<configuration>{files}</configuration>")
    scenario = write(tmp_path / "s.yaml", "{sumo: {config: c.sumocfg, step: 0.1}, time: 12}")
    run = relayed(scenario, pace=0, nodes=write(tmp_path / "n.yaml", "[{id: 8}, {id: 3}]"))
    client.signal("start")
    summary = run.finish().summary["colosseum"]
    assert last_deletions(client) == ["b", "d"]
    told = [
        (each["type"][:3], each["content"]["sumo_id"], each["content"]["colosseum_id"])
        for update in client.updates[:-1]
        for each in update
        if "sumo_id" in each["content"]
    ]
    assert told == [("new", "a", 8), ("new", "b", 3), ("del", "a", 8), ("new", "d", 8)]
    assert (summary["waited"], summary["unserved"]) == (2, 1)
    assert {"a", "b"} <= set(summary["silent"])  # nothing ever ran their applications


def test_ctrl_c_sends_the_deletions(client, flags, start, tmp_path):
    process = start("run", "freeway", "--no-ros", *flags, "--out", "out")
    client.wait_for_time(0.01)
    client.signal("start")
    client.wait_for_time(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert Results(tmp_path / "out").summary["status"] == "interrupted"
    assert last_deletions(client) == CARS


def test_too_few_nodes_are_refused_before_anything_is_sent(client, flags, tmp_path):
    done = colossumo("run", "freeway", *flags, "--nodes", 3)
    assert (done.returncode, client.received, list(tmp_path.glob("results/*"))) == (2, [], [])
    assert "need 4 nodes, and --nodes gives 3" in done.stderr


def test_a_second_run_on_one_broker_is_refused(broker, relayed, monkeypatch):
    relayed("freeway")
    monkeypatch.setattr("colossumo_ros.colosseum.relay.presence._RIVAL_SECONDS", 30)
    second = Relay(load_scenario("freeway"), RelaySettings(broker))
    with pytest.raises(InputError, match="another run is using the broker"), second:
        pass


def test_a_run_that_cannot_start_with_its_rf_scenario_fails(relayed):
    background = relayed("freeway", start_when_ready=True, start_at=time.time())
    assert "before the RF scenario's drive began" in background.finish("failed").summary["error"]
