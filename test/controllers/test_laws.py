"""The bundled laws in Python, against SUMO's own, and as classes to build on."""

from itertools import product

import pytest

import colossumo_ros as cs
from colossumo_ros import controllers
from colossumo_ros.controllers import Path, Ploeg
from support import thorough

TINY_NOISE = {"radar.gap_noise": 1e-9}
FIGURES = {
    "sine": ("max_gap_error", "amplitude_ratio", "min_gap"),
    "braking": ("max_gap_error", "min_gap"),
}
# No run uses SUMO's consensus, so these are its figures, measured with SUMO 1.28.
SUMOS_CONSENSUS = {"sine": [1.1921, 0.7758, 36.166], "braking": [16.478, 15.059]}
IN_EVERY_RUN = {("Ploeg", "braking"), ("Consensus", "braking")}


@pytest.mark.parametrize(
    ("law", "experiment"),
    [
        case if case in IN_EVERY_RUN else thorough(*case)
        for case in product(controllers.__all__, FIGURES)
    ],
)
def test_each_is_within_one_percent_of_sumos(law, experiment):
    def figures(controller, changes=None):
        changes = {"platoons.p.controller": controller} | (changes or {})
        summary = cs.run(experiment, set=changes).summary
        return [summary[name] for name in FIGURES[experiment]]

    name = law.lower()
    sumos = SUMOS_CONSENSUS[experiment] if name == "consensus" else figures(name)
    assert figures(name, TINY_NOISE) == pytest.approx(sumos, rel=0.01)
    subclass = type("Mine", (getattr(controllers, law),), {})
    assert figures(subclass) == pytest.approx(sumos, rel=0.01)


def test_python_path_is_path_by_another_name(simulate):
    own, python = (
        simulate("braking", {"platoons.p.controller": name, "sumo.step": 0.05})
        for name in ("path", "python_path")
    )
    assert python.column("p.3", "gap") == pytest.approx(own.column("p.3", "gap"), abs=0.002)
    assert {row["controller"] for row in python.rows("vehicles", vehicle="p.3")} == {"custom"}


def test_what_a_subclass_adds_to_ploegs_command_counts_once():
    class Pushed(Ploeg):
        def acceleration(self, *known):
            return super().acceleration(*known) + 0.1

    changes = {"platoons.p.controller": Pushed, "platoons.p.size": 2, "sumo.step": 0.05}
    summary = cs.run("freeway", set=changes, time=30).summary
    assert summary["min_gap"] == pytest.approx(2 + 0.5 * 27.78 - 0.1 / Ploeg.gains["kp"], abs=0.05)


def test_behind_a_driver_a_gain_that_is_set_to_its_usual_value_stays(tmp_path):
    class Usual(Path):
        gains = {**Path.gains, "xi": 1.0}

    class Heir(Usual):
        gains = Usual.gains | {"c1": 0.4}

    cars = {"2": {"controller": Heir}, "3": {"controller": "ploeg", "gains": {"kp": 0.2}}}
    changes = {"platoons.p.controller": Usual, "platoons.p.leader.profile": "driver"}
    changes |= {"platoons.p.cars": cars}
    gains = cs.run("freeway", set=changes, time=0.1, out=tmp_path / "out").run["gains"]
    assert gains["p.1"] == {"xi": 1, "omega_n": 1, "c1": 0.5}
    assert gains["p.2"] == {"xi": 1, "omega_n": 1, "c1": 0.4}
    assert gains["p.3"] == {"kp": 0.2, "kd": 2}


def test_behind_a_driver_a_subclass_gets_the_stiff_gains_that_it_has_not_changed(tmp_path):
    class Damped(Path):
        gains = Path.gains | {"xi": 1.5}

    changes = {"platoons.p.controller": Damped, "platoons.p.leader.profile": "driver"}
    run = cs.run("freeway", set=changes, time=0.1, out=tmp_path / "out").run
    assert run["gains"]["p.1"] == {"xi": 1.5, "omega_n": 1, "c1": 0.5}
    with pytest.raises(cs.InputError, match="xi must be from 1 to 100"):
        cs.run("freeway", set=changes | {"platoons.p.gains.xi": 0.5})
