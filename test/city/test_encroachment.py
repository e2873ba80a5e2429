"""Post-encroachment time, against the arithmetic of two who cross at steady speeds."""

import math

import pytest

from colossumo_ros.monitors.bodies import Body, time_between
from support import ROOT, thorough, write


def crossing(folder, cyclist_from):
    """A 5 by 2 m car at 10 m/s from x = -100, and a 2 by 1 m bicycle at 5 m/s."""
    steady = 'sigma="0" speedDev="0"'
    routes = f"""<routes>
      <vType id="car" length="5" width="2" maxSpeed="10" {steady}/>
      <vType id="bike" vClass="bicycle" length="2" width="1" maxSpeed="5" {steady}/>
      <trip id="car" type="car" depart="0" from="from_west" to="to_east" departPos="100"
        departSpeed="10"/>
      <trip id="bike" type="bike" depart="0" from="from_south" to="to_north"
        departPos="{80 + cyclist_from}" departSpeed="5"/>
    </routes>"""
    write(folder / "r.xml", routes)
    network = ROOT / "scenarios/blind_corner.net.xml"
    files = f'<net-file value="{network}"/><route-files value="r.xml"/>'
    write(folder / "c.sumocfg", f"<configuration>{files}</configuration>")
    return write(folder / "s.yaml", "{sumo: {config: c.sumocfg}, time: 25, traffic: {}}")


# The car covers the cyclist's path from 9.95 to 10.55 s.
@pytest.mark.parametrize("step", [0.1, 1, thorough(0.01)])
@pytest.mark.parametrize(
    ("start", "expected"),
    [(-40.3, 9.95 - 43.3 / 5), (-57.7, 56.7 / 5 - 10.55), thorough(-51, 0)],
)
def test_it_is_from_one_leaving_to_the_other_coming(simulate, tmp_path, step, start, expected):
    results = simulate(crossing(tmp_path, start), {"sumo.step": step})
    assert results.summary["min_post_encroachment_time"] == pytest.approx(expected, abs=0.002)
    assert f"post-encroachment time was {expected:.2f} s" in " ".join(results.verdict)


def test_it_is_zero_when_one_that_stands_in_the_junction_is_hit(simulate, tmp_path):
    """The cyclist has come to a halt across the car's path long before the car comes."""
    file = crossing(tmp_path, -20)
    text = """
        from colossumo_ros import Application

        class Halt(Application):
            def on_start(self):
                self.every(0.1, self.look)

            def look(self):
                self.vehicle.set_safety_checks(False)
                if self.vehicle.id == "car":
                    self.vehicle.set_cruise_speed(10)
                elif self.vehicle.state.y > -1:
                    self.vehicle.set_cruise_speed(0)
        """
    changes = {"sumo.step": 0.1, "equipped.application": str(write(tmp_path / "halt.py", text))}
    summary = simulate(file, changes).summary
    assert (summary["collisions"], summary["min_post_encroachment_time"]) == (1, 0)


def test_cars_that_follow_or_pass_each_other_have_none(simulate):
    turning = {"route": ["from_south", "to_east"], "per_hour": 1500}
    oncoming = {"route": ["from_north", "to_south"], "per_hour": 1500}
    changes = {"traffic": {"a": turning, "b": oncoming}, "time": 95}
    summary = simulate("glosa", changes).summary
    assert summary["throughput"]
    assert summary["min_post_encroachment_time"] is None


def test_at_a_slant_it_is_the_least_over_all_spots():
    one, other = Body(0, 0, 0, 10, 4, 2), Body(-1, 4, math.pi / 3, 5, 2, 1)

    def times(body, x, y):
        moments = (-hundredths / 200 for hundredths in range(201))
        return [t for t in moments if body.earlier(-t).distance_to(x, y) == 0]

    spots = [(x / 10, y / 10) for x in range(-50, -20) for y in (-10, -5, 0, 5, 10)]
    pairs = [(times(one, *spot), times(other, *spot)) for spot in spots]
    searched = min(2 + min(own) - max(its) for own, its in pairs if own and its)
    assert time_between(one, other, 2, 1) == pytest.approx(searched, abs=0.03)
