"""What one vehicle knows of itself and its surroundings, in ROS's standard message types."""

import math
from array import array
from functools import cached_property
from itertools import pairwise
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from sensor_msgs.msg import NavSatFix, NavSatStatus, PointCloud2, PointField, Range

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.state import RADAR_RANGE
from colossumo_ros.ros import frames
from colossumo_ros.ros.names import Names
from colossumo_ros.simulation.engine import Engine
from colossumo_ros.traffic.network.projection import Projection, projection_of

_DETECTION = ("x", "y", "z", "yaw", "speed", "length", "width")
_FLOAT_BYTES = 4
_BEAM = 0.02  # rad. It is only for drawing: the radar follows the lane, also round a bend.


class VehicleMessages:
    """Builds each topic's message, in the method of its name, from a vehicle's row in the fleet."""

    def __init__(self, simulation: Engine, names: Names, logger: Any) -> None:
        self._simulation = simulation
        self._names = names
        self._logger = logger
        self._turning: dict[str, tuple[float, float, float]] = {}  # the last time, yaw and rate

    def forget(self, vehicle: str) -> None:
        self._turning.pop(vehicle, None)

    def odom(self, row: int) -> Any:
        fleet = self._simulation.fleet()
        vehicle, yaw = fleet.id[row], fleet.yaw[row]
        frame = frames.base_link(self._names[vehicle])
        message = Odometry(header=frames.header(fleet.time), child_frame_id=frame)
        pose, twist = message.pose.pose, message.twist.twist
        frames.place(pose.position, pose.orientation, fleet.x[row], fleet.y[row], yaw)
        twist.linear.x, twist.angular.z = fleet.speed[row], self._yaw_rate(vehicle, fleet.time, yaw)
        return message

    def fix(self, row: int) -> Any:
        fleet, lon, lat = self._simulation.fleet(), math.nan, math.nan
        status = NavSatStatus(status=NavSatStatus.STATUS_NO_FIX, service=NavSatStatus.SERVICE_GPS)
        if self._projection:
            (lon,), (lat,) = self._projection.lon_lat([fleet.x[row]], [fleet.y[row]])
            status.status = NavSatStatus.STATUS_FIX
        own = self._in_own_frame(fleet.id[row])
        return NavSatFix(header=own, status=status, latitude=lat, longitude=lon, altitude=math.nan)

    def radar(self, row: int) -> Any:
        vehicle = self._simulation.fleet().id[row]
        radar = self._simulation.snapshot(vehicle).radar
        return Range(
            header=self._in_own_frame(vehicle),
            field_of_view=_BEAM,
            max_range=RADAR_RANGE,
            range=radar.gap if radar else math.inf,  # as REP 117 has it
        )

    def detections(self, row: int) -> Any:
        fleet, values = self._simulation.fleet(), array("f")
        here, yaw = complex(fleet.x[row], fleet.y[row]), fleet.yaw[row]
        seen = self._simulation.detections(fleet.id[row])
        for car in seen:
            place = (complex(car.x, car.y) - here) * complex(math.cos(yaw), -math.sin(yaw))
            turned = math.remainder(car.yaw - yaw, math.tau)
            values.extend((place.real, place.imag, 0, turned, car.speed, car.length, car.width))
        step = _FLOAT_BYTES * len(_DETECTION)
        return PointCloud2(
            header=self._in_own_frame(fleet.id[row]),
            height=1,
            width=len(seen),
            fields=[
                PointField(name=name, offset=_FLOAT_BYTES * n, datatype=PointField.FLOAT32, count=1)
                for n, name in enumerate(_DETECTION)
            ],
            point_step=step,
            row_step=step * len(seen),
            data=array("B", values.tobytes()),
            is_dense=True,
        )

    def route(self, row: int) -> Any:
        fleet = self._simulation.fleet()
        line = self._simulation.view.route_line(fleet.id[row])
        yaws = [math.atan2(y1 - y0, x1 - x0) for (x0, y0), (x1, y1) in pairwise(line)]
        path = Path(header=frames.header(fleet.time))
        for (x, y), yaw in zip(line, [fleet.yaw[row], *yaws], strict=False):
            path.poses.append(stamped := PoseStamped(header=path.header))
            frames.place(stamped.pose.position, stamped.pose.orientation, x, y, yaw)
        return path

    def _in_own_frame(self, vehicle: str) -> Any:
        return frames.header(self._simulation.time, frames.base_link(self._names[vehicle]))

    def _yaw_rate(self, vehicle: str, time: float, yaw: float) -> float:
        """Returns the mean yaw rate since the last message, since SUMO gives none."""
        then, before, rate = self._turning.get(vehicle, (-math.inf, yaw, 0.0))
        if time > then:
            rate = math.remainder(yaw - before, math.tau) / (time - then)
        self._turning[vehicle] = time, yaw, rate
        return rate

    @cached_property
    def _projection(self) -> Projection | None:
        simulation = self._simulation
        try:
            return projection_of(simulation.view.network_file, simulation.scenario.sumo.origin)
        except InputError as error:
            # A subscriber must not be able to end the run.
            self._logger.warning(f"there are no GNSS fixes: {error}")
            return None
