"""The packed form of the step exchange, which must never show in a result or to a subscriber."""

import os

from colossumo_msgs.msg import Packed, StepInput, StepOutput
from rclpy.qos import qos_profile_sensor_data

from colossumo_ros.ros.lockstep.packed import unpack_output
from support import Results, write

# The bridge imports this to check it and the host to run it, so both lose messages.
UNRELIABLE = """
    import itertools, os, time
    import numpy as np
    from colossumo_ros import Application

    if os.environ.get("LOSSES"):
        from rclpy.publisher import Publisher

        publish, count = Publisher.publish, itertools.count(1)

        def lossy(self, message):
            if isinstance(message, bytes) and next(count) % 5 == 0:
                with open(os.environ["LOSSES"], "a") as log:
                    print(self.topic_name, file=log)
            else:
                publish(self, message)

        Publisher.publish = lossy

    class Chatter(Application):
        def on_start(self):
            self.every(0.1, self.chat)

        def chat(self):
            if self.now == 0.31:
                time.sleep(0.03)
            padding = "x" * 40_000 * (self.now == 0.51)  # too long to be packed
            self.v2x.broadcast(np.str_("chat"), [self.random.random(), padding])

        def on_message(self, message):
            self.record("heard", number=message.content[0], length=len(message.content[1]))
            self.vehicle.set_cruise_speed(20 * message.content[0])
"""


def test_lost_late_and_long_steps_are_each_run_once(run, simulate, tmp_path):
    application = write(tmp_path / "unreliable.py", UNRELIABLE)
    changes = {"platoons.p.application": f"{application}:Chatter", "platoons.p.size": 3, "time": 2}
    flags = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    lossy = run("freeway", *flags, env=dict(os.environ, LOSSES="losses.txt"))
    lost_on = set((tmp_path / "losses.txt").read_text().split())
    assert lost_on == {f"/lockstep/host_0/{way}/_packed" for way in ("input", "output")}
    local = simulate("freeway", changes)
    assert len(local.events("heard")) == 120
    for table in ("vehicles.csv", "packets.csv", "events.csv"):
        assert (lossy.folder / table).read_bytes() == (local.folder / table).read_bytes()


def test_a_subscriber_gets_every_step_in_the_typed_form(probe, start, simulate, tmp_path):
    packed = probe.collect(Packed, "lockstep/host_0/output/_packed", qos_profile_sensor_data)
    start("run", "sine", "--time", 600, "--pace", 0.01, "--no-report", "--out", tmp_path / "out")
    probe.trigger("pause")
    probe.step_until(lambda: packed)
    assert unpack_output(packed[0].data).step == packed[0].step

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
