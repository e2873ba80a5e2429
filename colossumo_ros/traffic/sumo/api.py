"""Gives types to the part of SUMO's API that we call, which libsumo and traci have in common."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
Point = tuple[float, float]
Ids = tuple[str, ...]
# Each of these takes an object's id first.
Get = Callable[[str], T]
Set = Callable[[str, T], None]
# The next lane; three flags; the lane inside the junction; the signal's letter; the turn; metres.
Link = tuple[str, bool, bool, bool, str, str, str, float]


class Stop(Protocol):
    duration: float
    until: float


class Stage(Protocol):
    type: int
    edges: Ids
    length: float


class Collision(Protocol):
    collider: str
    victim: str
    colliderSpeed: float
    victimSpeed: float
    type: str
    lane: str
    pos: float


class Domain(Protocol):
    getIDList: Callable[[], Ids]
    getParameter: Callable[[str, str], str]


class Type(Domain, Protocol):
    """A vehicle type. A vehicle has the same functions, for its own values."""

    getAccel: Get[float]
    getDecel: Get[float]
    getEmergencyDecel: Get[float]
    getEmissionClass: Get[str]
    getHeight: Get[float]
    getImperfection: Get[float]
    getLength: Get[float]
    getMass: Get[float]
    getMaxSpeed: Get[float]
    getMinGap: Get[float]
    getShapeClass: Get[str]
    getSpeedFactor: Get[float]
    getTau: Get[float]
    getVehicleClass: Get[str]
    getWidth: Get[float]
    setAccel: Set[float]
    setActionStepLength: Set[float]
    setApparentDecel: Set[float]
    setDecel: Set[float]
    setEmergencyDecel: Set[float]
    setImperfection: Set[float]
    setLength: Set[float]
    setMaxSpeed: Set[float]
    setMinGap: Set[float]
    setSpeedFactor: Set[float]
    setTau: Set[float]


class VehicleType(Type, Protocol):
    copy: Set[str]


class RoadUser(Type, Protocol):
    add: Callable[..., None]
    getAngle: Get[float]
    getLaneID: Get[str]
    getLanePosition: Get[float]
    getPosition: Get[Point]
    getRoadID: Get[str]
    getSpeed: Get[float]
    setSpeed: Set[float]


class Person(RoadUser, Protocol):
    appendWalkingStage: Callable[[str, Sequence[str], float], None]
    getStage: Get[Stage]
    getVehicle: Get[str]


class Vehicle(RoadUser, Protocol):
    changeLane: Callable[[str, int, float], None]
    changeSublane: Set[float]
    getAcceleration: Get[float]
    getAllowedSpeed: Get[float]  # what its driver makes of the limit
    getDepartDelay: Get[float]
    getDistance: Get[float]
    getDrivingDistance: Callable[[str, str, float], float]
    getFollower: Callable[[str, float], tuple[str, float]]
    getLaneChangeMode: Get[int]
    getLaneIndex: Get[int]
    getLateralLanePosition: Get[float]
    getLateralSpeed: Get[float]
    getLeader: Callable[[str, float], tuple[str, float]]  # "" if there is none
    getNeighbors: Callable[[str, int], Sequence[tuple[str, float]]]
    getNextLinks: Get[Sequence[Link]]
    getNextTLS: Get[Sequence[tuple[str, int, float, str]]]  # signal, link, metres, letter
    getRoute: Get[Ids]
    getRouteID: Get[str]
    getRouteIndex: Get[int]
    getSlope: Get[float]  # in degrees, from its rear to its front
    getSpeedMode: Get[int]
    getSpeedWithoutTraCI: Get[float]  # what its own driver chose
    getStopState: Get[int]
    getStops: Callable[[str, int], Sequence[Stop]]
    getTeleportingIDList: Callable[[], Ids]
    getTimeLoss: Get[float]
    getTypeID: Get[str]
    moveTo: Callable[[str, str, float], None]
    remove: Get[None]
    setAcceleration: Callable[[str, float, float], None]
    setLaneChangeMode: Set[int]
    setParameter: Callable[[str, str, str], None]
    setPreviousSpeed: Callable[[str, float, float], None]  # and the acceleration
    setRoute: Set[Sequence[str]]
    setSpeedMode: Set[int]
    setType: Set[str]


class Lane(Domain, Protocol):
    getAllowed: Get[Ids]
    getAngle: Callable[[str, float], float]
    getDisallowed: Get[Ids]
    getFoes: Callable[[str, str], Ids]
    getInternalFoes: Get[Ids]
    getLastStepVehicleIDs: Get[Ids]
    getLastStepVehicleNumber: Get[int]
    getLength: Get[float]
    getLinks: Get[Sequence[Link]]
    getMaxSpeed: Get[float]
    getShape: Get[tuple[Point, ...]]
    getWidth: Get[float]


class Edge(Protocol):
    getFromJunction: Get[str]
    getLaneNumber: Get[int]
    getLastStepPersonIDs: Get[Ids]
    getLastStepVehicleIDs: Get[Ids]
    getToJunction: Get[str]


class Junction(Protocol):
    getIncomingEdges: Get[Ids]
    getOutgoingEdges: Get[Ids]


class TrafficLight(Domain, Protocol):
    getAllProgramLogics: Get[Sequence[Any]]
    getControlledLanes: Get[Ids]
    getControlledLinks: Get[Sequence[Sequence[tuple[str, str, str]]]]  # from, to and via
    getNextSwitch: Get[float]
    getPhase: Get[int]
    getProgram: Get[str]
    getRedYellowGreenState: Get[str]
    getSpentDuration: Get[float]
    setPhase: Set[int]
    setPhaseDuration: Set[float]
    setProgram: Set[str]
    setRedYellowGreenState: Set[str]


class Simulation(Protocol):
    convert2D: Callable[[str, float, int], Point]
    convertGeo: Callable[..., Point]
    findIntermodalRoute: Callable[..., Sequence[Stage]]
    findRoute: Callable[[str, str, str], Stage]
    getArrivedNumber: Callable[[], int]
    getCollisions: Callable[[], Sequence[Collision]]
    getDeltaT: Callable[[], float]
    getDepartedIDList: Callable[[], Ids]
    getDepartedNumber: Callable[[], int]
    getEmergencyStoppingVehiclesIDList: Callable[[], Ids]
    getEndTime: Callable[[], float]
    getEndingTeleportNumber: Callable[[], int]
    getMinExpectedNumber: Callable[[], int]
    getNetBoundary: Callable[[], Sequence[Point]]
    getOption: Get[str]
    getPendingVehicles: Callable[[], Ids]
    getStartingTeleportIDList: Callable[[], Ids]
    getTime: Callable[[], float]
    saveState: Get[None]
    step: Callable[[], None]


class Sumo:
    """SUMO's domains, from libsumo or from a traci connection."""

    def __init__(self, library: Any) -> None:
        self.vehicle: Vehicle = _unwrapped(library, "vehicle", _FOR_EVERY_VEHICLE)
        self.vehicletype: VehicleType = library.vehicletype
        self.person: Person = library.person
        self.lane: Lane = _unwrapped(library, "lane", ["getMaxSpeed"])
        self.edge: Edge = library.edge
        self.junction: Junction = library.junction
        self.trafficlight: TrafficLight = _unwrapped(
            library, "trafficlight", ["getRedYellowGreenState"]
        )
        self.simulation: Simulation = _unwrapped(library, "simulation", _AT_EVERY_STEP)
        self.route, self.polygon, self.gui = library.route, library.polygon, library.gui
        if not hasattr(library, "_libsumo"):  # traci gives None where libsumo gives an empty name.
            leader = library.vehicle.getLeader
            self.vehicle.getLeader = lambda name, reach: leader(name, reach) or ("", -1.0)


_AT_EVERY_STEP = (
    *("getDepartedNumber", "getArrivedNumber", "getCollisions"),
    *("getStartingTeleportIDList", "getEndingTeleportNumber"),
)
_FOR_EVERY_VEHICLE = (
    *("getPosition", "getAngle", "getSpeed", "getAcceleration", "getLaneID", "getLanePosition"),
    *("getDistance", "getLeader", "getTypeID", "getRouteID", "getTimeLoss", "getStopState"),
    *("getParameter", "setParameter"),
)


def _unwrapped(library: Any, name: str, calls: Sequence[str]) -> Any:
    """Returns a domain without libsumo's Python wrappers for these calls, which add a quarter."""
    wrapped = getattr(library, name)
    domain = SimpleNamespace(**{n: getattr(wrapped, n) for n in dir(wrapped) if n[0] != "_"})
    if compiled := getattr(library, "_libsumo", None):
        vars(domain).update({call: getattr(compiled, f"{name}_{call}") for call in calls})
    return domain
