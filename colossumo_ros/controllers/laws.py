"""The four laws that keep a gap by radar. SUMO's Plexe model has the same ones."""

import math

from colossumo_ros.controllers.controller import LONGEST_PAUSE, Beacon, Controller
from colossumo_ros.core.state import Radar, State

_CRUISE_GAIN = 1.0  # 1/s
_CRUISE_LIMIT = 1.5  # m/s^2, either way
_ACC_GAIN = 0.1  # 1/s, on the error of the gap


class RadarLaw(Controller):
    """What these laws share: a target gap that is linear in speed."""

    def gap_error(self, state: State, radar: Radar | None) -> float:
        """Returns the metres by which the gap is too wide, or 0 with nothing on the radar."""
        return radar.gap - self.spacing - self.headway * state.speed if radar else 0.0


class Acc(RadarLaw):
    """Adaptive cruise control with a constant time headway, as in Rajamani's textbook."""

    needs_beacons = False
    cruise_speed: float  # m/s, as the car was last told

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        cruising = _CRUISE_GAIN * (self.cruise_speed - state.speed)
        cruising = min(max(cruising, -_CRUISE_LIMIT), _CRUISE_LIMIT)
        if radar is None:
            return cruising
        closing = radar.relative_speed + _ACC_GAIN * self.gap_error(state, radar)
        return min(closing / self.headway, cruising)


class Path(RadarLaw):
    """California PATH's constant spacing, from the data of the leader and the front car.

    `xi` is the damping ratio, `omega_n` the bandwidth, and `c1` the weight of the leader.
    """

    gains = {"xi": 1.0, "omega_n": 0.2, "c1": 0.5}

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        xi, omega, c1 = self.gains["xi"], self.gains["omega_n"], self.gains["c1"]
        towards_leader = c1 * (xi + math.sqrt(xi * xi - 1)) * omega
        towards_front = 2 * xi * omega - towards_leader
        return float(
            c1 * leader["controller_acceleration"]
            + (1 - c1) * front["controller_acceleration"]
            + towards_leader * (leader["speed"] - state.speed)
            + towards_front * (front["speed"] - state.speed)
            + omega * omega * self.gap_error(state, radar)
        )


class Ploeg(RadarLaw):
    """Ploeg's constant time headway h: h du/dt = -u + kp e + kd de/dt + the front car's u.

    u is the command, and e the error of the gap.
    """

    gains = {"kp": 0.2, "kd": 0.7}
    needs_leader = False
    # When it was last called, and its u then. The car's own command would also hold whatever a
    # subclass adds, which would then be summed at every step.
    _last: tuple[float, float] | None = None

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        elapsed, command = self.step, state.controller_acceleration
        if self._last and state.time - self._last[0] < self.step + LONGEST_PAUSE:
            elapsed, command = state.time - self._last[0], self._last[1]
        widening = radar.relative_speed - self.headway * state.acceleration if radar else 0.0
        settled: float = (
            self.gains["kp"] * self.gap_error(state, radar)
            + self.gains["kd"] * widening
            + front["controller_acceleration"]
        )
        command += (settled - command) * min(elapsed / self.headway, 1)
        command = max(command, -state.speed / self.step)  # a car at rest cannot brake
        self._last = state.time, command
        return command

    def restart(self) -> None:
        """Makes the next call start from the command that the car really has."""
        self._last = None


class Flatbed(RadarLaw):
    """The flatbed tow truck law of Ali, Garcia and Martinet.

    Its time headway, the gain `h`, acts only on the speed relative to the leader's.
    """

    gains = {"ka": 2.4, "kv": 0.6, "kp": 12.0, "h": 4.0}

    def acceleration(
        self, state: State, radar: Radar | None, leader: Beacon, front: Beacon
    ) -> float:
        gains = self.gains
        error = self.gap_error(state, radar) - gains["h"] * (state.speed - leader["speed"])
        opening = front["speed"] - state.speed
        return float(gains["kp"] * error + gains["kv"] * opening - gains["ka"] * state.acceleration)
