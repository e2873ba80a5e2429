"""The cellular link and its servers, with every delay worked out by hand."""

import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from colossumo_ros import load_run
from colossumo_ros.colosseum.export.numbering import as_in_a_plain_kit
from colossumo_ros.colosseum.relay.nodes import numbered_nodes
from colossumo_ros.colosseum.relay.preflight import checked_pool
from colossumo_ros.core.cellular_settings import CellularSettings
from colossumo_ros.core.errors import InputError
from colossumo_ros.radio.cellular.legs import legs_of
from colossumo_ros.report.run_report import draw_run
from colossumo_ros.scenario.loading import load_scenario
from radio.stations import delays
from support import FREEWAY, Results, colossumo, needs_ros, thorough, write

STEADY = {"delay": 0.02, "jitter": 0, "stall_rate": 0}
TALK = """
    from colossumo_ros import Application

    class Talk(Application):
        def on_start(self):
            if line := self.parameters["say"].get(self.vehicle.id):
                self.every(0.1, lambda: eval(line, {"self": self, "v2x": self.v2x}))

        def on_message(self, message):
            self.record("got", type=message.message_type, via=message.via)
            if message.message_type == "ping":
                self.v2x.send(message.sender_id, "pong", 0)
"""
HEADER = "pub_time(ms) sub_time(ms) delay(ms) utmX(m)\n"


def scenario(say, **keys):
    """Two near stations, a far one and a server. `say` has the code that each runs at 10 Hz."""
    write(Path("talk.py"), TALK)
    places = {"a": 0, "b": 50, "far": 9000}
    whole = {
        "sumo": {"network": str(FREEWAY), "step": 0.1},
        "time": 1.1,
        "roadside": {
            n: {"position": {"x": x, "y": 0}, "application": "talk.py"} for n, x in places.items()
        },
        "servers": {"edge": {"application": "talk.py"}},
        "cellular": STEADY,
        "parameters": {"say": say},
    }
    return write(Path("s.yaml"), json.dumps(whole | keys))


def test_a_broadcast_takes_one_leg_to_a_server_and_two_to_any_radio(simulate):
    say = {"a": "v2x.broadcast('up', 0, via='cellular')", "edge": "v2x.broadcast('down', 0)"}
    results = simulate(
        scenario(say | {"b": "v2x.broadcast('near', 0)"}, v2x={"communication_range": 100})
    )
    rows = results.rows("packets", fate="delivered")
    took = {
        (r["type"], r["receiver"], r["via"], round(float(r["received"]) - float(r["sent"]), 3))
        for r in rows
    }
    assert took == {
        ("up", "edge", "cellular", 0.02),
        *[("up", name, "cellular", 0.04) for name in ("b", "far")],
        *[("down", name, "cellular", 0.02) for name in ("a", "b", "far")],
        ("near", "a", "direct", 0.01),
    }
    got = {(event["type"], event["vehicle"], event["via"]) for event in results.events("got")}
    assert got == {link[:3] for link in took}
    # Each sends 11 times, and the last packets are still on their way as the run ends.
    figures = "packets_sent delay_p99 cellular_packets_sent cellular_delay_p50 cellular_delay_p99"
    assert [results.summary[name] for name in figures.split()] == [11, 0.01, 22, 0.02, 0.04]
    links = {row["type"]: row["links"] for row in results.rows("messages")}
    assert links == {"cellular:up": "30", "cellular:down": "30", "near": "10"}


@pytest.mark.parametrize("v2x", [{}, {"model": "80211p"}, {"model": "80211p", "level": "packet"}])
def test_it_changes_nothing_on_the_direct_link(simulate, v2x):
    say = dict.fromkeys("ab", "v2x.broadcast('x', 0)")
    v2x = v2x | {"message_loss_rate": 0.3} if v2x else v2x
    alone = simulate(scenario(say, v2x=v2x, cellular=None, servers={}))
    say |= {"a": "v2x.broadcast('x', 0, 9000, via='cellular'), v2x.broadcast('x', 0)"}
    both = simulate(scenario(say | {"edge": "v2x.broadcast('x', 0)"}, v2x=v2x))
    assert [row | {"via": "direct"} for row in alone.rows("packets")] == both.rows(
        "packets", via="direct"
    )
    assert set(load_run(alone.folder).packets["via"]) == {"direct"}
    for file in set(alone.folder.glob("*.csv")):
        if file.stem not in ("packets", "messages", "events"):
            assert file.read_bytes() == (both.folder / file.name).read_bytes(), file.name
    assert alone.rows("messages") == both.rows("messages", type="x")
    differing = {key for key, value in alone.summary.items() if both.summary[key] != value}
    assert {key.partition("_")[0] for key in differing - {"real_time_factor"}} == {"cellular"}


