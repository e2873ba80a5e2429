"""One packet, or one busy stream of them, does no lasting harm."""

import json
import math
from collections import Counter

import pytest
from msgspec.structs import replace

from benchmarks.maneuver_study import last_rows
from colossumo_ros.core.radio_settings import ReactiveSettings
from colossumo_ros.its.congestion import Reactive
from colossumo_ros.radio.packet.gate import Gate, Waiting
from faults.wild import crafted, meddle
from radio.stations import stations
from support import thorough, write

QUICK = {"sumo.step": 0.05, "packet_log": "none"}
PLATOON = ["p.0", "p.1", "p.2", "p.3"]


def altering(message_type, sender, when, change, shift=0.0):
    """For `meddle`: changes, in place, what this sender says in the 0.1 s from `when`."""

    def extras(given):
        for index, link in enumerate(given.packets):
            packet = link.packet
            if (packet.type, packet.sender) == (message_type, sender) and (
                when <= packet.sent < when + 0.1
            ):
                content = json.loads(packet.payload)
                change(content)
                false = crafted(sender, message_type, content, packet.sent + shift)
                given.packets[index] = replace(link, packet=false)
        return []

    return extras


@pytest.mark.parametrize("ahead", [100, thorough(0.4), thorough(-100)])
def test_one_beacon_stamped_ahead(case, ahead):
    results = case("future-stamp", {"parameters.ahead": ahead})
    assert results.summary["collisions"] == results.summary["fallbacks"] == 0
    assert results.summary["min_gap"] == pytest.approx(4.40, abs=0.01)  # as with no bad stamp
    assert 0 <= min(ages := results.column("p.1", "front_age")) <= max(ages) < 0.25


def test_a_packet_stamped_ahead_does_not_hide_the_silence_after_it(simulate, monkeypatch):
    meddle(monkeypatch, altering("beacon", "p.0", 1.9, lambda b: b.update(time=6.9), shift=5))
    results = simulate("freeway", QUICK | {"v2x.outages": [{"start": 2.02}], "time": 3})
    (event,) = results.events("fallback", vehicle="p.1")
    assert event["time"] == pytest.approx(2.5, abs=0.06)


def test_a_sender_whose_clock_is_a_little_ahead_is_followed_as_usual(simulate, monkeypatch):
    def extras(given):
        for index, link in enumerate(given.packets):
            if (packet := link.packet).sender == "p.0":
                content = json.loads(packet.payload)
                content |= {"time": content["time"] + 0.06} if "time" in content else {}
                early = crafted("p.0", packet.type, content, packet.sent + 0.06)
                given.packets[index] = replace(link, packet=early)
        return []

    changes = QUICK | {"platoons.p.leader": {"profile": "sine", "start": 0}, "time": 5}
    usual = simulate("freeway", changes)
    meddle(monkeypatch, extras)
    results = simulate("freeway", changes)
    assert results.summary["fallbacks"] == 0
    assert results.column("p.3", "x") == usual.column("p.3", "x")


@pytest.mark.parametrize(
    ("controller", "sender", "lie"),
    [
        ("path", "p.1", {"speed": -150}),
        ("ploeg", "p.1", {"controller_acceleration": -1e9}),
        ("path", "p.0", {"arrives": 2.06}),
        thorough("path", "p.0", {"speed": 150, "controller_acceleration": 1e9}),
        thorough("flatbed", "p.1", {"speed": -150}),
        thorough("path", "p.1", {"lane": 2}),
    ],
)
def test_one_false_beacon(simulate, monkeypatch, controller, sender, lie):
    meddle(monkeypatch, altering("beacon", sender, 2, lambda beacon: beacon.update(lie)))
    results = simulate("freeway", QUICK | {"platoons.p.controller": controller, "time": 10})
    assert results.summary["min_gap"] > 0.6 * results.column("p.1", "gap")[0]
    assert min(results.column("p.3", "speed")) > 0.8 * 27.78
    assert results.summary["formations"] == dict.fromkeys(PLATOON, PLATOON)
    last = last_rows(results)
    assert {(last[car]["controller"], last[car]["lane"]) for car in PLATOON[1:]} == {
        (controller, "0")
    }


@pytest.mark.parametrize("version", [1000, 10**15])
def test_a_leaders_next_commands_undo_a_false_formation(simulate, monkeypatch, version):
    false = {"version": version, "platoon_id": "q", "formation": ["p.0", "p.1", "x", "p.2", "p.3"]}
    meddle(monkeypatch, altering("platoon_command", "p.0", 1, lambda c: c.update(false)))
    results = simulate("freeway", QUICK | {"time": 2})
    assert results.summary["formations"] == dict.fromkeys(PLATOON, PLATOON)
    assert results.events("formation")[-1]["platoon"] == "p"


@pytest.mark.parametrize(
    "lie",
    [{"reference": 2**40, "subcause": 9}, {"cancelled": True, "reference": 1001}, {"validity": 1}],
)
def test_a_denms_repetition_undoes_a_false_version(simulate, monkeypatch, tmp_path, lie):
    code = """
        from colossumo_ros import Application

        class Warner(Application):
            def on_start(self):
                self.its.listen("denm")
                if self.vehicle.id == "a":
                    self.after(0.9, lambda: self.its.send_denm("accident"))

            def on_stop(self):
                self.record("known", denms=[(d.subcause, d.expires) for d in self.its.denms])
    """
    application = str(write(tmp_path / "warner.py", code))
    meddle(monkeypatch, altering("denm", "a", 0.95, lambda frame: frame["etsi"].update(lie)))
    changes = {f"roadside.{name}.application": application for name in "ab"}
    results = simulate(stations(tmp_path, a=0, b=50), changes | {"sumo.step": 0.1, "time": 2.5})
    assert results.events("known", vehicle="b")[0]["denms"] == [[0, 61]]


def test_two_denms_both_pass_congestion_control(case):
    assert case("denm-starved", {"time": 2}).summary["metrics"] == {"events_known": 2}


@pytest.mark.parametrize("events", [15, 100])
def test_more_events_than_a_gate_can_pass_take_turns(events):
    """A gate passes 11 packets in the second for which they may wait, and 64 can wait."""
    gate, passed = Gate(Reactive(ReactiveSettings())), Counter()
    for turn in range(20):
        now = turn * 2_000_000
        for event in range(events):
            gate.add(Waiting(now, event, event, 1, 600, ("denm", event), now))
        gate.release(now + 2_000_000, times := {}, [])
        passed.update(times.keys())
    assert len(passed) == events
    assert min(passed.values()) >= 20 // math.ceil(events / 11)
