"""A DENM's life, among stations in a row that each hear only their neighbours."""

import json
from collections import Counter

import pytest

from radio.stations import stations
from support import write

MINE = """
    from colossumo_ros import Application

    class Hearer(Application):
        def on_start(self):
            self.its.listen("denm")
            self.every(0.5, lambda: self.record("valid", count=len(self.its.denms)))

        def on_message(self, message):
            self.record("denm", sender=message.sender_id, denm=message.content)

    class Warner(Hearer):
        def on_start(self):
            super().on_start()
            for time, line in self.parameters["script"]:
                self.after(time, lambda line=line: exec(line, {"self": self, "its": self.its}))
"""
SEND = "self.e = its.send_denm('roadworks', 4, validity=3, repetition=1, radius=350)"


@pytest.fixture
def row(simulate, tmp_path):
    write(tmp_path / "mine.py", MINE)
    scenario = stations(tmp_path, a=0, b=100, c=200, d=300, e=400, f=500)

    def row(script, status="completed", **v2x):
        changes = {f"roadside.{name}.application": "mine.py:Hearer" for name in "bcdef"}
        changes |= {"roadside.a.application": "mine.py:Warner", "parameters": {"script": script}}
        changes |= {"v2x": {"communication_range": 150, "model": "range", **v2x}, "time": 8}
        return simulate(scenario, changes | {"packet_log": "content", "sumo.step": 0.1}, status)

    return row


def sent_by(results, sender):
    """Each packet's time and content."""
    rows = results.rows("packets", sender=sender, receiver=chr(ord(sender) + 1))
    return [(float(row["sent"]), json.loads(row["content"])) for row in rows]


def believed(results, station):
    return [event["time"] for event in results.events("valid", vehicle=station) if event["count"]]


def test_from_the_first_sending_through_an_update_to_the_cancellation(row):
    update = "self.e.update('accident', position=(20, 5))"
    results = row([[0.4, SEND], [1.9, update], [3.4, "self.e.cancel()"]])
    sent = sent_by(results, "a")
    assert [time for time, _ in sent] == [0.5, 1.5, 2.0, 3.0, 3.5, 4.5]
    assert [each["etsi"]["reference"] for _, each in sent] == [500, 500, 2000, 2000, 3500, 3500]
    for hops, station in enumerate("bcd", 1):
        news = results.events("denm", vehicle=station)
        # A hop takes 100 ms on this model, and a relay 100 m from its sender first waits 91 ms.
        delay = 0.1 * hops + 0.091 * (hops - 1)
        assert [e["time"] - delay for e in news] == pytest.approx([0.5, 2.0, 3.5])
        told = [[e["denm"][k] for k in ("cause", "subcause", "expires", "cancelled")] for e in news]
        assert told == [
            ["roadworks", 4, 3.5, False],
            ["accident", 4, 5, False],
            [None, 0, 5.5, True],
        ]
        assert {(e["denm"]["station"], e["denm"]["sequence"]) for e in news} == {(1001, 0)}
        assert (news[1]["denm"]["x"], news[1]["denm"]["y"]) == pytest.approx((20, 5), abs=0.006)
        relayed = Counter(each["area"]["sequence"] for _, each in sent_by(results, station))
        assert relayed == dict.fromkeys(range(6), 1)
    assert believed(results, "d") == [1.1, 1.6, 2.1, 2.6, 3.1, 3.6]
    assert results.rows("packets", sender="d", receiver="e", fate="delivered")
    assert not results.rows("packets", sender="e")  # outside the area
    assert {event["vehicle"] for event in results.events("denm")} == set("bcd")
    assert results.summary["packets_sent"] == 6 * 4


def test_it_expires_and_a_repetition_reaches_one_that_missed_the_first(row):
    results = row([[0.4, SEND]], outages=[{"end": 1, "vehicles": ["c"]}])
    assert [time for time, _ in sent_by(results, "a")] == [0.5, 1.5, 2.5]
    assert [event["time"] for event in results.events("denm", vehicle="d")] == [1.982]
    assert believed(results, "d") == [2.1, 2.6, 3.1]


def test_two_events_and_changes_within_one_step_stay_apart(row):
    other = "its.send_denm(200, repetition=None, validity=1.2)"
    results = row([[0.4, f"{SEND}; {other}; self.e.update(subcause=1); self.e.cancel()"]])
    news = [event["denm"] for event in results.events("denm", vehicle="c")]
    told = [(denm["sequence"], denm["cause"], denm["subcause"]) for denm in news]
    assert told == [(0, "roadworks", 4), (1, 200, 0), (0, "roadworks", 1), (0, None, 0)]
    assert news[1]["expires"] == 2.5


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("its.send_denm('road_works')", "did you mean 'roadworks'"),
        ("its.send_denm(3, validity=float('nan'))", "a validity is over 0"),
        ("its.send_denm(3, position={'x': 1, 'y': 2})", "a position is (x, y)"),
        (f"{SEND}; self.e.cancel(); self.e.update()", "cancelled or has expired"),
        ("its.start_spatems()", "a has no signal"),
        ("its.greens()", 'first call self.its.listen("spatem")'),
        ("its.listen('cpm')", "one of cam, denm, mapem, spatem"),
    ],
)
def test_a_mistake_is_named(row, line, complaint):
    assert complaint in row([[0, line]], "failed").summary["error"]


def test_hazard_brakes_as_gently_on_denms_as_on_its_own_warnings(simulate):
    own, standard, deaf = (
        simulate("hazard", {"time": 70, "sample_rate": 1} | changes).summary["metrics"][
            "hardest_braking"
        ]
        for changes in ({}, {"parameters.etsi": True}, {"v2x.message_loss_rate": 1})
    )
    assert standard < own + 0.1 < deaf - 0.4
