"""Works out fuel from the road load, with a drag that depends on the gaps ahead and behind.

docs/validation.md says what the constants were fitted to.
"""

import numpy as np

from colossumo_ros.traffic.road_users.survey import Floats, Integers, Roster
from colossumo_ros.traffic.vehicle_types import AIR_DENSITY, GRAVITY

# A litre of each fuel holds this energy in J, and gives this CO2 in g.
_FUELS = {"petrol": (32.0e6, 2330.0), "diesel": (35.8e6, 2650.0), "none": (np.inf, 0.0)}
# The lengths below are multiples of a vehicle's size, the square root of its frontal area.
_WAKE_DEPTH, _WAKE_POWER, _WAKE_LENGTH = 0.134, 0.75, 22.0
_INHERITED = 0.35  # how much of the wake that a vehicle is in adds to its own
_PUSH_DEPTH, _PUSH_LENGTH = 0.3, 3.76


class Engines:
    """Holds the constants of a roster's vehicles, as columns."""

    def __init__(self, roster: Roster) -> None:
        joules, self.co2_a_litre = np.reshape([_FUELS[c.type.fuel] for c in roster.cars], (-1, 2)).T
        self._mass = roster.column("type.mass")
        self._drag = AIR_DENSITY / 2 * roster.column("type.drag_area")
        self._rolling = GRAVITY * self._mass * roster.column("type.rolling_resistance")
        self._idling = np.where(self.co2_a_litre > 0, roster.column("type.idle_fuel") / 3600, 0)
        self._useful_joules = roster.column("type.efficiency") * joules
        self._area = roster.column("type.width") * roster.column("type.height")
        size = np.sqrt(self._area)
        self._wake_depth = _WAKE_DEPTH * size**_WAKE_POWER
        self._wake_length, self._push_length = _WAKE_LENGTH * size, _PUSH_LENGTH * size

    def litres_a_second(self, speed: Floats, acceleration: Floats, drag: Floats) -> Floats:
        """Returns each one's fuel flow. `drag` is the share that it has of a lone vehicle's drag.

        As the load falls below zero so does the idling, until the fuel is cut off. So a slight
        deceleration saves only slightly.
        """
        force = self._mass * acceleration + self._drag * drag * speed * speed + self._rolling
        litres: Floats = np.maximum(self._idling + force * speed / self._useful_joules, 0)
        return litres

    def drag_shares(self, front: Integers, gap: Floats) -> Floats:
        """Returns the share of its drag that each vehicle has among the others, at each survey.

        `front` has the row of the vehicle ahead, or -1, by survey and vehicle.
        """
        # With none ahead the gap is infinite, so it does not matter which row stands for the front.
        gap = np.where(front >= 0, np.maximum(gap, 0), np.inf)
        larger = self._area[front] / self._area
        # This is how much of the front one's wake is left at the rear one, from 1 to 0.
        wake = np.exp(-gap / self._wake_length[front])
        fronts = np.arange(len(front))[:, None], front
        depth = self._wake_depth[front] * (1 + _INHERITED * wake[fronts])
        shares: Floats = 1 - depth * wake * np.minimum(larger, 1)
        # The rear one raises the pressure at the front one's back. Two may follow the same one.
        push = _PUSH_DEPTH * np.exp(-gap / self._push_length) / np.maximum(larger, 1)
        np.multiply.at(shares, fronts, 1 - push)
        return shares
