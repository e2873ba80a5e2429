"""The figures that the manual's pages on the radio quote in a table or a sentence."""

import re
import subprocess
import sys

import pytest

from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.technologies.registry import technology_of
from manual import blocks
from support import ROOT


def page(name):
    return (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")


def with_radio_on_and_off(simulate, scenario):
    return [simulate(scenario, {"v2x.message_loss_rate": loss}).summary for loss in (0, 1)]


def test_how_hard_cars_brake_for_a_hazard(simulate):
    on, off = (
        run["metrics"]["hardest_braking"] for run in with_radio_on_and_off(simulate, "hazard")
    )
    assert f"stopped | {on:.1f} m/s² | {off:.1f} m/s² |" in page("v2x")


def test_when_a_car_learns_of_a_hidden_one(simulate):
    runs = with_radio_on_and_off(simulate, "perception")
    on, off = (run["metrics"]["warning_distance"] for run in runs)
    assert f"standing car | {on:.0f} m | {off:.0f} m |" in page("v2x")
    assert f"collisions | {runs[0]['collisions']} | {runs[1]['collisions']} |" in page("v2x")


def test_what_the_colosseum_preset_delivers(simulate):
    summary = simulate("freeway", {"v2x.model": "trace", "platoons.p.size": 8}).summary
    delays = " | ".join(f"{1000 * summary[key]:.0f} ms" for key in ("delay_p50", "delay_p99"))
    row = f"| The preset, 8 cars for 60 s | {delays} | {summary['delivery_ratio']:.2%} |"
    assert row in page("validation")


@pytest.mark.parametrize("model", ["80211p", "cv2x"])
def test_how_far_a_signal_interferes(model):
    horizon = technology_of(V2XSettings(model=model, level="packet")).horizon()
    assert f"{horizon:,.0f} m on `{model}`" in page("packet-level")


def test_when_the_liar_is_run_into():
    (example,) = [text for _, text in blocks(page("python")) if "class Liar" in text]
    printed = subprocess.check_output([sys.executable, "-c", example], text=True, timeout=200)
    (time,) = re.findall(r"^1 \[(.*)\]$", printed)
    assert f"runs into it at {time} s" in page("python")
