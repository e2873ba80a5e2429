"""A new technology takes a class and an entry in the registry, and nothing else."""

from typing import ClassVar

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.radio_settings import Airtime
from colossumo_ros.radio.models.budget import Budget, winner_b1
from colossumo_ros.radio.packet.sidelink import Pool, Sidelink
from colossumo_ros.radio.technologies.base import Standard, Technology
from colossumo_ros.radio.technologies.registry import TECHNOLOGIES
from radio.stations import delays, fates, stations


class Light(Technology):
    """Carries 60 m, and takes a second for each Mbit/s under 4."""

    keys = ("data_rate",)
    defaults: ClassVar = {"communication_range": 60.0}

    def stage(self, clock, parameters, seed):
        return lambda batch: batch.add_delays(np.full(len(batch), 4 - self.settings.data_rate))

    def usual_delay(self, clock):
        return 0

    def check(self):
        if self.settings.data_rate > 4:
            raise InputError("light carries 4 Mbit/s at most")


class Slots(Standard):
    """Exists only at packet level, and decodes whatever is above -70 dBm and the interference."""

    keys = ("tx_power",)
    defaults: ClassVar = {"level": "packet", "shadowing": 0.0}

    def budget(self):
        return Budget(
            self.settings, -70, -100, lambda sinr: np.where(sinr < 0, 1, 0), winner_b1(1, 5.9)
        )

    def airtime(self):
        return Airtime(1000)

    def access(self, beacon_interval):
        levels = {"noise": -100, "threshold": -70, "reserved_from": -70, "meter": -70}
        return Sidelink(
            Pool(subchannels=1, channel_width=1, holds=[400], period=100, keep=0, **levels)
        )


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TECHNOLOGIES, "light", Light)
    monkeypatch.setitem(TECHNOLOGIES, "slots", Slots)


@pytest.mark.parametrize(("reach", "far"), [(None, "range"), (100, "delivered")])
def test_it_runs_with_its_own_keys_and_defaults(simulate, tmp_path, reach, far):
    v2x = {"model": "light", "data_rate": 3.75, "communication_range": reach, "tx_power": 9}
    results = simulate(stations(tmp_path, a=0, b=50, c=70), {"v2x": v2x, "time": 1})
    links = fates(results)
    assert (set(links["a", "b"]), set(links["a", "c"])) == ({"delivered"}, {far})
    assert set(delays(results)) == {0.25}
    assert results.summary["warnings"] == [
        "v2x.tx_power has no effect unless v2x.model is 80211p or cv2x or nr or slots"
    ]


@pytest.mark.parametrize(
    ("name", "message"), [("light", "4 Mbit/s at most"), ("ligth", "did you mean 'light'")]
)
def test_its_settings_are_checked_before_the_run(simulate, name, message):
    with pytest.raises(InputError, match=message):
        simulate("freeway", {"v2x.model": name})


def test_one_may_exist_only_at_packet_level(simulate, tmp_path):
    # 23 dBm fall to -70 dBm where 9.64 + 40 log d is 93 dB, which is at 121 m.
    scenario = stations(tmp_path, a=0, b=119, c=-123)
    results = simulate(scenario, {"v2x.model": "slots", "time": 2})
    links = fates(results)
    assert (set(links["a", "b"]), set(links["a", "c"])) == ({"delivered"}, {"weak_signal"})
    assert results.summary["busy_ratio"] > 0
    assert results.summary["warnings"] == []


def test_its_vehicles_are_told_its_defaults(simulate):
    changes = {"v2x.model": "slots", "v2x.congestion_control": "adaptive", "time": 1}
    results = simulate("cam_platoon", changes)
    # Only vehicles that know that they are at packet level spread out their first CAMs.
    first = {row["sender"]: row["sent"] for row in reversed(results.rows("packets", type="cam"))}
    assert len(set(first.values())) > 2
