"""Works out how a car gets into place behind another, from that car's beacons alone.

The radar cannot help, because the other car may be in another lane, or behind a stranger.
"""

from colossumo_ros.platooning.forms import Beacon
from colossumo_ros.platooning.guard import HARDEST, safe_gap

NEAR = 25.0  # m beyond ACC's gap, within which a car counts as behind the other
_ALIGNED, _MATCHED = 3.0, 1.5  # m and m/s of error, within which a car may move into a gap
_SPARE_ROOM = 20.0  # m, for the joining car's length, and since ACC only approaches its gap
CATCH_UP, HANG_BACK = 5.0, 4.0  # m/s faster and slower than the other car, at most
_PULL = 0.25  # m/s for each metre out of place
CRUISE_BRAKING = 1.5  # m/s^2: the most that cruise control does


def opening_headway(speed: float, least: float) -> float:
    """Returns the headway with which a follower makes room for a car to join in front of it."""
    room = 2 * _joining_gap(speed) + _SPARE_ROOM
    return round(min(max(room / max(speed, 1), least), 10), 1)


def place_behind(beacon: Beacon, gap: float, speed: float, into_gap: bool) -> tuple[float, bool]:
    """Returns the gap to aim for, and whether the car is near enough to it to change lane."""
    if into_gap:
        wanted = _joining_gap(beacon["speed"])
        return wanted, abs(gap - wanted) < _ALIGNED and abs(beacon["speed"] - speed) < _MATCHED
    wanted = safe_gap(beacon["speed"])
    return wanted, wanted / 2 < gap < wanted + NEAR


def speed_and_braking(beacon: Beacon, surplus: float, speed: float) -> tuple[float, float | None]:
    """Returns the cruise speed that makes up `surplus` metres of gap, and a braking command.

    The command is an acceleration, or None where cruise control can slow down enough.
    """
    cruise = max(beacon["speed"] + min(max(_PULL * surplus, -HANG_BACK), CATCH_UP), 0)
    its_braking = min(beacon["controller_acceleration"], beacon["acceleration"], 0)
    correction = min(max(cruise - speed, -CRUISE_BRAKING), CATCH_UP)
    braking = max(its_braking + correction, -HARDEST)
    return cruise, braking if braking < -CRUISE_BRAKING - 0.1 else None


def _joining_gap(speed: float) -> float:
    return 4 + 0.4 * speed
