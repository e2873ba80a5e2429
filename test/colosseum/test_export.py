"""`colossumo export`."""

import json
import math

import numpy as np
import pytest
from scipy.io import loadmat

from colossumo_ros.cli.commands import main
from radio.stations import stations
from support import write

PACKET = {"v2x.model": "80211p", "v2x.level": "packet", "sumo.step": 0.1}


def exported(results, *flags):
    """The description, and the first tap's gain in dB and delay by sender, receiver and time."""
    assert main(["export", str(results.folder), *flags]) == 0
    content = loadmat(results.folder / "rf_scenario.mat")
    cells = content["chMatrix"]
    assert cells.flat[0]["iq"][0, 0].shape == cells.flat[0]["delay"][0, 0].shape == (1, 4)
    iq, delay = (
        np.vectorize(lambda c, n=name: c[n][0, 0][0, 0])(cells) for name in ("iq", "delay")
    )
    with np.errstate(divide="ignore"):
        gains = 20 * np.log10(abs(iq))
    told = json.loads((results.folder / "rf_scenario.json").read_text())
    return told | {"time": content["time"][0].tolist()}, gains, delay


def test_gains_with_their_offset_and_the_clipped_links(simulate, tmp_path):
    write(tmp_path / "b.xml", '<a><poly id="x" shape="70,-5 75,-5 75,5 70,5"/></a>')
    changes = PACKET | {"v2x.shadowing": 0, "buildings": "b.xml", "time": 1.2}
    results = simulate(stations(tmp_path, a=0, b=50, c=100, d=-2000), changes)
    told, gains, delay = exported(results, "--interval", "0.5")
    assert (told["nodes"], told["offset"]) == (list("abcd"), 81)
    assert told["time"] == [0, 500, 1000, 1500, 2000]
    assert gains[0, :, 2] == pytest.approx([-math.inf, -0.80, -8.64 - 20, -math.inf], abs=0.01)
    assert delay[0, 1, 0] == pytest.approx(50 / 3e8, rel=0.001)
    assert (told["links"], told["too_weak"], told["too_strong"]) == (60, 30, 0)
    assert {"sender": "a", "receiver": "d", "too_strong": 0, "too_weak": 5} in told["clipped"]
    told, gains, _ = exported(results, "--offset", "90", "--vehicles", "b", "a")
    assert (told["nodes"], told["too_strong"], gains[0, 1, 0]) == (["b", "a"], 2 * 21, 0)


def test_they_are_the_gains_that_decided_the_runs_packets(simulate, tmp_path):
    scenario = stations(tmp_path, post=550)
    changes = PACKET | {"v2x.propagation": "highway", "v2x.tx_power": 17, "time": 12}
    changes["traffic"] = {"f": {"per_hour": 3000, "share": 0.6, "type": {"car": 0.7, "truck": 0.3}}}
    results = simulate(scenario, changes | {"traffic.f.application": "chat.py:Chat"})
    told, gains, _ = exported(results, "--offset", "75")
    outcomes = []
    for row in results.rows("packets", receiver="post"):
        sender, receiver = map(told["nodes"].index, (row["sender"], "post"))
        power = 17 + gains[sender, receiver, round(float(row["sent"]) * 10)] - 75
        outcomes.append((power >= -85, row["fate"] == "delivered"))
    assert outcomes.count((False, True)) == 0
    assert outcomes.count((False, False)) > 40
    assert outcomes.count((True, True)) > max(40, 5 * outcomes.count((True, False)))
    assert np.isneginf(gains[-1, :, 0]).all()  # it has not entered yet


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--vehicles", "a", "z"], "no vehicle 'z' had a radio"),
        (["--vehicles", "a"], "two radios or more"),
        (["--interval", "0"], "whole number of milliseconds"),
        ([], "had 53 radios"),
    ],
)
def test_what_cannot_be_exported_is_refused(simulate, tmp_path, capsys, flags, complaint):
    places = {f"n{number}": number for number in range(52)}
    results = simulate(stations(tmp_path, a=0, **places), {"time": 0.01})
    assert main(["export", str(results.folder), *flags]) == 2
    assert complaint in capsys.readouterr().err
    assert not list(results.folder.glob("rf_*"))
