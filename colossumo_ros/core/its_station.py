"""Holds what a vehicle or roadside station says of itself in ETSI's messages."""

from msgspec import Struct

# ETSI's StationType, by its number.
STATION_TYPES = {
    0: "unknown",
    1: "pedestrian",
    2: "cyclist",
    3: "moped",
    4: "motorcycle",
    5: "passenger_car",
    6: "bus",
    7: "light_truck",
    8: "heavy_truck",
    9: "trailer",
    10: "special_vehicle",
    11: "tram",
    15: "roadside_unit",
}
PEDESTRIAN, ROADSIDE_UNIT = 1, 15


class JunctionLane(Struct, frozen=True):
    """A lane into or out of a station's signal. Its points lead away from the junction."""

    points: tuple[tuple[float, float], ...]
    links: tuple[tuple[int, int], ...] = ()  # each link's number, and its exit's index in `lanes`


class Station(Struct, frozen=True, omit_defaults=True):
    id: int = 0  # unique in the run
    type: int = 0
    width: float = 0.0  # m; 0 is unknown
    lanes: tuple[JunctionLane, ...] = ()