def test_a_replay_of_the_direct_link_leaves_out_the_cellular_rows(simulate):
    say = {"a": "v2x.broadcast('x', 0, via='cellular'), v2x.broadcast('x', 0)"}
    first = simulate(scenario(say, v2x={"time_delay": 0.003}))
    again = simulate(scenario(say, v2x={"model": "trace", "trace": str(first.folder)}))
    assert set(delays(again, via="direct")) == {0.003}


@pytest.mark.parametrize(
    ("where", "cut_off"),
    [
        ({}, {"a", "b", "far", "edge"}),
        ({"vehicles": ["edge"]}, {"edge"}),
        ({"position": {"x": 0, "y": 0}, "radius": 10}, {"a"}),
    ],
)
def test_an_outage_takes_only_its_own_link(simulate, where, cut_off):
    say = {"a": "v2x.broadcast('x', 0, via='cellular'), v2x.broadcast('x', 0)"}
    outages = [{"start": 0.3, "end": 0.6} | where]
    say |= {"edge": "v2x.broadcast('x', 0)"}
    results = simulate(scenario(say, cellular=STEADY | {"outages": outages}))
    for row in results.rows("packets"):
        out = row["via"] == "cellular" and 0.3 <= float(row["sent"]) < 0.6
        lost = out and cut_off & {row["sender"], row["receiver"]}
        assert row["fate"] == ("outage" if lost else "delivered")
        assert row["on_air"] == ("0" if out and row["sender"] in cut_off else "1")
    arrived = [row["fate"] == "delivered" for row in results.rows("packets", via="cellular")]
    assert results.summary["cellular_delivery_ratio"] == pytest.approx(np.mean(arrived))
    assert (results.summary["delivery_ratio"], results.summary["warnings"]) == (1, [])


def test_loss_strikes_each_receiver_alone(simulate):
    say = {"edge": "[v2x.broadcast('x', 0) for _ in range(200)]"}
    results = simulate(scenario(say, cellular=STEADY | {"loss": 0.2}))
    assert results.summary["cellular_delivery_ratio"] == pytest.approx(0.8, abs=0.02)
    lost = [[row["fate"] == "loss" for row in results.rows("packets", receiver=n)] for n in "ab"]
    assert np.mean(np.all(lost, axis=0)) == pytest.approx(0.2**2, abs=0.015)


def test_a_leg_has_its_mean_and_its_jitter():
    legs = legs_of(CellularSettings(delay=0.05, jitter=0.02, stall_rate=0), 1)
    took = [legs.end("car", "up", at) - at for at in range(10_000)]
    assert (np.mean(took), np.std(took)) == pytest.approx((50, 20), rel=0.03)


def test_a_stall_holds_a_radios_packets_both_ways_and_keeps_their_order():
    legs = legs_of(CellularSettings(**STEADY | {"stall_rate": 0.2, "stall_duration": 0.5}), 1)
    moments = range(0, 2_000_000, 100)
    ends = [legs.end("car", "up", at) for at in moments]
    assert all(one <= other for one, other in pairwise(ends))
    held = np.array(ends) - moments > 20
    assert held.mean() == pytest.approx(0.2 * 0.5, rel=0.15)
    assert [legs.end("car", "down", at) for at in moments[:1000]] == ends[:1000]
    assert [legs.end("other", "up", at) for at in moments[:1000]] != ends[:1000]
    # Five packets wait in a stall, and one more may set out just as it ends.
    assert Counter(Counter(ends).values()).most_common(2)[1][0] in (5, 6)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace(" ", ",").replace("\n", "\r\n") + ",,,\r\n",
        lambda text: text.replace(" ", "\t") + "\n" + text.replace(" ", "\t"),  # two drives
        lambda text: text.replace(" ", ";").replace(";0;", ";0,5;"),  # decimal commas
        lambda text: text.upper().replace(" ", "   ").replace("\n", " \n "),  # aligned by hand
        lambda text: text.replace("1.5", "1.5 7 8"),  # more columns than names, as in CICV5G
        lambda text: text.replace(" 0 ", ' "a,b" ').replace(" ", ","),
    ],
)
def test_an_echo_takes_a_traces_round_trips_in_turn(simulate, saved):
    trips = [17, 20, 261, 161, 61, 24, 19]
    rows = [f"{10**12 + 100 * n} 0 {trip} 1.5\n" for n, trip in enumerate(trips)]
    Path("drive.txt").write_bytes(saved(HEADER + "".join(rows)).encode())
    say = {"a": "v2x.send('edge', 'ping', 0)"}
    results = simulate(scenario(say, cellular={"trace": "drive.txt"}, time=2))
    sent = sorted(float(row["sent"]) for row in results.rows("packets", type="ping"))
    back = [float(row["received"]) for row in results.rows("packets", type="pong")]
    took = [round(1000 * (end - start)) for start, end in zip(sent, back, strict=False)][:7]
    assert took in [trips[n:] + trips[:n] for n in range(7)]
    assert any(name.endswith("drive.txt") for name in results.run["inputs"])


