"""Every model gives the same bytes, however the applications are hosted."""

import json

import pytest

from support import needs_ros, thorough, write

TABLES = ("vehicles", "packets", "delivery", "events", "trips")
IMPAIRED = {
    "message_loss_rate": 0.1,
    "burst_length": 2,
    "bandwidth_limit": 1,
    "loc_noise": 0.1,
    "outages": [{"start": 1, "end": 1.3, "vehicles": ["p.2", "p.5"]}],
}
MINE = """
    from colossumo_ros import Channel

    class Mine(Channel):
        def transmit(self, links):
            return self.random.exponential(0.05, len(links))
"""


@needs_ros
@pytest.mark.parametrize(
    ("model", "hosts"),
    [
        ("80211p", 3),
        ("80211p packet", 2),
        thorough("cv2x packet", 3),
        thorough("nr packet", 2),
        ("mine.py:Mine", 2),
        thorough("cv2x", 2),
        thorough("trace", 2),
    ],
)
@pytest.mark.thorough
def test_a_graph_gives_the_bytes_of_a_function_call(simulate, run, tmp_path, model, hosts):
    write(tmp_path / "mine.py", MINE)
    model, _, level = model.partition(" ")
    v2x = {"model": model} | IMPAIRED
    if level:
        v2x |= {"level": level, "propagation": "urban", "congestion_control": "adaptive"}
    changes = {"v2x": v2x, "time": 2}
    if model == "nr":
        v2x["transmissions"] = 2
        changes["jammers"] = {"j": {"position": {"x": 100, "y": 20}, "start": 0.503, "end": 0.9}}
    local = simulate("sine", changes)
    flags = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    graph = run("sine", "--hosts", hosts, *flags)
    assert bool(local.rows("packets", fate="jamming")) == ("jammers" in changes)
    assert len(local.rows("packets", fate="delivered")) > 100
    for table in TABLES + ("load", "fates", "waits") * bool(level):
        file = f"{table}.csv"
        assert (graph.folder / file).read_bytes() == (local.folder / file).read_bytes(), file


@needs_ros
@pytest.mark.parametrize("controller", ["python_path", thorough("ploeg")])
def test_so_does_mixed_traffic_with_sensors_that_err(simulate, run, controller):
    changes = {
        "time": 20,
        "warm_up": 5,
        "traffic.cars.share": 0.8,
        "traffic.cars.type": {"car": 0.7, "truck": 0.3},
        "traffic.cars.platooning": {"controller": controller},
        "sensor": {"position_noise": 0.2, "speed_noise": 0.1, "miss_rate": 0.05},
        "radar": {"gap_noise": 0.1, "speed_noise": 0.1},
        "v2x.message_loss_rate": 0.1,
    }
    local = simulate("mixed_traffic", changes)
    flags = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    graph = run("mixed_traffic", "--hosts", 2, *flags)
    assert max(map(len, local.summary["formations"].values())) > 1
    for table in TABLES:
        file = f"{table}.csv"
        assert (graph.folder / file).read_bytes() == (local.folder / file).read_bytes(), file
