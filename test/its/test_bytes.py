"""Seeded property tests of the framing, the sizes, the units and the places on Earth."""

import contextlib
import math

import pyproj
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from colossumo_ros.colosseum.protocol import udp_codec
from colossumo_ros.colosseum.protocol.agent_wire import Peer, Transmission
from colossumo_ros.colosseum.protocol.wire import Malformed
from colossumo_ros.core.georeference import GRID, Georeference
from colossumo_ros.core.packets import Packet
from colossumo_ros.its import geonetworking, records, units, wall_clock
from colossumo_ros.its.contents import standard_content
from colossumo_ros.its.earth import Earth
from colossumo_ros.its.errors import BadFrame
from colossumo_ros.its.records import Frame, to_payload
from colossumo_ros.its.sizes import packet_size
from its.capture import needs_pycrate, signed

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=40, phases=[Phase.generate]
)
whole = st.integers


def counts(unit):
    return whole(unit.low, unit.unavailable)


def some(items, least, most):
    return st.lists(items, min_size=least, max_size=most).map(tuple)


def maybe(values):
    return st.none() | values


ids, byte, short, marks = whole(0, 2**32 - 1), whole(0, 255), whole(0, 65_535), whole(0, 36_001)
place = whole(-(9 * 10**8), 9 * 10**8), whole(-(18 * 10**8), 18 * 10**8)
names = st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=63)
steps = st.tuples(*[whole(-131_071, 131_071)] * 2, whole(1, 65_535))
motion = map(counts, (units.HEADING, units.SPEED, units.ACCELERATION, units.YAW_RATE))
body = counts(units.LENGTH), counts(units.WIDTH), maybe(some(steps, 0, 10)), st.booleans()
cams = st.builds(records.CamRecord, ids, whole(0, 11), ids, *place, *motion, *body) | st.builds(
    records.CamRecord, ids, st.just(15), ids, *place
)
management = (ids, ids, short, whole(0, 15), *[whole(0, 2**42 - 1)] * 2, *place)
management += (st.just(600) | whole(0, 86_400), maybe(whole(0, 7)), maybe(whole(1, 10_000)))
situation = byte, byte, counts(units.SPEED), counts(units.HEADING)
denms = st.builds(records.DenmRecord, *management, st.just(False), *situation) | st.builds(
    records.DenmRecord, *management, st.just(True)
)
events = st.builds(records.EventRecord, whole(0, 9), marks, maybe(marks), maybe(marks))
groups = some(st.tuples(byte, some(events, 1, 4)), 1, 4)
timings = st.builds(records.TimingRecord, short, names, st.booleans(), whole(0, 3 * 10**10), groups)
spatems = st.builds(records.SpatemRecord, ids, some(timings, 1, 2))
offsets = whole(-32_768, 32_767) | st.sampled_from([-513, -512, 511, 512, -8193, -8192, 8191, 8192])
ways = some(st.tuples(byte, maybe(byte)), 0, 3)
lanes = st.builds(
    records.LaneRecord, byte, st.booleans(), some(st.tuples(offsets, offsets), 2, 4), ways
)
maps = st.builds(records.GeometryRecord, short, names, *place, some(lanes, 1, 3))
mapems = st.builds(records.MapemRecord, ids, some(maps, 1, 2))
sources = st.builds(records.Source, whole(0, 15), ids, *place, whole(0, 16_382), whole(0, 3599))
areas = st.builds(records.Area, *place, short, short, whole(1, 10))
FRAMES = {
    "cam": st.builds(Frame, cams),
    "denm": st.builds(Frame, denms, sources, areas),
    "spatem": st.builds(Frame, spatems, sources),
    "mapem": st.builds(Frame, mapems, sources),
}
frames = st.one_of(*FRAMES.values())
CAM = Frame(records.CamRecord(7, 5, 1000, 1, 2, 900, 100, 0, 0, 40, 18))


@needs_pycrate
@pytest.mark.parametrize("kind", FRAMES)
@seeded
@given(data=st.data())
def test_decoding_the_bytes_gives_the_record_and_their_length_is_known_without_them(kind, data):
    frame = data.draw(FRAMES[kind])
    packet = geonetworking.to_packet(frame)
    assert len(packet) == packet_size(frame)
    assert geonetworking.from_packet(packet + b"padding") == frame
    assert geonetworking.from_packet(signed(packet)) == frame
    assert records.frame_of(Packet("a", kind, to_payload(frame), 0)) == frame


@needs_pycrate
@settings(seeded, max_examples=80)
@given(frames, st.booleans(), st.lists(st.tuples(whole(0, 999), byte), max_size=4), whole(1, 400))
def test_a_damaged_frame_is_read_or_refused(frame, sign, damage, length):
    packet = geonetworking.to_packet(frame)
    data = bytearray(signed(packet) if sign else packet)
    with pytest.raises(BadFrame):
        geonetworking.from_packet(packet[: length % len(packet)])
    for at, value in damage:
        data[at % len(data)] = value
    with contextlib.suppress(BadFrame):
        found = geonetworking.from_packet(bytes(data))
        heard = Packet("a", found.type, to_payload(found), 5.0)
        assert standard_content(heard, Earth(Georeference())) is not None


