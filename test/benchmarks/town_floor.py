"""The least that a town's run can cost in Python: town_floor.py CONFIG SECONDS FILE

It makes a survey's ten calls for each vehicle at each step, and writes a row like those of
vehicles.csv. It has no monitor, and works nothing out.
"""

import os
import sys
from itertools import chain, repeat
from pathlib import Path

from colossumo_ros.traffic.sumo.installation import sumo_environment

WRITTEN = "LaneID", "Speed", "Acceleration", "Angle"
ONLY_READ = "TypeID", "LanePosition", "Distance", "TimeLoss"
ROW = "%s,%s,%.4f,%.4f,%.4f,%.3f,%.3f,%.3f,%.3f\n"


def main(config, seconds, file):
    os.environ.update(sumo_environment())
    import libsumo

    sumo = libsumo._libsumo
    getters = [getattr(sumo, f"vehicle_get{name}") for name in (*WRITTEN, *ONLY_READ)]
    quiet = ["--no-warnings", "--no-step-log", "--seed", "1"]
    libsumo.start(["sumo", "-c", config, "--step-length", "0.1", *quiet])
    with Path(file).open("w") as table:
        for _ in range(int(seconds) * 10):
            sumo.simulation_step()
            if not (names := sumo.vehicle_getIDList()):
                continue
            columns = [list(map(get, names)) for get in getters][: len(WRITTEN)]
            x, y = zip(*map(sumo.vehicle_getPosition, names), strict=True)
            _, gaps = zip(*map(sumo.vehicle_getLeader, names, repeat(250.0)), strict=True)
            # The gap stands in for the relative speed too.
            rows = zip(names, *columns, x, y, gaps, gaps, strict=True)
            table.write(ROW * len(names) % tuple(chain.from_iterable(rows)))
    libsumo.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
