"""One measurement, in a process of its own: meter.py floor|no-ros|graph CARS SECONDS [HOSTS]

Prints the CPU seconds a step over all processes, the real-time factor, and the peak memory.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import psutil
from floor import floor

from colossumo_ros.ros.bridge.parameters import Parameters
from colossumo_ros.ros.graph import run_on_graph
from colossumo_ros.ros.wiring import Wiring
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.simulation.options import Options
from colossumo_ros.simulation.run import Attachment, run_locally


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_seconds(processes):
    # Linux's clock of a process's CPU time, all threads included. /proc counts only in 10 ms.
    return sum(time.clock_gettime((~process.pid << 3) | 2) for process in processes)


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


class Meter(Attachment):
    """From the end of the first step, which starts the applications, to the end of the last."""

    def on_step(self, run):
        simulation = run.simulation
        if simulation.step == 1:
            self.processes = family()
            self.start = cpu_seconds(self.processes)
        elif simulation.finished:
            simulation.log.flush()
            self.cpu = (cpu_seconds(self.processes) - self.start) / (simulation.step - 1)
            self.memory = sum(map(peak_bytes, self.processes))


def run_on(transport, scenario, attachment, hosts=1):
    with tempfile.TemporaryDirectory() as folder:
        options = Options(out=Path(folder))
        if transport == "no-ros":
            summary = run_locally(scenario, options, [attachment])
        else:
            wiring = Wiring(Parameters(pace=0, hosts=hosts))
            summary = run_on_graph(scenario, options, wiring, [attachment], lambda _: None)
    assert summary.status == "completed", summary.error
    return summary


def measure(transport, cars, seconds, hosts=1):
    if transport == "floor":
        return {"cpu": floor(cars, seconds)}
    meter = Meter()
    scenario = load_scenario("sine", {"platoons.p.copies": cars // 8, "time": seconds})
    summary = run_on(transport, scenario, meter, hosts)
    assert (summary.figures["vehicles"], summary.figures["collisions"]) == (cars, 0)
    return {
        "cpu": meter.cpu,
        "factor": summary.real_time_factor,
        "memory": meter.memory,
        "sha": summary.trajectory_sha256,
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], *map(int, sys.argv[2:]))))
