"""The `trace` model."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.radio.technologies.trace import colosseum_preset
from colossumo_ros.radio.technologies.trace_files import read_recording
from radio.stations import delays, fates, stations
from support import third_party


def log_text(delays_by_number, sender="a"):
    lines = ["POS;1700000000.0;{'x': 1, 'y': 2}"]
    for number, delay in delays_by_number.items():
        sent = 1_700_000_000 + number / 10
        beacon = {"type": "vehicle_data", "content": {"seqn": number, "ts": sent, "speed": 20}}
        lines.append(f"RX_MSG;{sent + delay};{sender};{json.dumps(beacon)}")
    return "\n".join(lines) + "\n"


LOG = log_text({5: 0.015, 6: 0.255, 8: 0.035})


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.mark.parametrize(("cars", "seconds"), [(3, 137), (8, 30)])
@pytest.mark.thorough
def test_colosseums_logs_give_back_their_delays(simulate, cars, seconds):
    v2x = {"model": "trace", "trace": str(third_party("colosseum-logs"))}
    summary = simulate("freeway", {"v2x": v2x, "platoons.p.size": cars, "time": seconds}).summary
    assert summary["delay_p50"] == pytest.approx(0.0326, abs=0.001)
    assert summary["delay_p99"] == pytest.approx(0.216, rel=0.1)
    assert 0.998 < summary["delivery_ratio"] < 1


def test_the_preset_has_colosseums_figures():
    tape = colosseum_preset(np.random.default_rng(1))
    arrived = tape[np.isfinite(tape)]
    figures = np.percentile(arrived, [50, 95, 99, 100])
    assert figures == pytest.approx([0.0326, 0.080, 0.216, 0.362], rel=0.02)
    assert np.corrcoef(arrived[1:], arrived[:-1])[0, 1] == pytest.approx(0.77, abs=0.03)
    assert 1 - len(arrived) / len(tape) == pytest.approx(2 / 3663, rel=0.6)


def test_with_no_logs_a_run_gets_bursts_of_delay(simulate, tmp_path):
    results = simulate(stations(tmp_path, a=0, b=9, c=18), {"v2x.model": "trace", "time": 100})
    assert results.summary["delay_p50"] == pytest.approx(0.033, abs=0.002)
    assert results.summary["delay_p99"] == pytest.approx(0.22, rel=0.15)
    one, other = (delays(results, sender="a", receiver=name)[:990] for name in "bc")
    assert np.corrcoef(one[1:], one[:-1])[0, 1] > 0.5
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.3


def test_a_recorded_link_loops_its_own_packets_and_others_borrow_them(simulate, tmp_path, logs):
    (logs / "b.log").write_text(LOG)
    changes = {"v2x.model": "trace", "v2x.trace": "logs", "time": 4.3}
    results = simulate(stations(tmp_path, a=0, b=9), changes)
    rows = results.rows("packets", sender="a")
    arrivals = [row["received"] for row in sorted(rows, key=lambda row: float(row["sent"]))]
    assert arrivals[:6] == ["0.025", "0.365", "", "0.345", "0.425", "0.765"]
    assert fates(results)["b", "a"][:40].count("channel") == 10
    assert set(delays(results, sender="b")) == {0.015, 0.255, 0.035}
    inputs = json.loads((results.folder / "run.json").read_text())["inputs"]
    assert inputs[str(logs / "b.log")] == hashlib.sha256(LOG.encode()).hexdigest()


def test_our_own_results_replay_packet_for_packet(simulate):
    """A leader's links carry two types of message, which fare differently."""
    changes = {"v2x.model": "trace", "platoons.p.size": 3, "time": 6}
    first = simulate("freeway", changes | {"v2x.message_loss_rate": 0.3})
    again = simulate("freeway", changes | {"v2x.trace": str(first.folder), "seed": 9})

    def arrivals(results):
        rows = [row for row in results.rows("packets") if float(row["sent"]) < 4]
        return sorted(tuple((row | {"fate": ""}).values()) for row in rows)

    assert len(arrivals(first)) > 240
    assert arrivals(again) == arrivals(first)


