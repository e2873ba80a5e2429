"""Tells when the road asks something of a car that only a driver can do."""

import math

from colossumo_ros import Vehicle
from colossumo_ros.core.state import DRIVER_BRAKING, HARDEST_FOR_RED
from colossumo_ros.sensing.sensor import LANE_WIDTH

# Seconds and metres beyond a gentle stop: at which the driver takes over, and hands back again.
# A follower's last moment comes a car's length after its leader's, so one that stops behind a
# stopping leader is never taken from its controller.
_LAST_MOMENT, _LONG_BEFORE = (0.25, 2.0), (1.5, 15.0)
_TO_MERGE = 8.0, 50.0  # the same, at which a lane that ends must be left
_DRIVERS_GAP = 3.0  # m. At less, the driver brakes as in an emergency.
_CRAWL, _MUCH_SLOWER = 1.0, 2.0  # m/s
_BESIDE, _SHORT_CAR = 5.0, 4.0  # m
_ECHO = 3.0  # m between a detection and the radar's echo
_IN_THE_WAY, _ELBOW_ROOM = 1.2, 1.0  # m from this car's centre line, and from its bumper
_SHORT_OF_THE_LINE = 1.5  # m
_GENTLE, _FIRM = 2.0, 4.0  # m/s^2
# The ranges of m/s^2 within which a stop for a light is begun, and is kept up.
_WORTH_BEGINNING, _STILL_NEEDED = (DRIVER_BRAKING, 5.0), (0.9 * DRIVER_BRAKING, HARDEST_FOR_RED)


def stop_line(vehicle: Vehicle) -> float | None:
    """Returns the metres to the first line that the car may not cross now."""
    road = vehicle.road
    return _nearer(road.give_way, road.keep_clear)


def extra_braking(vehicle: Vehicle, begun: bool) -> float:
    """Returns the deceleration for a stop that SUMO's driver would not make, or 0 for none."""
    return max(_braking_for_a_light(vehicle, begun), _braking_to_keep_clear(vehicle, begun))


def _braking_for_a_light(vehicle: Vehicle, begun: bool) -> float:
    """Brakes for a light at which the driver, unable to stop gently, would go on even on red."""
    if not (line := vehicle.road.stop_light):
        return 0.0
    speed = vehicle.state.speed
    least, most = _STILL_NEEDED if begun else _WORTH_BEGINNING
    if not least < speed**2 / (2 * line) <= most:
        return 0.0
    return round(min(speed**2 / (2 * max(line - _SHORT_OF_THE_LINE, 0.1)), HARDEST_FOR_RED), 1)


def _braking_to_keep_clear(vehicle: Vehicle, begun: bool) -> float:
    """Brakes before a junction, where SUMO's driver waits only if the queue beyond stands."""
    if (line := vehicle.road.keep_clear) is None:
        return 0.0
    room = line - _SHORT_OF_THE_LINE
    needed = vehicle.state.speed**2 / (2 * room) if room > 0 else _FIRM
    return round(min(max(needed, 1), _FIRM), 1) if begun or needed > _GENTLE else 0.0


def braking_for_a_rear(vehicle: Vehicle) -> float:
    """Returns the deceleration for a car whose front has left this lane, and whose rear has not.

    The radar and SUMO's driver both lose such a car, and only the sensor still shows it.
    """
    state, radar, needed = vehicle.state, vehicle.radar, 0.0
    cos, sin = math.cos(state.yaw), math.sin(state.yaw)
    for car in vehicle.detections:
        dx = car.x - car.length * math.cos(car.yaw) - state.x
        dy = car.y - car.length * math.sin(car.yaw) - state.y
        gap, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin) - car.width / 2
        closing = state.speed - car.speed * math.cos(car.yaw - state.yaw)
        unseen = not radar or gap < radar.gap - _ECHO
        if unseen and gap > 0 and closing > 0 and aside < _IN_THE_WAY and car.kind == "vehicle":
            needed = max(needed, closing**2 / (2 * max(gap - _ELBOW_ROOM, 0.01)))
    return round(min(1.5 * needed, _FIRM), 1) if needed > 1 else 0.0


def car_on_radar(vehicle: Vehicle, tolerance: float = _ECHO) -> str:
    """Returns the id of the car on the radar, which is empty if the sensor cannot tell."""
    if not (radar := vehicle.radar):
        return ""
    state = vehicle.state
    for car in vehicle.detections:
        ahead, left = car.seen_from(state)
        if abs(left) < LANE_WIDTH / 2 and abs(ahead - car.length - radar.gap) < tolerance:
            return car.id
    return ""


def must_stop(vehicle: Vehicle, driven: bool) -> bool:
    """Says whether it is time to brake for a stop line that is not free, or for the lane's end."""
    way = _nearer(stop_line(vehicle), vehicle.road.lane_end)
    return _is_within(vehicle, way, _LONG_BEFORE if driven else _LAST_MOMENT)


def lane_ends_soon(vehicle: Vehicle, times: float = 1.0) -> bool:
    """Says whether it is time to leave a lane that ends. `times` scales the margin."""
    return _is_within(vehicle, vehicle.road.lane_end, (times * _TO_MERGE[0], times * _TO_MERGE[1]))


def driver_can_take_over(vehicle: Vehicle) -> bool:
    return not vehicle.radar or vehicle.radar.gap > _DRIVERS_GAP or vehicle.state.speed < _CRAWL


def invites_a_cut_in(vehicle: Vehicle, target_gap: float) -> bool:
    """Says whether there is room ahead for a much slower car that this one is about to pass.

    SUMO's drivers leave a cooperative controller only its target gap, however fast it comes.
    """
    radar = vehicle.radar
    if not radar or radar.gap < target_gap + _SHORT_CAR:
        return False
    return passes_slow_cars(vehicle, radar.gap)


def passes_slow_cars(vehicle: Vehicle, reach: float = math.inf, by: float = _MUCH_SLOWER) -> bool:
    """Says whether a car slower `by` m/s is in this lane or the next, within `reach` m ahead."""
    state, road = vehicle.state, vehicle.road
    if road.left_lane is None and road.right_lane is None:
        return False
    return any(
        state.speed - car.speed > by and 0 < ahead < reach and abs(left) < _BESIDE
        for car in vehicle.detections
        for ahead, left in [car.seen_from(state)]
        if math.cos(car.yaw - state.yaw) > 0.7 and car.kind != "pedestrian"
    )


def _nearer(one: float | None, other: float | None) -> float | None:
    return other if one is None or (other is not None and other < one) else one


def _is_within(vehicle: Vehicle, distance: float | None, margin: tuple[float, float]) -> bool:
    if distance is None:
        return False
    speed, (seconds, metres) = vehicle.state.speed, margin
    return distance < speed**2 / (2 * DRIVER_BRAKING) + seconds * speed + metres