def test_a_trace_whose_times_were_rounded_away_plays_every_row():
    file = write(Path("t.txt"), HEADER + "".join(f"1.72E+12 0 {n} 0\n" for n in (10, 20, 30)))
    legs = legs_of(CellularSettings(trace=str(file)), 1)
    assert sorted(legs.end("car", "up", at) - at for at in (0, 50, 100)) == [5, 10, 15]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "must begin with a line that names"),
        (b"PK\3\4\xff", "save a spreadsheet as CSV"),
        (HEADER.encode(), "no round trips"),
        (HEADER.encode() + b"1 2 3\n4 5\n", "line 3"),
        (HEADER.encode() + b"1 2 nan\n", "line 2"),
        (HEADER.encode() + b"1 2 -3\n", "from 0 to"),
        (b'pub_time(ms),delay(ms)\n0,"1,210"\n', "may be thousands"),
        (b"pub_time(ms),delay(ms)\n0,1,210\n", "has 3 cells"),
        (HEADER.encode() + b"1720000000.05 0 20\n1720000000.1 0 20\n", "pub_time.* in seconds"),
        (HEADER.encode() + b"0 0 0.02\n50 0 0.03\n", "delay.* in seconds"),
    ],
)
def test_a_bad_trace_is_refused_with_its_cause(simulate, text, message):
    Path("t.txt").write_bytes(text)
    with pytest.raises(InputError, match=f"cellular.trace: .*{message}"):
        simulate(scenario({}, cellular={"trace": "t.txt"}))


@pytest.mark.parametrize(
    ("who", "line", "message"),
    [
        ("a", "v2x.broadcast('x', 0, via='5g')", "via is 'direct' or 'cellular'"),
        ("a", "v2x.send('edge', 'x', 0, via='direct')", "edge is a server"),
        ("a", "v2x.send('edge', 'x', 0, tx_power=10)", "takes no tx_power"),
        ("edge", "v2x.broadcast('x', 0, via='direct')", "edge is a server"),
        ("edge", "self.vehicle.state", "has no place"),
        ("edge", "v2x.update_info()", "has no place"),
        ("edge", "self.its", "a server lacks"),
        ("edge", "self.vehicle.release()", "can only send packets"),
    ],
)
def test_what_a_link_or_a_server_cannot_do_is_refused(simulate, who, line, message):
    results = simulate(scenario({who: line}, v2x={"model": "80211p"}), status="failed")
    assert message in results.summary["error"]


def test_an_emergency_can_take_it(simulate):
    results = simulate(scenario({"a": "v2x.broadcast_emergency('crash', via='cellular')"}))
    heard = {event["vehicle"]: event["at"] for event in results.events("warning_heard")}
    assert heard == {"edge": 0.12, "b": 0.14, "far": 0.14}


def test_a_server_can_raise_an_emergency(simulate):
    results = simulate(scenario({"edge": "v2x.broadcast_emergency('flood', where='bridge')"}))
    heard = {event["vehicle"]: event["at"] for event in results.events("warning_heard")}
    assert heard == {"a": 0.12, "b": 0.12, "far": 0.12}


