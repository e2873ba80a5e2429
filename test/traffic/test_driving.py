"""Every vehicle command, given by an application and seen in what SUMO then did."""

import subprocess

import pytest

from colossumo_ros.traffic.sumo.installation import sumo_home
from support import FREEWAY, write

APPLICATION = """
    from colossumo_ros import Application

    class Orders(Application):
        def on_start(self):
            for time, name, *values in self.parameters["orders"].get(self.vehicle.id, []):
                self.after(time, lambda n=name, v=values: getattr(self.vehicle, n)(*v))
"""
CARS = {
    "platoon": "platoons: {p: {size: 1, speed: 20, application: orders.py}}",
    "driver": "platoons: {p: {size: 1, speed: 20, application: orders.py, leader: {profile: driver}}}",  # noqa: E501
    "ordinary": "traffic: {p: {per_hour: 100000, application: orders.py, lane: 0}}",
}


@pytest.fixture
def drive(simulate, tmp_path):
    def drive(cars, *orders, network=FREEWAY, car="p.0", time=20, status="completed"):
        write(tmp_path / "orders.py", APPLICATION)
        text = f"sumo: {{network: '{network}', step: 0.1}}\nparameters: {{orders: 0}}\n{cars}"
        changes = {"time": time, "parameters.orders": {car: list(orders)}}
        return simulate(write(tmp_path / "s.yaml", text), changes, status)

    return drive


@pytest.mark.parametrize("kind", CARS)
def test_cruise_speed(drive, kind):
    speeds = drive(CARS[kind], [1, "set_cruise_speed", 15]).column("p.0", "speed")
    assert speeds[-1] == pytest.approx(15, abs=0.05)


@pytest.mark.parametrize("kind", CARS)
def test_an_acceleration_holds_until_release(drive, kind):
    results = drive(CARS[kind], [1, "set_acceleration", -2], [6, "release"])
    acceleration = results.column("p.0", "acceleration")
    assert acceleration[45:58] == pytest.approx([-2] * 13, abs=0.05)
    assert max(acceleration[65:]) > 1


@pytest.mark.parametrize("kind", CARS)
def test_braking_ends_in_a_stop_and_a_push_starts_again(drive, kind):
    results = drive(CARS[kind], [1, "set_acceleration", -3], [20, "set_acceleration", 1], time=28)
    assert max(results.column("p.0", "speed")[170:199]) < 0.01
    assert results.column("p.0", "acceleration")[-20:] == pytest.approx([1] * 20, abs=0.02)


@pytest.mark.parametrize("kind", CARS)
def test_a_cruise_speed_ends_a_held_acceleration(drive, kind):
    results = drive(CARS[kind], [1, "set_acceleration", -1], [3, "set_cruise_speed", 19], time=30)
    assert results.column("p.0", "speed")[-1] == pytest.approx(19, abs=0.05)


@pytest.mark.parametrize("kind", CARS)
def test_a_lane_is_kept(drive, kind):
    lanes = drive(CARS[kind], [1, "change_lane", 2]).column("p.0", "lane")
    assert (lanes[0], set(lanes[100:])) == (0, {2})


def test_without_safety_checks_a_car_brakes_harder_than_its_type_would(drive):
    checked = drive(CARS["ordinary"], [1, "set_cruise_speed", 0], time=3)
    free = drive(CARS["ordinary"], [1, "set_safety_checks", False], [1, "set_cruise_speed", 0])
    assert min(checked.column("p.0", "acceleration")) == pytest.approx(-1.5)
    assert min(free.column("p.0", "acceleration")) < -8


def test_a_new_route_is_driven(drive):
    command = [sumo_home() / "bin/netgenerate", "--grid", "--grid.number=3", "-o", "n.net.xml"]
    subprocess.run(command, check=True, capture_output=True, timeout=60)
    cars = "platoons: {p: {size: 1, route: [A0B0, B0C0], application: orders.py}}"
    results = drive(cars, [1, "set_route", ["B1B2"]], network="n.net.xml", time=60)
    assert results.rows("vehicles")[-1]["edge"] == "B1B2"
    refused = drive(cars, [1, "set_route", ["nowhere"]], network="n.net.xml", time=2)
    assert "nowhere" in refused.events("command_rejected")[0]["reason"]
    assert "rejected" in refused.summary["warnings"][0]


def test_controller_and_spacing(drive):
    cars = "platoons: {p: {size: 2, speed: 20, application: orders.py}}"
    orders = [1, "set_controller", "acc"], [1, "set_spacing", None, 1.0]
    results = drive(cars, *orders, car="p.1", time=80)
    assert results.column("p.1", "gap")[-1] == pytest.approx(2 + 20, abs=0.1)
    assert [(e["from"], e["to"]) for e in results.events("controller")] == [("path", "acc")]


@pytest.mark.parametrize(
    ("kind", "order", "message"),
    [
        ("ordinary", ["set_controller", "acc"], "p.0 is not a platoon car"),
        ("platoon", ["set_cruise_speed", -1], "set_cruise_speed[-1]"),
        ("platoon", ["set_controller", "warp"], "warp"),
    ],
)
def test_a_bad_command_raises_in_the_application(drive, kind, order, message):
    error = drive(CARS[kind], [1, *order], status="failed").summary["error"]
    assert message in error
    assert "orders.py" in error
