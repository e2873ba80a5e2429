import re

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.demand.speed_trace import read_speed_trace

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
        ("time,speed (km/h)\n0,300\n", "line 2: a speed is from 0 to 70 m/s"),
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


@pytest.mark.parametrize(
    ("headings", "metres_per_second"),
    [
        ("speed_mps|speed_m_s|Speed (m s-1)|Speed1|speed_leader|Speed (GPS) [m/s]", 36),
        ("speed of the red Volvo (m/s)|speed_volvo_mps|speed_2_mps|speed (metres/second)", 36),
        ("speed (km/h)|speed_kph|speed in km per hour|Speed/kmh|speed [km·h⁻¹]|speed_kmh_raw", 10),
        ("speed (mph)|speed_miles_per_hour|SPEED [MI/H]", 16.09344),
        ("speed (ft/s)|speed_fps|speed (feet per second)", 10.9728),
        ("speed (knots)|speed_kn", 18.52),
        ("speed_car_2|speed 12|speed_ms|speed car 2 (m/s)|speed (m/s) of the Volvo", 36),
        ("speed (cm/s)", 0.36),
    ],
)
def test_a_speed_is_converted_from_its_unit(tmp_path, headings, metres_per_second):
    for heading in headings.split("|"):
        speeds = read(tmp_path, f"time,{heading}\n0,36\n").speeds
        assert speeds == pytest.approx([metres_per_second]), heading


@pytest.mark.parametrize(
    ("headings", "seconds"),
    [
        ("time_s|Time [sec]|time_stamp|time since start|time/s", 3),
        ("time_ms|Time (milliseconds)", 0.003),
        ("time (µs)", 3e-6),
        ("time (min)|time_minutes", 180),
        ("time [h]|time in hours", 10800),
    ],
)
def test_a_time_is_converted_from_its_unit(tmp_path, headings, seconds):
    for heading in headings.split("|"):
        times = read(tmp_path, f"{heading},speed\n3,20\n").times
        assert times == pytest.approx([seconds]), heading


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("time,speed (furlongs/fortnight)", "furlongs/fortnight"),
        ("time,speed_rpm", "rpm"),
        ("time,speed (k m/s)", "k m/s"),
        ("time,speed (m/min)", "m/min"),
        ("time,speed (miles)", "miles"),
        ("time,speed (m/h)", "m/h"),
        ("time,speed (in/s)", "in/s"),
        ("time,speed (m/s²)", "m/s²"),
        ("time,speed (0.1 m/s)", "0.1 m/s"),
        ("time,speed [%]", "%"),
        ("time,speed (nautical miles per hour)", "nautical miles per hour"),
        ("time,speed_kmh (mph)", "kmh (mph)"),
        ("time,speed_volvo", "volvo"),
        ("time,speed (km/h/s)", "km/h/s"),
        ("time,speed (mph x10)", "mph x10"),
        ("time (days),speed", "days"),
        ("time (steps),speed", "steps"),
        ("time_100ms,speed", "100ms"),
        ("time (1/10 s),speed", "1/10 s"),
    ],
)
def test_any_other_unit_is_refused_by_its_name(tmp_path, header, unit):
    with pytest.raises(InputError, match=f"the column '.*{re.escape(unit)}.*' names no known unit"):
        read(tmp_path, f"{header}\n0,20\n")


@pytest.mark.parametrize(
    ("saved", "keys", "speed"),
    [
        (
            "HWFET\nTest Time, secs\tTarget Speed, mph\n0\t0.0\n1\t10.0\n",
            ("Test Time, secs", "Target Speed, mph"),
            4.4704,
        ),
        ("Date,1\nTime,Speed1,Speed2\n0,0,0\n0.5,3,\n1,5,36\n", ("Time", "speed2", "km/h"), 10),
        ("cycSecs,cycMph\n0,0\n1,10\n", ("cycSecs", "cycMph"), 4.4704),
        ("timeMs,vehSpeedKmH\n0,0\n1000,36\n", ("timeMs", "vehSpeedKmH"), 10),
        ("time,cycmph\n0,0\n1,10\n", (None, "cycmph", "mph"), 4.4704),
        ("t (ms);v (km/h)\n0;0\n1000;18,0\n", ("t (ms)", "v (km/h)"), 5),
    ],
)
def test_a_published_file_loads_by_its_own_headings(tmp_path, saved, keys, speed):
    (tmp_path / "cycle.txt").write_text(saved)
    trace = read_speed_trace("cycle.txt", *keys)
    assert (trace.times, trace.speeds) == ([0, 1], pytest.approx([0, speed]))