def test_the_link_must_be_asked_for_unless_there_is_a_server(simulate):
    say = {"a": "v2x.update_info(via='cellular')", "edge": "self.record('near', **v2x.search())"}
    known = simulate(scenario(say, cellular=None)).events("near")[-1]["a"]
    assert (known["position"], known["distance"]) == ({"x": 0, "y": 0}, None)
    failed = simulate(scenario(say, cellular=None, servers={}), status="failed")
    assert "add `cellular: {}`" in failed.summary["error"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"servers": {"p.1": {"application": "edge_server"}}}, "rename the server"),
        ({"servers": {"p": {"application": "edge_server"}}}, "are named 'p'"),
        ({"cellular.stall_rate": 3}, "half of the time"),
        ({"cellular.outages": [{"vehicles": ["egde"]}]}, "did you mean 'edge'"),
        ({"v2x.outages": [{"vehicles": ["edge"]}]}, "there is no vehicle 'edge'"),
    ],
)
def test_a_bad_scenario_is_refused(simulate, changes, message):
    with pytest.raises(InputError, match=message):
        simulate("edge_platoon", changes)


SHORT = {"time": 4, "platoons.p.size": 3, "v2x.outages": [{"start": 1}]}


@pytest.mark.parametrize(("links", "fallbacks"), [("direct", 2), ("cellular", 0), ("both", 0)])
def test_a_server_keeps_a_platoon_going_when_the_direct_link_fails(simulate, links, fallbacks):
    results = simulate("edge_platoon", SHORT | {"parameters.links": links, "cellular": STEADY})
    assert results.summary["fallbacks"] == fallbacks
    assert (results.summary["packets_sent"] == 0) == (links == "cellular")
    if links == "cellular":  # Two legs, and on average half of a beacon's interval and of a step.
        assert results.summary["mean_age"] == pytest.approx(0.04 + 0.05 + 0.005, abs=0.001)


@pytest.mark.thorough
def test_the_report_draws_each_links_delay(simulate):
    folder = simulate("edge_platoon", SHORT | {"cellular.outages": [{"start": 3}]}).folder
    page = draw_run(folder).read_text(encoding="utf-8")
    # Two beacons go up and three come down, 30 times before the outage.
    assert "cellular packets that were listened for. Their fates: delivered 150," in page
    assert "direct packets that were listened for. Their fates: outage 90, delivered 30." in page


@needs_ros
@pytest.mark.parametrize("v2x", [{}, thorough({"model": "80211p", "level": "packet"})])
def test_a_graph_gives_the_bytes_of_a_function_call(simulate, run, v2x):
    changes = SHORT | {"time": 2, "cellular": {"loss": 0.1, "stall_rate": 0.5}}
    changes |= {f"v2x.{key}": value for key, value in v2x.items()}
    local = simulate("edge_platoon", changes)
    flags = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    graph = run("edge_platoon", "--hosts", 2, *flags)
    assert local.rows("packets", via="cellular", fate="loss")
    for file in local.folder.glob("*.csv"):
        assert (graph.folder / file.name).read_bytes() == file.read_bytes(), file.name


@pytest.mark.thorough
def test_on_nodes_a_server_is_one_and_each_link_has_its_own_outages():
    outages = "v2x.outages=[{start: 1}]", "cellular.outages=[{start: 3.5, vehicles: [edge]}]"
    flags = [f"--set={each}" for each in ("platoons.p.size=3", "time=5", *outages)]
    done = colossumo("testbed", "edge_platoon", *flags, "--no-ros", "--no-report", "--out", "out")
    assert done.returncode == 0, done.stderr
    results = Results(Path("out"))
    assert {event["vehicle"] for event in results.events("node_started")} == {
        "edge",
        "p.0",
        "p.1",
        "p.2",
    }
    for row in results.rows("packets"):
        is_out = float(row["sent"]) >= {"direct": 1, "cellular": 3.5}[row["via"]]
        assert row["fate"] == ("outage" if is_out else "delivered")
        assert ("edge" in (row["sender"], row["receiver"])) == (row["via"] == "cellular")
    assert max(event["time"] for event in results.events("fallback")) > 3.5
    counted = sum(int(row["attempted"]) for row in results.rows("delivery"))
    assert 0 < counted <= len(results.rows("packets", via="direct", on_air="1"))


def test_nodes_refuse_a_modelled_delay():
    scenario = load_scenario("edge_platoon", {"cellular.delay": 0.05})
    with pytest.raises(InputError, match=r"network is real, so leave out cellular\.delay"):
        checked_pool(scenario, numbered_nodes(8), test=False)


def test_an_export_leaves_a_node_for_the_server(simulate):
    results = load_run(simulate("edge_platoon", SHORT | {"time": 0.2}).folder)
    numbering = as_in_a_plain_kit(results, load_scenario("edge_platoon", SHORT))
    assert numbering.vehicles() == [["p.0"], ["p.1"], ["p.2"], []]
