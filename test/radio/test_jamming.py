"""Jammers, on each technology at packet level. Beyond 81 m the loss is 9.64 + 40 log d."""

import math

import pytest

from colossumo_ros import load_run
from colossumo_ros.colosseum.relay.preflight import checked_pool
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import Jammer
from colossumo_ros.core.settings import Place
from colossumo_ros.radio.surroundings import Surroundings
from colossumo_ros.report.digest import Digest
from colossumo_ros.report.replay import replay
from colossumo_ros.scenario.loading import load_scenario
from colossumo_ros.sensing.walls import Walls
from radio.bench import Bench, Send
from radio.stations import fates, stations

HERE = {"j": {"position": {"x": 0, "y": 30}}}


def jammed(*places, tx_power=20, walls=(), **times):
    jammers = {f"j{n}": Jammer(Place(x=x, y=0), tx_power, **times) for n, x in enumerate(places)}
    return Surroundings(Walls.of(walls), jammers=jammers)


@pytest.mark.parametrize(("away", "fate"), [(119, "jamming"), (122, "delivered")])
def test_a_jammers_reach(away, fate):
    # The signal is -66.64 dBm, so it bears -76.66 in its 10 of 24 blocks, or -72.86 in all.
    # 20 dBm fall to that at 120.4 m.
    bench = Bench({"a": -100, "b": 0}, around=jammed(away), model="nr", sinr_threshold=10)
    assert set(bench.run(Send("a"), steps=5).fates["a", "b"]) == {fate}


@pytest.mark.parametrize(
    ("model", "size", "noise", "share"),
    [
        ("80211p", 190, -95, 1),
        ("cv2x", 190, -101.99, 10 / 50),
        ("nr", 190, -99.44, 10 / 24),
        ("nr", 350, -97.68, 15 / 24),
    ],
)
def test_jammers_add_to_the_noise_of_a_packets_share_of_the_channel(model, size, noise, share):
    bench = Bench({"a": -100, "b": 0}, around=jammed(300, -300), model=model)
    bench.run(Send("a", size=size), steps=5)
    each = 20 - 9.64 - 40 * math.log10(300)
    sinr = -66.64 - 10 * math.log10(10 ** (noise / 10) + 2 * share * 10 ** (each / 10))
    assert bench.links[-1].sinr == pytest.approx(sinr, abs=0.02)


# The meters count from -85 dBm, and from -94 dBm in a subchannel's share of the channel.
@pytest.mark.parametrize(("model", "reach"), [("80211p", 242.2), ("cv2x", 271.8), ("nr", 326.6)])
def test_the_busy_ratio_counts_a_jammer_to_the_millisecond(model, reach):
    around = jammed(0, start=0.123, end=0.345)
    bench, ratios = Bench({"in": reach - 1, "out": -reach - 1}, around=around, model=model), []
    for end in range(100, 600, 100):
        while (moment := bench.medium.next_due()) < end:
            bench.medium.settle(int(moment))
        bench.run()
        ratios.append(bench.medium.busy_ratio("in"))
        assert bench.medium.busy_ratio("out") == 0
    assert ratios == pytest.approx([0, 0.77, 1, 0.45, 0])


@pytest.mark.parametrize(("away", "start"), [(71, 300_110), (74, 1000)])
def test_carrier_sensing_waits_for_a_jammer_of_minus_65_dbm_to_end(away, start):
    # That is at 72.3 m. An AIFS of 110 µs follows, and up to 15 slots of back-off.
    bench = Bench({"a": 0}, around=jammed(away, end=0.3)).run(Send("a")).run(steps=4)
    assert bench.frames[0].start - start in range(0, 16 * 13, 13)


def test_a_jammer_that_starts_during_a_frame_spoils_it():
    bench = Bench({"a": -100, "b": 0}, around=jammed(50, start=0.1))
    bench.run(Send("a", 99_000), Send("a", 99_900)).run()
    assert bench.fates["a", "b"] == ["delivered", "jamming"]


def test_it_is_weakened_by_walls_reaches_beyond_3_km_and_follows_a_radio_that_moves():
    house = [[[(3000, -9), (3005, -9), (3005, 9), (3000, 9)]]]  # 2 x 9 dB, and 5 x 0.4
    bench = Bench({"a": -100, "b": 0}, around=jammed(3050, tx_power=60, walls=house))
    for x, loss in ((0, 149.01 + 20), (6100, 149.01)):
        bench.places = {"a": x - 100, "b": x}
        bench.run().run(Send("a"))
        sinr = -66.64 - 10 * math.log10(10**-9.5 + 10 ** ((60 - loss) / 10))
        assert bench.links[-1].sinr == pytest.approx(sinr, abs=0.02)


def test_a_run_loses_packets_only_near_a_jammer_and_while_it_is_on(simulate, tmp_path):
    jammer = {"position": {"x": 105, "y": 0}, "tx_power": 0, "start": 0.5, "end": 1.0}
    # In a packet's blocks, that is 1 dB above a's signal at b, and 28 dB below b's at a.
    changes = {"v2x": {"model": "nr", "sinr_threshold": 5, "shadowing": 0}, "time": 1.5}
    scenario = stations(tmp_path, a=0, b=100)
    results = simulate(scenario, changes | {"jammers": {"b": jammer}})
    lost = [float(row["sent"]) for row in results.rows("packets", fate="jamming")]
    assert len(lost) == 5 and min(lost) >= 0.4 and max(lost) < 1
    assert set(fates(results)["b", "a"]) == {"delivered"}
    assert [row["links"] for row in results.rows("fates", fate="jamming")] == ["5"]
    assert results.summary["warnings"] == []


def test_the_reports_map_has_each_jammers_place_and_times(simulate):
    jammers = {"j": {"position": {"x": 100, "y": 12}, "start": 0.2}}
    results = simulate("freeway", {"jammers": jammers, "v2x.model": "nr", "time": 0.5})
    ((name, x, y, start, end),) = replay(Digest(load_run(results.folder)))["jammers"]
    assert (name, y, start, end) == ("j", 200, 0.2, None)  # The cars are at y = -8 m.
    west = min(float(row["x"]) for row in results.rows("vehicles"))
    assert x == pytest.approx(10 * (100 - west), abs=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "only the simulated radio at packet level"),
        ({"v2x.model": "80211p"}, "v2x.level: packet"),
        ({"v2x.level": "packet"}, "set v2x.model to nr"),
        ({"v2x.model": "nr", "jammers.j.start": 3, "jammers.j.end": 3}, "end after its start"),
        ({"v2x.model": "nr", "jammers.j.position": {"lon": 9, "lat": 45}}, "jammers.j"),
    ],
)
def test_what_cannot_be_jammed_is_refused(simulate, changes, message):
    with pytest.raises(InputError, match=message):
        simulate("freeway", {"jammers": HERE} | changes)


def test_a_testbed_refuses_jammers():
    scenario = load_scenario("freeway", {"jammers": HERE, "v2x.model": "nr"})
    with pytest.raises(InputError, match="jammers exist only in the simulated one"):
        checked_pool(scenario, [], test=False)


def test_a_jammer_that_can_do_nothing_is_warned_of(simulate):
    jammers = {"j": {"position": {"x": 0, "y": 90_000}, "start": 1}}
    results = simulate("freeway", {"jammers": jammers, "v2x.model": "nr", "time": 0.1})
    off_the_map, late = results.summary["warnings"]
    assert "jammers.j is 90.0 km off the map" in off_the_map and "after the run's end" in late
