import subprocess
import sys

from colossumo_ros.ros.domain import claimed

# The executor reads each subscription's handle as it takes stock of a node.
INTERRUPTED_WHILE_TAKING_STOCK = """
import gc, signal, sys
from rclpy.subscription import Subscription
from std_msgs.msg import Empty
from colossumo_ros.system.interrupts import interrupt_on_signals
from colossumo_ros.ros.membership import joined

def handle(subscription, plain=Subscription.handle.fget, reads=[]):
    reads.append(1)
    if len(reads) == 3:
        signal.raise_signal(signal.SIGINT)
    return plain(subscription)

interrupt_on_signals()
try:
    with joined(domain=int(sys.argv[1])) as member:
        node = member.node("listener")
        for topic in "abcde":
            node.create_subscription(Empty, topic, print, 1)
        Subscription.handle = property(handle)
        member.spin(0.1)
except KeyboardInterrupt:
    del member, node
    gc.collect()
    sys.exit(130)
"""


def test_ctrl_c_inside_the_executor_ends_the_process_in_order():
    with claimed() as site:
        command = [sys.executable, "-c", INTERRUPTED_WHILE_TAKING_STOCK, str(site.domain)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stderr) == (130, "")
