"""A node that drives a car, and reads its sensors, through standard topics."""

import json
import math
import struct

import pytest
from colossumo_msgs.msg import Fleet, Transmissions
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import PointCloud2, Range

from support import wait_until


def test_cmd_vel_drives_a_follower_until_it_times_out(probe, paused):
    results = paused({"time": 600}, cmd_vel_timeout=0.5)
    pedal = probe.node.create_publisher(Twist, "vehicles/p_1/cmd_vel", 10)
    probe.until(pedal.get_subscription_count)  # before the first step
    probe.step(1)

    def press(speed):
        pedal.publish(Twist(linear=Vector3(x=speed)))
        probe.api("p.1", "state")  # the bridge serves what comes in order

    for _ in range(20):
        press(22.0)
        probe.step(30)
    speeds = [json.loads(probe.api(f"p.{n}", "state").result)["speed"] for n in range(4)]
    assert speeds == pytest.approx([27.78, 22, 22, 22], abs=0.3)
    assert "cmd_vel is driving p.1" in probe.api("p.1", "set_acceleration", 0).error
    assert probe.api("p.1", "release").success
    press(math.nan)
    probe.step(4000)
    assert json.loads(probe.api("p.1", "radar").result)["gap"] == pytest.approx(5, abs=1)
    probe.trigger("stop")
    summary = wait_until(lambda: results.summary["status"] != "running" and results.summary)
    assert (results.incidents, summary["repeatable"]) == ({}, False)
    assert results.events("cmd_vel") == [{"time": 0.01, "vehicle": "p.1", "speed": 22}]
    # The last good message came at 5.71 s.
    assert results.events("cmd_vel_timeout") == [{"time": 6.21, "vehicle": "p.1"}]
    assert summary["warnings"] == [
        "a cmd_vel of p.1 was dropped: linear.x is nan m/s, and may be 150 at most"
    ]


def test_a_paused_run_shows_each_new_subscriber_its_state_and_says_what_commands_do(probe, paused):
    paused({"time": 600, "platoons.q": {"size": 1, "speed": 27.78, "lane": 1, "position": 60}})
    waiting = probe.collect(Fleet, "fleet")
    probe.until(lambda: waiting)
    assert (waiting[0].time, waiting[0].id) == (0, [])
    probe.step(7)  # which is no sample's time

    def once(kind, topic):
        messages = probe.collect(kind, topic)
        return probe.until(lambda: messages)[0]

    fleet = once(Fleet, "fleet")
    place = {car: (x, y) for car, x, y in zip(fleet.id, fleet.x, fleet.y, strict=True)}
    assert fleet.time == 0.07
    assert once(Odometry, "vehicles/p_1/odom").pose.pose.position.x == place["p.1"][0]
    radar = once(Range, "vehicles/p_1/radar")
    assert (radar.header.frame_id, radar.range) == ("p_1/base_link", pytest.approx(5))
    assert once(Range, "vehicles/p_0/radar").range == math.inf

    cloud = once(PointCloud2, "vehicles/p_0/detections")
    names = [field.name for field in cloud.fields]
    seen = [dict(zip(names, row, strict=True)) for row in struct.iter_unpack("<7f", cloud.data)]
    ahead = {"x": place["q.0"][0] - place["p.0"][0], "y": 3.2, "z": 0, "yaw": 0}
    expected = ahead | {"speed": 27.78, "length": 4, "width": 1.8}
    assert pytest.approx(expected, abs=1e-3) in seen and len(seen) == cloud.width

    route = [stamped.pose.position for stamped in once(Path, "vehicles/p_1/route").poses]
    assert (route[0].x, route[0].y) == place["p.1"]
    assert (route[-1].x - route[0].x, route[-1].y) == pytest.approx((2000, route[0].y), abs=10)

    follower, leader = (probe.api(car, "set_cruise_speed", 20) for car in ("p.1", "p.0"))
    assert not follower.success and "path, follows the car in front" in follower.error
    assert (leader.success, leader.outcome) == (True, "it acts from the next step")


def test_a_node_that_sends_as_the_only_unadvertised_car_can_read_it_too(probe, paused):
    paused({"time": 600, "platoons.p.size": 3, "platoons.p.copies": 11})  # one more than 32 cars
    probe.step(1)
    probe.until(lambda: "/vehicles/p9_1/odom" in probe.topics())
    assert "/vehicles/p9_2/odom" not in probe.topics()
    outbox = probe.node.create_publisher(Transmissions, "vehicles/p9_2/v2x/tx", 10)
    probe.until(outbox.get_subscription_count)
    poses = probe.collect(Odometry, "vehicles/p9_2/odom")
    assert probe.until(lambda: poses)[0].child_frame_id == "p9_2/base_link"
