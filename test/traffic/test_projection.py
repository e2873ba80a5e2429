import math

import pyproj
import pytest

from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.core.settings import Place
from colossumo_ros.traffic.network.projection import Projection, projection_of
from colossumo_ros.traffic.settings import SumoSettings
from colossumo_ros.traffic.sumo.session import Session
from support import FREEWAY

BOSTON = Place(lon=-71.09, lat=42.34)


def test_a_real_map_agrees_with_sumo():
    session = Session(SumoSettings(network="sumo://tools/game/DRT/osm.net.xml"), 1, True, False)
    try:
        expected = session.sumo.simulation.convertGeo(900.0, 700.0)
    finally:
        session.close()
    projection = projection_of(session.inputs.network_file, None)
    (lon,), (lat,) = projection.lon_lat([900.0], [700.0])
    assert projection.crs == "EPSG:32633"
    assert (lon, lat) == pytest.approx(expected, abs=1e-9)
    with pytest.raises(InputError, match="this one has one"):
        projection_of(session.inputs.network_file, BOSTON)


def test_an_origin_places_a_plain_network():
    assert projection_of(FREEWAY, None) is None
    lons, lats = projection_of(FREEWAY, BOSTON).lon_lat([0, 3000], [0, 4000])
    assert (lons[0], lats[0]) == pytest.approx((BOSTON.lon, BOSTON.lat))
    bearing, _, distance = pyproj.Geod(ellps="WGS84").inv(lons[0], lats[0], lons[1], lats[1])
    assert (bearing, distance) == pytest.approx((math.degrees(math.atan2(3, 4)), 5000))


def test_a_system_with_no_code_keeps_its_definition():
    definition = "+proj=tmerc +lat_0=48.1 +lon_0=11.6 +datum=WGS84"
    assert Projection(definition).crs == definition
    with pytest.raises(InputError, match="projection"):
        Projection("+proj=nothing")


def test_a_code_on_another_datum_is_not_given():
    definition = "+proj=utm +zone=32 +ellps=intl"  # pyproj's best match, ED50, is 130 m away
    assert Projection(definition).crs == definition


def test_a_place_outside_the_projection_is_an_error():
    with pytest.raises(RunError, match="outside the network's projection, EPSG:32632"):
        Projection("+proj=utm +zone=32 +datum=WGS84").lon_lat([1e8], [1e9])
