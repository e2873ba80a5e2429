"""The report shows who had a warning when."""

import numpy as np

from browser import chromium
from colossumo_ros import load_run
from colossumo_ros.report.coverage import coverage, coverage_of, spreads
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.replay import replay
from colossumo_ros.report.run_report import draw_run
from its.test_forwarding import scenario
from support import write

ODD = "</script><b>$x_$"
TELL = f"""
    from colossumo_ros import Application

    class Tell(Application):
        told = False

        def on_start(self):
            if self.vehicle.id == "p.0":
                self.after(0.5, self.tell)

        def on_message(self, message):
            self.after(0.2, self.tell)

        def tell(self):
            if not self.told:
                self.told = True
                self.v2x.broadcast_emergency({ODD!r})
"""
RENEW = """
    from colossumo_ros import Application

    class Renew(Application):
        def on_start(self):
            self.its.listen("denm")
            if self.vehicle.id == "s0":
                event = self.its.send_denm("accident", validity=1, repetition=None)
                self.every(0.5, event.update, offset=0.5)
"""


def shares_at(results, ages):
    digest = Digest(load_run(results.folder))
    (spread,), _ = spreads(digest)
    curve_ages, shares = coverage_of(digest, spread)
    return shares[np.searchsorted(curve_ages, np.add(ages, 1e-6)) - 1].tolist()


def test_a_denms_coverage_counts_the_radios_in_its_area(simulate, tmp_path):
    # Two hear it after 10 ms and one after 93. The next is out of reach, and the last of the area.
    places = [(x, 0) for x in (0, 250, 280, 560, 2000, 6000)]
    results = simulate(scenario(tmp_path, places, 300, packet_log="none"))
    assert shares_at(results, [0.009, 0.01, 0.092, 0.093, 2]) == [0, 0.5, 0.5, 0.75, 0.75]


def test_a_copy_that_has_expired_does_not_count(simulate, tmp_path):
    # A version lasts for a second. s1 misses those of 1.1 to 2.6 s, and s2 all but the first.
    outages = [{"start": 1, "end": 3, "vehicles": ["s1"]}, {"start": 0.5, "vehicles": ["s2"]}]
    file = scenario(tmp_path, [(0, 0), (50, 0), (100, 0)], time=4, v2x={"outages": outages})
    write(tmp_path / "warn.py", RENEW)
    results = simulate(file)
    assert shares_at(results, [0.01, 0.99, 1, 1.49, 1.5, 3, 3.01]) == [1, 1, 0.5, 0.5, 0, 0, 0.5]
    (spread,), _ = spreads(Digest(load_run(results.folder)))
    assert (spread.held["s1"], spread.held["s2"]) == ([[0.11, 1.6], [3.11, 4.6]], [[0.11, 1.1]])


def test_an_emergency_that_is_passed_on_shows_in_the_figure_and_on_the_map(simulate, tmp_path):
    application = str(write(tmp_path / "tell.py", TELL))
    platoon = {"size": 5, "speed": 25, "controller": "acc", "application": application}
    changes = {"platoons": {"p": platoon}, "v2x.communication_range": 50}
    results = simulate("freeway", changes | {"time": 2, "sumo.step": 0.1})
    # Each car reaches only the next, in 10 ms, which passes it on 200 ms later.
    assert shares_at(results, [0.005, 0.01, 0.219, 0.22, 0.43, 0.64]) == [
        0,
        *np.array([1, 1, 2, 3, 4]) / 4,
    ]
    draw_run(results.folder)
    with chromium() as page:
        page.open(results.folder)
        assert "coverage" in page.figures
        assert page.texts("#warning option") == [f"{ODD}, from p.0 at 0.6 s"]
        assert page.texts("#warned") == [
            "Others that have the warning: 4. p.2 had it after 0.220 s."
        ]
        for frame, text in [(2, "The warning comes at 0.6 s."), (6, "have the warning: 1.")]:
            page.driver.execute_script(f"slider.value = {frame}; draw()")
            assert page.texts("#warned")[0].endswith(text)
        assert page.errors() == []


def test_a_run_with_no_warning_shows_none(simulate):
    digest = Digest(load_run(simulate("freeway", {"time": 0.5}).folder))
    assert coverage(digest) is None
    assert replay(digest)["warnings"] == []
