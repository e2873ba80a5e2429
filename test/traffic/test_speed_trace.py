import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.speed_trace import read_speed_trace

CLEAN = "time,speed\n0,20\n2.5,20\n5,10.5\n9,10.5\n15,19.5\n"


def read(tmp_path, content):
    file = tmp_path / "trace.csv"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_speed_trace(str(file))


def test_the_leader_drives_the_trace_hard_braking_included(simulate, tmp_path):
    trace = read(tmp_path, CLEAN)
    leader = {"profile": "trace", "file": "trace.csv"}
    results = simulate("sine", {"platoons.p.leader": leader, "platoons.p.speed": None, "time": 18})
    rows = results.rows("vehicles", vehicle="p.0")
    errors = [abs(float(row["speed"]) - trace.speed(float(row["time"]))) for row in rows]
    assert max(errors) < 0.8
    assert sum(errors) / len(errors) < 0.15
    assert min(results.column("p.0", "acceleration")) < -3.5


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Test drive, Tuesday\n\n" + CLEAN + ",\n\n",
        CLEAN.replace("time,speed", '"Time (s)", Speed [m/s]'),
        CLEAN.replace("10.5", '"10,5"').replace("2.5", "25e-1"),
        "\n".join(f"x,{b},{a}" for a, b in (row.split(",") for row in CLEAN.split())),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("0,20\n1,21\n", "needs a header row"),
        ("time,speed (km/h)\n0,50\n", "must be in s or m/s"),
        ("time,speed\n0,100\n", "line 2: a speed is from 0 to 70 m/s"),
        ("time,speed\n0,10,5\n", "line 2 has 3 cells"),
        ("time,speed\n1,10\n1,11\n", "line 3: the time 1 does not come after 1"),
        ("time,speed\n0,nan\n", "'nan' is not a number"),
        ("time;speed\n1,500;10\n", "thousands or a decimal"),
        ("time,speed\n", "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, saved, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, saved)