@needs_pycrate
@pytest.mark.parametrize(
    ("at", "value", "reason"),
    [
        (0, 0x01, "unknown type"),  # GeoNetworking's version 0
        (5, 0x10, "unknown type"),  # a beacon
        (41, 0xD9, "unknown type"),  # the port of a CPM
        (44, 1, "unknown type"),  # a CAM of version 1
        (45, 1, "malformed"),  # a DENM's id
        (9, 10, "malformed"),  # a length that cuts the CAM short
    ],
)
def test_a_refusal_gives_its_reason(at, value, reason):
    packet = bytearray(geonetworking.to_packet(CAM))
    packet[at] = value
    with pytest.raises(BadFrame) as refusal:
        geonetworking.from_packet(bytes(packet))
    assert refusal.value.reason == reason


@needs_pycrate
@settings(seeded, max_examples=30)
@given(frames, st.sampled_from([0, 93, 235]), st.text(min_size=1, max_size=9))
def test_between_nodes_a_datagram_begins_with_the_packet(frame, signature, name):
    size = packet_size(frame) + signature
    sent = Transmission(name, frame.type, to_payload(frame).decode(), 1.5, 2e9, 3, size=size)
    ((datagram, _),) = udp_codec.datagrams(sent, [Peer("", "127.0.0.1:1", True)])
    assert datagram.startswith(geonetworking.to_packet(frame))
    assert len(datagram) == max(size, packet_size(frame) + 26 + len(name.encode()))
    assert udp_codec.read(datagram, "b") == sent
    with pytest.raises(Malformed):
        udp_codec.read(datagram[:20] + datagram[-26:], "b")


@seeded
@given(st.floats(-1e4, 1e4))
def test_a_value_is_rounded_to_its_unit_and_never_reads_as_unavailable(value):
    for unit, resolution, low, high in [
        (units.LATITUDE, 1e-7, -90, 90),
        (units.LONGITUDE, 1e-7, -180, 180),
        (units.SPEED, 0.01, 0, 163.82),
        (units.ACCELERATION, 0.1, -16, 16),
        (units.YAW_RATE, 0.01, -327.66, 327.66),
        (units.LENGTH, 0.1, 0.1, 102.2),
        (units.WIDTH, 0.1, 0.1, 6.1),
    ]:
        for each in (value, value / 1000):
            expected = pytest.approx(min(max(each, low), high), rel=0, abs=resolution * 0.5001)
            assert unit.value(unit.count(each)) == expected
    assert 0 <= units.heading_count(value) < 3600
    assert abs(math.remainder(units.heading_count(value) / 10 - value, 360)) < 0.05001


@seeded
@given(whole(0, 10**9), whole(0, 30_000), whole(0, 1200), whole(17 * 10**9, 19 * 10**9))
def test_times_survive_the_standards_short_clocks_and_the_wall_clock(ms, age, tenths, offset):
    cam = records.CamRecord(1, 5, ms % 65_536, 0, 0)
    end = ms // 100 + tenths
    group = 1, (records.EventRecord(6, units.time_mark(end / 10)),)
    spatem = records.SpatemRecord(1, (records.TimingRecord(1, "", True, ms, (group,)),))

    def heard(record):
        outside = wall_clock.to_wall(Frame(record), offset * 100).message
        frame = Frame(wall_clock.from_wall(outside, offset * 100))
        packet = Packet("a", frame.type, to_payload(frame), (ms + age) / 1000)
        return standard_content(packet, Earth(Georeference()))

    (timing,) = heard(spatem).intersections
    assert heard(cam).time == timing.time == ms / 1000
    assert timing.groups[0].phases[0].earliest_end == end / 10


@pytest.mark.parametrize(
    ("system", "centre"),
    [
        ("EPSG:32632", (280_000, 5_500_000)),  # near a zone's edge, where north is 2.3° off
        ("EPSG:32756", (334_000, 6_250_000)),
        ("EPSG:32633", (650_000, 7_730_000)),  # at 70° N
        ("+proj=aeqd +lat_0=-17 +lon_0=179.99 +datum=WGS84", (0, 0)),
    ],
)
def test_places_and_headings_are_those_of_proj_on_a_network_of_100_km(system, centre):
    exact = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True).transform
    spacing, geodesic = 25_000, pyproj.Geod(ellps="WGS84")
    samples = [exact(centre[0] + spacing * u, centre[1] + spacing * v) for v in GRID for u in GRID]
    earth = Earth(Georeference(*centre, spacing, tuple(samples)))

    @settings(seeded, max_examples=40)
    @given(st.floats(-5e4, 5e4), st.floats(-5e4, 5e4), st.floats(-3.14, 3.14))
    def check(east, north, yaw):
        x, y = centre[0] + east, centre[1] + north
        assert geodesic.inv(*earth.lon_lat(x, y), *exact(x, y))[2] < 0.005
        assert earth.point(*exact(x, y)) == pytest.approx((x, y), rel=0, abs=0.005)
        azimuth = geodesic.inv(*exact(x, y), *exact(x + math.cos(yaw), y + math.sin(yaw)))[0]
        assert abs(math.remainder(earth.heading(x, y, yaw) - azimuth, 360)) < 0.002
        assert earth.yaw(x, y, azimuth) == pytest.approx(yaw, abs=1e-4)

    check()
    assert math.dist(earth.point(-60.0, 0.0), centre) > 1e6
