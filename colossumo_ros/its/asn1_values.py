"""Converts between records and pycrate's nested values, which have the standard's names."""

from typing import Any

from colossumo_ros.core.its_station import ROADSIDE_UNIT
from colossumo_ros.its import units
from colossumo_ros.its.earth import metres_per_degree
from colossumo_ros.its.records import (
    USUAL_VALIDITY,
    CamRecord,
    DenmRecord,
    EventRecord,
    GeometryRecord,
    LaneRecord,
    MapemRecord,
    Record,
    SpatemRecord,
    TimingRecord,
)
from colossumo_ros.its.sizes import node_class

Value = dict[str, Any]

_UNKNOWN = "unavailable"
_NO_CONFIDENCE = 127
_NO_ALTITUDE_STEP = 12_800
_NO_MINUTE, _NO_MILLISECOND = 527_040, 61_000  # these and higher mean no time
_FIXED_TIME, _TRAFFIC_DEPENDENT = 1 << 10, 1 << 9  # in an intersection's status
_INGRESS, _EGRESS = 0b10, 0b01
_DISTANCES = (
    *(f"lessThan{limit}" for limit in ("50m", "100m", "200m", "500m", "1000m", "5km", "10km")),
    "over10km",
)
_STATES = (
    *(_UNKNOWN, "dark", "stop-Then-Proceed", "stop-And-Remain", "pre-Movement"),
    *("permissive-Movement-Allowed", "protected-Movement-Allowed"),
    *("permissive-clearance", "protected-clearance", "caution-Conflicting-Traffic"),
)


def body_of(record: Record) -> Value:
    """Returns the value to encode for a record, without the message's header."""
    if isinstance(record, CamRecord):
        time = record.time % units.CAM_CLOCK
        return {"cam": {"generationDeltaTime": time, "camParameters": _cam(record)}}
    if isinstance(record, DenmRecord):
        return {"denm": _denm(record)}
    if isinstance(record, SpatemRecord):
        return {"spat": {"intersections": list(map(_timing, record.intersections))}}
    intersections = list(map(_geometry, record.intersections))
    return {"map": {"msgIssueRevision": 0, "intersections": intersections}}


def record_of(message: Value) -> Record:
    """Makes a record of a decoded message, and leaves out what a record has no field for."""
    station = message["header"]["stationID"]
    if "cam" in message:
        return _read_cam(station, message["cam"])
    if "denm" in message:
        return _read_denm(station, message["denm"])
    if spat := message.get("spat"):
        minute = spat.get("timeStamp", _NO_MINUTE)
        return SpatemRecord(station, tuple(_read_timing(i, minute) for i in spat["intersections"]))
    return MapemRecord(station, tuple(map(_read_geometry, message["map"].get("intersections", ()))))


def _given(**fields: Any) -> Value:
    return {name: value for name, value in fields.items() if value is not None}


def _position(lat: int, lon: int) -> Value:
    axes = {"semiMajorConfidence": 4095, "semiMinorConfidence": 4095, "semiMajorOrientation": 3601}
    return {
        "latitude": lat,
        "longitude": lon,
        "positionConfidenceEllipse": axes,
        "altitude": {"altitudeValue": 800_001, "altitudeConfidence": _UNKNOWN},
    }


def _read_position(lat: int, lon: int) -> tuple[int, int]:
    if lat == units.LATITUDE.unavailable or lon == units.LONGITUDE.unavailable:
        raise ValueError("it gives no position")
    return lat, lon


def _measured(name: str, value: int, confidence: int | str = _NO_CONFIDENCE) -> Value:
    return {f"{name}Value": value, f"{name}Confidence": confidence}


