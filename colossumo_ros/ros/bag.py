"""Writes a rosbag2 in MCAP, on simulated time, without ROS's own bag tools."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from rclpy.serialization import serialize_message

from colossumo_ros.system.interrupts import uninterrupted

_JAZZY_BAG_VERSION: Any = 9


class Bag:
    """Records to a folder that each run opens. While it is closed, it drops what it is given."""

    def __init__(self) -> None:
        from rosbags.typesys import Stores, get_typestore

        self._writer: Any = None
        self._types = get_typestore(Stores.ROS2_JAZZY)

    def open(self, folder: Path, now: Callable[[], int]) -> None:
        """Starts a recording. `now()` gives the time of a message, in nanoseconds."""
        from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

        self._folder, self._now = folder, now
        self._connections: dict[str, Any] = {}
        self._writer = Writer(folder, version=_JAZZY_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with self._writing():
            self._writer.open()

    def write(self, publisher: Any, message: Any) -> None:
        if not self._writer:
            return
        topic = publisher.topic_name
        with self._writing():
            if topic not in self._connections:
                self._connections[topic] = self._writer.add_connection(
                    topic,
                    self._registered(type(message)),
                    typestore=self._types,
                    offered_qos_profiles=[_offered(publisher.qos_profile)],
                )
            self._writer.write(self._connections[topic], self._now(), serialize_message(message))

    def close(self) -> None:
        if self._writer:
            with self._writing():
                self._writer.close()
                self._writer = None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """Lets a record end before Ctrl-C acts, and removes a bag that the disk has cut short."""
        try:
            with uninterrupted:
                yield
        except OSError as error:
            with contextlib.suppress(OSError):  # a file that is still open would keep its room
                self._writer.__exit__(OSError, error, None)
            self._writer = None
            shutil.rmtree(self._folder, ignore_errors=True)
            raise OSError(error.errno, error.strerror, str(self._folder)) from None

    def _registered(self, kind: type) -> str:
        """Returns a message type's name, after reading its definition if the store lacks it."""
        from rosbags.typesys import get_types_from_msg

        package = kind.__module__.partition(".")[0]
        name = f"{package}/msg/{kind.__name__}"
        if name not in self._types.types:
            text = (get_package_share_path(package) / f"msg/{kind.__name__}.msg").read_text()
            self._types.register(get_types_from_msg(text, name))
        return name


def _offered(profile: Any) -> Any:
    """Converts a publisher's QoS for the player, so that a latched topic is latched again."""
    from rosbags import interfaces as bag

    unset = bag.QosTime(0, 0)
    return bag.Qos(
        history=bag.QosHistory(profile.history),
        depth=profile.depth,
        reliability=bag.QosReliability(profile.reliability),
        durability=bag.QosDurability(profile.durability),
        deadline=unset,
        lifespan=unset,
        liveliness=bag.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=unset,
        avoid_ros_namespace_conventions=False,
    )
