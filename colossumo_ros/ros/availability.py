"""Whether this Python can join a ROS graph. It imports no ROS itself."""

from importlib.util import find_spec


def missing_for_graph() -> str | None:
    if not find_spec("rclpy"):
        return "ROS 2 is not installed or not sourced"
    # In a checkout the unbuilt source folder imports as an empty namespace package.
    messages = find_spec("colossumo_msgs")
    if not messages or not messages.origin:
        return "colossumo_msgs is not built or not sourced"
    return None