def _cam(record: CamRecord) -> Value:
    position = _position(record.lat, record.lon)
    cam: Value = {
        "basicContainer": {"stationType": record.station_type, "referencePosition": position}
    }
    if record.station_type == ROADSIDE_UNIT:
        return cam | {"highFrequencyContainer": ("rsuContainerHighFrequency", {})}
    motion = {
        "heading": _measured("heading", record.heading),
        "speed": _measured("speed", record.speed),
        "driveDirection": "backward" if record.backward else "forward",
        "vehicleLength": {
            "vehicleLengthValue": record.length,
            "vehicleLengthConfidenceIndication": _UNKNOWN,
        },
        "vehicleWidth": record.width,
        "longitudinalAcceleration": _measured("longitudinalAcceleration", record.acceleration, 102),
        "curvature": _measured("curvature", 1023, _UNKNOWN),
        "curvatureCalculationMode": _UNKNOWN,
        "yawRate": _measured("yawRate", record.yaw_rate, _UNKNOWN),
    }
    cam["highFrequencyContainer"] = "basicVehicleContainerHighFrequency", motion
    if record.path is not None:
        history = [_path_point(*step) for step in record.path]
        slow = {"vehicleRole": "default", "exteriorLights": (0, 8), "pathHistory": history}
        cam["lowFrequencyContainer"] = "basicVehicleContainerLowFrequency", slow
    return cam


def _path_point(north: int, east: int, time: int) -> Value:
    step = {"deltaLatitude": north, "deltaLongitude": east, "deltaAltitude": _NO_ALTITUDE_STEP}
    return {"pathPosition": step, "pathDeltaTime": time}


def _read_cam(station: int, cam: Value) -> CamRecord:
    parts = cam["camParameters"]
    basic, (kind, motion) = parts["basicContainer"], parts["highFrequencyContainer"]
    where = basic["referencePosition"]
    place = _read_position(where["latitude"], where["longitude"])
    first = station, basic["stationType"], cam["generationDeltaTime"], *place
    if kind != "basicVehicleContainerHighFrequency":
        return CamRecord(*first)
    kind, slow = parts.get("lowFrequencyContainer", ("", {}))
    path = None
    if kind == "basicVehicleContainerLowFrequency":
        steps = [(p["pathPosition"], p.get("pathDeltaTime", 0)) for p in slow["pathHistory"]]
        path = tuple((step["deltaLatitude"], step["deltaLongitude"], time) for step, time in steps)
    return CamRecord(
        *first,
        motion["heading"]["headingValue"],
        motion["speed"]["speedValue"],
        motion["longitudinalAcceleration"]["longitudinalAccelerationValue"],
        motion["yawRate"]["yawRateValue"],
        motion["vehicleLength"]["vehicleLengthValue"],
        motion["vehicleWidth"],
        path,
        motion["driveDirection"] == "backward",
    )


def _denm(record: DenmRecord) -> Value:
    management = _given(
        actionID={"originatingStationID": record.originator, "sequenceNumber": record.sequence},
        detectionTime=record.detected,
        referenceTime=record.reference,
        termination="isCancellation" if record.cancelled else None,
        eventPosition=_position(record.lat, record.lon),
        relevanceDistance=None if record.relevance is None else _DISTANCES[record.relevance],
        validityDuration=None if record.validity == USUAL_VALIDITY else record.validity,
        transmissionInterval=record.interval,
        stationType=record.station_type,
    )
    if record.cause is None:
        return {"management": management}
    cause = {"causeCode": record.cause, "subCauseCode": record.subcause}
    return {
        "management": management,
        "situation": {"informationQuality": 0, "eventType": cause},
        "location": {
            "eventSpeed": _measured("speed", record.speed),
            "eventPositionHeading": _measured("heading", record.heading),
            "traces": [[]],
        },
    }


def _read_denm(station: int, denm: Value) -> DenmRecord:
    management, location = denm["management"], denm.get("location", {})
    cause, where = denm.get("situation", {}).get("eventType", {}), management["eventPosition"]
    distance = management.get("relevanceDistance")
    return DenmRecord(
        station,
        management["actionID"]["originatingStationID"],
        management["actionID"]["sequenceNumber"],
        management["stationType"],
        management["detectionTime"],
        management["referenceTime"],
        *_read_position(where["latitude"], where["longitude"]),
        management.get("validityDuration", USUAL_VALIDITY),
        None if distance is None else _DISTANCES.index(distance),
        management.get("transmissionInterval"),
        "termination" in management,
        cause.get("causeCode"),
        cause.get("subCauseCode", 0),
        location.get("eventSpeed", {}).get("speedValue", units.SPEED.unavailable),
        location.get("eventPositionHeading", {}).get("headingValue", units.HEADING.unavailable),
    )


