import pytest

from colossumo_ros.core.errors import InputError
from support import write

SHORT = {"time": 30, "platoons.p.size": 4}


def test_a_users_controller_gets_its_gains_and_goes_through_the_engine_lag(simulate, tmp_path):
    write(
        tmp_path / "steady.py",
        """
        from colossumo_ros import Controller

        class Steady(Controller):
            gains = {"push": 0.0}

            def acceleration(self, state, radar, leader, front):
                return self.gains["push"]
        """,
    )
    changes = {"time": 1.1, "platoons.p.controller": "steady.py:Steady"}
    changes |= {"platoons.p.gains": {"push": -1}, "platoons.p.engine_lag": 1}
    # One time constant after the first beacon, a first-order lag has come 63% of the way.
    assert simulate("sine", changes).column("p.1", "acceleration")[9] == pytest.approx(-0.63, 0.03)
    with pytest.raises(InputError, match="no gain 'psuh'; did you mean 'push'"):
        simulate("sine", changes | {"platoons.p.gains": {"psuh": 1}})


def test_a_controller_that_returns_nothing_fails_the_run(simulate, tmp_path):
    source = (
        "from colossumo_ros import Controller\nclass C(Controller):\n def acceleration(*_): ..."
    )
    write(tmp_path / "c.py", source)
    results = simulate("sine", {"platoons.p.controller": "c.py:C"}, status="failed")
    assert "C.acceleration returned None" in results.summary["error"]


def test_a_held_acceleration_overrides_the_controller_until_release(simulate, tmp_path):
    write(
        tmp_path / "dab.py",
        """
        from colossumo_ros import Application

        class Dab(Application):
            def on_start(self):
                self.after(1, lambda: self.vehicle.set_acceleration(-2))
                self.after(4, self.vehicle.release)
        """,
    )
    changes = {"platoons.p.controller": "python_path", "platoons.p.application": "dab.py:Dab"}
    acceleration = simulate("freeway", changes | {"time": 8}).column("p.1", "acceleration")
    assert acceleration[38] == pytest.approx(-2, abs=0.02)
    assert acceleration[-1] == pytest.approx(0, abs=0.02)  # it is never fed, so it commands 0


def test_consensus_keeps_its_own_gap_by_radio_alone(simulate):
    consensus = SHORT | {"platoons.p.controller": "consensus"}
    results = simulate("sine", consensus)
    assert results.column("p.3", "gap")[0] == pytest.approx(15 + 0.8 * 27.78, abs=0.01)
    assert results.summary["max_gap_error"] < 1.5
    deaf = simulate("sine", consensus | {"v2x.message_loss_rate": 1})
    assert set(deaf.column("p.3", "acceleration")) == {0}


def test_gains_and_engine_lag_reach_sumo(simulate):
    usual = simulate("sine", SHORT)
    stiff = simulate("sine", SHORT | {"platoons.p.gains": {"omega_n": 1}})
    quick = simulate("sine", SHORT | {"platoons.p.engine_lag": 0.1})
    assert stiff.column("p.0", "speed") == usual.column("p.0", "speed")
    assert stiff.column("p.1", "gap") != usual.column("p.1", "gap")
    assert quick.column("p.0", "acceleration")[52] > 2 * usual.column("p.0", "acceleration")[52] > 0
