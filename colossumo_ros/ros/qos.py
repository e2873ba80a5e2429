"""Our quality-of-service profiles.

Public topics are reliable: such a publisher matches every subscriber, and a best-effort one some.
"""

from rclpy.qos import DurabilityPolicy, QoSProfile

# Volatile. One step is in flight at a time, and the rest is room for handshakes.
LOCKSTEP = QoSProfile(depth=10)
NEWEST = QoSProfile(depth=1)
STATE = QoSProfile(depth=10)
# Each message is news of its own, and a full history drops the oldest even when it is reliable.
EVENTS = QoSProfile(depth=1000)
TRANSFORMS = QoSProfile(depth=100)  # as tf2's own broadcaster
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