@pytest.mark.parametrize(
    ("loss", "lone_table", "share", "warning"),
    [
        (0.3, False, 1, "not added again"),
        (0.5, False, 0.5, "on top of"),
        (0.3, True, 0.7, "no run.json"),
    ],
)
def test_a_loss_is_added_to_a_recording_only_with_a_warning(
    simulate, loss, lone_table, share, warning
):
    changes = {"platoons.p.size": 4, "time": 10, "v2x.message_loss_rate": 0.3}
    first = simulate("freeway", changes)
    if lone_table:
        (first.folder / "run.json").unlink()
    replay = {"v2x.model": "trace", "v2x.trace": str(first.folder), "seed": 2}
    again = simulate("freeway", changes | replay | {"v2x.message_loss_rate": loss}).summary
    ratio = again["delivery_ratio"] / first.summary["delivery_ratio"]
    assert ratio == pytest.approx(share, abs=0.07)
    assert [warning in text for text in again["warnings"]] == [True]


def test_a_pause_in_a_recording_does_not_shift_its_packets(simulate, tmp_path, logs):
    rows = [f"{tenth / 10},a,b,{tenth / 10 + 0.05},delivered" for tenth in range(10)]
    rows += ["1.0,a,b,,loss", "1.1,a,b,1.15,delivered", "9.0,a,b,9.05,delivered"]
    (logs / "packets.csv").write_text("\n".join(["sent,sender,receiver,received,fate", *rows]))
    results = simulate(stations(tmp_path, a=0, b=9), {"v2x.model": "trace", "v2x.trace": "logs"})
    assert [row["sent"] for row in results.rows("packets", sender="a", fate="channel")] == ["1.01"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.rstrip(),
        LOG + 'RX_MSG;1700000009.1;a;{"type": "veh',
        LOG + LOG,
        log_text({8: 0.035, 5: 0.015, 6: 0.255}),
    ],
    ids=["windows", "no last newline", "cut short", "duplicates", "out of order"],
)
def test_untidy_logs_read_like_a_clean_one(logs, text):
    (logs / "b.log").write_bytes(text.encode())
    (packets,) = read_recording(str(logs)).values()
    assert [delay for _, delay in packets] == pytest.approx([0.015, 0.255, np.inf, 0.035], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.txt", "", "neither packets.csv nor"),
        ("b.log", "POS;1;{}\n", "records no packets"),
        ("b.log", "RX_MSG;soon\n" + LOG, "b.log, line 1"),
        ("b.log", log_text({1: -3}), "line 2.* clocks"),
        ("b.log", log_text({1: 0, 10**9: 0}), "seqn of a jumps"),
        ("packets.csv", "sent;sender;receiver;received;fate\n", "comma-separated"),
        ("packets.csv", "sent,sender,receiver,received,fate\nnan,a,b,1,delivered\n", "line 2"),
        ("packets.csv", "sent,sender,receiver,received,fate\n1,a,b,,delivered\n", "line 2"),
        ("packets.csv", "sent,sender,receiver,received,fate\n1,a,b,2,Delivered\n", "'Delivered'"),
    ],
)
def test_a_bad_trace_is_refused_before_the_run(simulate, tmp_path, logs, name, text, message):
    (logs / name).write_text(text)
    with pytest.raises(InputError, match=f"v2x.trace: .*{message}"):
        simulate("freeway", {"v2x.model": "trace", "v2x.trace": "logs"})
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("folder", ["results", "recording"])
def test_a_folder_of_the_first_release_is_a_trace(simulate, folder):
    trace = Path(__file__).parents[1] / "releases/1" / folder
    results = simulate("freeway", {"v2x.model": "trace", "v2x.trace": str(trace), "time": 1})
    assert results.summary["delivery_ratio"] > 0.5
