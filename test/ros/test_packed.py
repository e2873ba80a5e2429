"""The packed form of the step exchange, which must never show in a result or to a subscriber."""

import os

import pytest
from colossumo_msgs.msg import StepInput, StepOutput

from support import ROOT, Results, write

CURIOUS = """
    import os, time
    import numpy as np
    from colossumo_ros import load_application
    from colossumo_ros.ros.lockstep import packed

    if os.environ.get("FRAMES"):
        send = packed.Pipe.send

        def noted(self, frame):
            with open(os.environ["FRAMES"], "a") as log:
                print(type(frame).__name__, file=log)
            send(self, frame)

        packed.Pipe.send = noted

    class Curious(load_application("cacc")):
        def on_start(self):
            super().on_start()
            self.v2x.listen("chat")
            self.after(0.3, lambda: time.sleep(0.05))
            self.after(0.5, self.chat)

        def chat(self):
            for _ in range(10):  # more than a socket's buffer holds
                self.v2x.broadcast(np.str_("chat"), "x" * 50_000)

        def on_message(self, message):
            super().on_message(message)
            if self.now > 0.4:
                command, seen = self.vehicle.state.controller_acceleration, self.vehicle.detections
                self.record("heard", command=command, seen=len(seen), size=len(message.content))
"""


@pytest.mark.parametrize("hosts", [1, 2])
@pytest.mark.thorough
def test_late_and_long_steps_give_the_same_results(run, simulate, tmp_path, hosts):
    application = write(tmp_path / "curious.py", CURIOUS)
    changes = {"platoons.p.application": f"{application}:Curious", "platoons.p.size": 3, "time": 2}
    changes["platoons.p.leader.start"] = 0
    flags = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    packed = run("sine", *flags, "--hosts", hosts, env=dict(os.environ, FRAMES="frames.txt"))
    frames = (tmp_path / "frames.txt").read_text().splitlines()
    # Every step that has work goes packed: the first too, then 39 more, the stop and the dismissal.
    assert frames.count("Answer") >= 42
    local = simulate("sine", changes)
    assert sum(event["size"] == 50_000 for event in local.events("heard")) == 60
    for table in ("vehicles.csv", "packets.csv", "events.csv"):
        assert (packed.folder / table).read_bytes() == (local.folder / table).read_bytes()


def test_a_subscriber_gets_every_step_in_the_typed_form(probe, start, simulate, tmp_path):
    start("run", "sine", "--time", 600, "--pace", 0.01, "--no-report", "--out", tmp_path / "out")
    probe.trigger("pause")
    probe.step(20)

    for kind, way in (StepOutput, "output"), (StepInput, "input"):
        typed = probe.collect(kind, f"lockstep/host_0/{way}")
        probe.step_until(lambda typed=typed: typed)
        first = round(probe.step(1).time * 100) + 1
        probe.step(50)
        beacons = [step for step in range(first, first + 50) if step % 10 in (1, 2)]
        probe.until(lambda typed=typed, last=beacons[-1]: typed[-1].step >= last)
        assert [message.step for message in typed if message.step >= first] == beacons

    ended = probe.step(1).time
    probe.trigger("stop")
    results = Results(tmp_path / "out")
    probe.until(lambda: '"stopped"' in (results.folder / "summary.json").read_text())
    local = simulate("sine", {"time": ended})
    assert results.summary["trajectory_sha256"] == local.summary["trajectory_sha256"]


def test_moments_between_steps_give_the_same_bytes_on_the_graph(run, simulate):
    scenario = ROOT / "test/faults/cases/cbf-step/s.yaml"
    graph, local = run(scenario, "--hosts", 2), simulate(scenario)
    assert len(local.events("tx")) == 5
    for table in ("vehicles.csv", "packets.csv", "events.csv"):
        assert (graph.folder / table).read_bytes() == (local.folder / table).read_bytes()