def _timing(record: TimingRecord) -> Value:
    minute, millisecond = (None, None) if record.time is None else divmod(record.time, 60_000)
    return _given(
        name=record.name or None,
        id={"id": record.id},
        revision=0,
        status=(_FIXED_TIME if record.fixed_time else _TRAFFIC_DEPENDENT, 16),
        moy=minute,
        timeStamp=millisecond,
        states=[
            {"signalGroup": group, "state-time-speed": list(map(_event, events))}
            for group, events in record.groups
        ],
    )


def _event(record: EventRecord) -> Value:
    timing = _given(minEndTime=record.earliest, maxEndTime=record.latest, likelyTime=record.likely)
    return {"eventState": _STATES[record.state], "timing": timing}


def _read_timing(value: Value, minute: int) -> TimingRecord:
    minute, millisecond = value.get("moy", minute), value.get("timeStamp", _NO_MILLISECOND)
    timed = minute < _NO_MINUTE and millisecond < _NO_MILLISECOND
    return TimingRecord(
        value["id"]["id"],
        value.get("name", ""),
        bool(value["status"][0] & _FIXED_TIME),
        minute * 60_000 + millisecond if timed else None,
        tuple(
            (state["signalGroup"], tuple(map(_read_event, state["state-time-speed"])))
            for state in value["states"]
        ),
    )


def _read_event(value: Value) -> EventRecord:
    timing = value.get("timing", {})
    ends = timing.get("maxEndTime"), timing.get("likelyTime")
    earliest = timing.get("minEndTime", units.UNKNOWN_MARK)
    return EventRecord(_STATES.index(value["eventState"]), earliest, *ends)


def _geometry(record: GeometryRecord) -> Value:
    return _given(
        name=record.name or None,
        id={"id": record.id},
        revision=0,
        refPoint={"lat": record.lat, "long": record.lon},
        laneSet=list(map(_lane, record.lanes)),
    )


def _lane(record: LaneRecord) -> Value:
    nodes = [
        {"delta": (f"node-XY{node_class(x, y) + 1}", {"x": x, "y": y})} for x, y in record.nodes
    ]
    connections = [
        _given(connectingLane={"lane": lane}, signalGroup=group)
        for lane, group in record.connections
    ]
    return _given(
        laneID=record.id,
        laneAttributes={
            "directionalUse": (_INGRESS if record.ingress else _EGRESS, 2),
            "sharedWith": (0, 10),
            "laneType": ("vehicle", (0, 8)),
        },
        nodeList=("nodes", nodes),
        connectsTo=connections or None,
    )


def _read_geometry(value: Value) -> GeometryRecord:
    lat, lon = _read_position(value["refPoint"]["lat"], value["refPoint"]["long"])
    lanes = [
        LaneRecord(
            lane["laneID"],
            bool(lane["laneAttributes"]["directionalUse"][0] & _INGRESS),
            _read_nodes(lane["nodeList"], lat, lon),
            tuple(
                (way["connectingLane"]["lane"], way.get("signalGroup"))
                for way in lane.get("connectsTo", ())
            ),
        )
        for lane in value["laneSet"]
    ]
    return GeometryRecord(value["id"]["id"], value.get("name", ""), lat, lon, tuple(lanes))


def _read_nodes(node_list: Any, lat: int, lon: int) -> tuple[tuple[int, int], ...]:
    """Returns a lane's steps in cm. A lane that is given as a shifted copy of another has none."""
    form, nodes = node_list
    if form != "nodes":
        return ()
    per_count = [100 * m / units.LATITUDE.per_si for m in metres_per_degree(lat / 1e7)]  # cm
    east, north, steps = 0, 0, []
    for kind, node in [each["delta"] for each in nodes]:
        if kind == "node-LatLon":
            x = round((node["lon"] - lon) * per_count[0]) - east
            y = round((node["lat"] - lat) * per_count[1]) - north
        elif kind.startswith("node-XY"):
            x, y = node["x"], node["y"]
        else:
            break
        east, north = east + x, north + y
        steps.append((x, y))
    return tuple(steps)
