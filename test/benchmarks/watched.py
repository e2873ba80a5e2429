"""How a large run fares while a node subscribes to `fleet` and `markers`: watched.py [CARS]"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import rclpy
from colossumo_msgs.msg import Fleet
from visualization_msgs.msg import MarkerArray

from colossumo_ros.ros.domain import hold

cars = int(sys.argv[1]) if sys.argv[1:] else 256
domain, claim = next((n, held) for n in range(40, 100) if (held := hold(n, "test")))
os.environ["ROS_DOMAIN_ID"] = str(domain)
rclpy.init()
node, received = rclpy.create_node("watcher"), Counter()
for kind, topic in ((Fleet, "fleet"), (MarkerArray, "markers")):
    # Raw, so that this process's own decoding takes no core from the run.
    node.create_subscription(kind, topic, lambda _, t=topic: received.update([t]), 10, raw=True)

with tempfile.TemporaryDirectory() as folder:
    flags = ["--set", f"platoons.p.copies={cars // 8}", "--time", str(max(2560 // cars, 1))]
    command = [sys.executable, "-P", "-m", "colossumo_ros", "run", "sine", "--out", folder, *flags]
    start, run = time.monotonic(), psutil.Popen(command, stdout=subprocess.DEVNULL)
    file, summary, first_step, peak = Path(folder, "summary.json"), {}, None, 0
    while summary.get("status", "running") == "running" and run.poll() is None:
        until = time.monotonic() + 0.25
        while time.monotonic() < until:
            rclpy.spin_once(node, timeout_sec=0.1)
        first_step = first_step or (received["fleet"] and time.monotonic() - start)
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [run, *run.children()]))
        summary = json.loads((file.exists() and file.read_text()) or "{}")
    run.terminate()  # the report is not wanted
    run.wait(30)

if summary.get("status") != "completed" or len(received) < 2:
    sys.exit(f"the run is {summary.get('status')}, and the subscriber got {dict(received)}")
print(f"{cars} cars: {summary['real_time_factor']:.2f}x real time")
print(f"first fleet message after {first_step:.1f} s; peak memory {peak / 1e6:.0f} MB")
print(f"messages received: {dict(received)}")
