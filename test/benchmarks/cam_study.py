"""What a platoon loses on standard CAMs, and how much of that is their rate: cam_study.py"""

import warnings

import colossumo_ros as cs


class MeasuredOnly(cs.load_application("cacc")):
    def make_beacon(self):
        beacon = super().make_beacon()
        return beacon | {"controller_acceleration": beacon["acceleration"]}


MESSAGES = {
    "beacons": {"platoons.p.application": "cacc"},
    "beacons at 5 Hz": {"platoons.p.application": "cacc", "parameters.beacon_interval": 0.2},
    "no commanded acceleration": {"platoons.p.application": MeasuredOnly},
    "CAMs": {},
}
STOP = {"time": 20, "platoons.p.leader": {"profile": "brake", "start": 5, "deceleration": 8}}


def main():
    warnings.simplefilter("ignore")  # of the collisions, which are in the table
    print(f"{'':26} gap error  amplitude ratio | stop: smallest gap  collisions")
    for name, changes in MESSAGES.items():
        sine, stop = (cs.run("cam_platoon", set=changes | more).summary for more in ({}, STOP))
        swinging = f"{sine['max_gap_error']:9.2f} {sine['amplitude_ratio']:16.2f}"
        print(f"{name:26} {swinging} | {stop['min_gap']:18.2f} {stop['collisions']:11}", flush=True)


if __name__ == "__main__":
    main()
