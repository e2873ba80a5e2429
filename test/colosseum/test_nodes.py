import pytest

from colossumo_ros.colosseum.node.allowed_code import AllowedCode
from colossumo_ros.colosseum.protocol.addresses import radio_address
from colossumo_ros.colosseum.relay.nodes import Node, Pool, load_nodes
from colossumo_ros.colosseum.relay.preflight import checked_pool
from colossumo_ros.core.clock import Clock
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival, Setup
from colossumo_ros.scenario.loading import load_scenario


def change(pool, arrivals="", departures=""):
    coming = [Arrival(name, "vehicle", "awareness", "{}", Setup(Clock(10))) for name in arrivals]
    return {
        allocation.arrival.vehicle: allocation.node.id
        for allocation in pool.change(coming, list(departures))[0]
    }


def test_nodes_are_kept_pinned_reused_and_waited_for():
    pool = Pool([Node(id=9), Node(id=4, vehicle="z"), Node(id=7)], essential=["p"])
    assert change(pool, "abcd") == {"a": 7}
    assert change(pool, "pz") == {"p": 9, "z": 4}
    assert change(pool, "e", "bz") == {"c": 4}
    assert change(pool, "", "ap") == {"d": 9, "e": 7}
    assert (pool.waited, pool.unserved) == (4, 1)


def test_a_nodes_file_as_windows_saves_it(tmp_path):
    text = "- {id: 11, address: 10.0.0.11, vehicle: p.1}\r\n- id: 12\r\n  address: 10.0.0.12:9\r\n"
    (tmp_path / "n.yaml").write_text(text, encoding="utf-8-sig", newline="")
    assert load_nodes("n.yaml") == [
        Node(id=11, address="10.0.0.11", vehicle="p.1"),
        Node(id=12, address="10.0.0.12:9"),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "must list 1 to 1000 nodes"),
        ("[{id: 1}, {id: 1}]", "2 nodes have the id 1"),
        ("[{id: 1, vehicle: a}, {id: 2, vehicle: a}]", "2 nodes have the vehicle a"),
        ("[{id: 1, adress: 10.0.0.1}]", "did you mean 'address'"),
        ("[{id: 1, address: 10.0.0.256}]", "not an IPv4 address"),
        ("[{id: -1}]", "id: expected a whole number >= 0"),
    ],
)
def test_a_bad_nodes_file_is_explained(tmp_path, text, complaint):
    (tmp_path / "n.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_nodes("n.yaml")


@pytest.mark.parametrize(
    ("changes", "nodes", "complaint"),
    [
        ({}, load_nodes("3"), "need 4 nodes, and --nodes gives 3"),
        ({}, [*load_nodes("4"), Node(id=9, vehicle="p0")], "pinned to 'p0'.*did you mean 'p.0'"),
        ({"v2x.model": "range"}, load_nodes("4"), "radio is real, so leave out v2x.model"),
        ({"v2x.bandwidth_limit": 1}, load_nodes("4"), "leave out v2x.bandwidth_limit"),
        ({"platoons.p.application": "cac"}, load_nodes("4"), "did you mean 'cacc'"),
        ({"platoons.p.application": "no.py:A"}, load_nodes("4"), "there is no file"),
    ],
)
def test_what_cannot_run_on_nodes_is_refused_at_the_start(changes, nodes, complaint):
    with pytest.raises(InputError, match=complaint):
        checked_pool(load_scenario("freeway", changes), nodes, test=False)


def test_two_files_that_a_node_could_not_tell_apart_are_refused(tmp_path):
    names = ["a/app.py:App", "b/app.py:App"]
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "app.py").touch()
    platoons = {key: {"application": name} for key, name in zip("pq", names, strict=True)}
    with pytest.raises(InputError, match="rename one of"):
        checked_pool(load_scenario("freeway", {"platoons": platoons}), load_nodes("32"), test=False)
    with pytest.raises(InputError, match="rename one of"):
        AllowedCode(names)


def test_where_an_agent_is_reached():
    assert radio_address("127.0.0.1:5", "10.0.0.1") == "127.0.0.1:5"
    assert radio_address("0.0.0.0:5", "10.0.0.1") == "10.0.0.1:5"
    assert radio_address("0.0.0.0:5", None) is None
