"""Seeded properties of the protocol alone. COLOSSUMO_TEST_SEEDS asks for more seeds."""

import os

import pytest

from platoon.toy import World

SEEDS = range(int(os.environ.get("COLOSSUMO_TEST_SEEDS", 25)))
REQUESTS = [
    ("j.0", "join", "p"),
    ("k.0", "join", "p", 2),
    ("k.0", "join"),
    ("q.0", "merge", "p"),
    ("p.0", "leave"),
    ("p.1", "leave"),
    ("p.3", "leave"),
    ("p.2", "split"),
    ("p.0", "lane_change"),
]


def start_two_at_once(world):
    first = world.random.choice(REQUESTS)
    second = world.random.choice([other for other in REQUESTS if other[0] != first[0]])
    world.start(*first)
    world.start(*second)


def settle(world, requests):
    """No car is left waiting, and then all agree, in the order of the road."""
    assert world.run(250, until=lambda: len(world.endings) == requests), world.events
    world.run(7)
    assert len(world.endings) == requests
    assert not any(car.v2x.next_maneuver or car.driver.goal for car in world.cars.values())
    world.check_agreement()
    for members in world.formations.values():
        assert len({world.lanes[member] for member in members}) == 1


def test_two_requests_at_once_on_a_bad_link():
    completed = 0
    for seed in SEEDS:
        print("seed", seed)
        world = World(seed)
        start_two_at_once(world)
        settle(world, 2)
        completed += len(world.named("maneuver_completed"))
    assert completed >= 0.9 * 2 * len(SEEDS)


def test_any_links_may_fail_for_a_while_at_any_moment():
    aborted = 0
    for seed in [*SEEDS, 413]:  # there, two copies of a refusal arrive in one step
        print("seed", seed)
        world = World(seed)
        start_two_at_once(world)
        world.run(world.random.uniform(0, 8))
        cut = {(a, b) for a in world.lanes for b in world.lanes if world.random.random() < 0.6}
        world.deaf = lambda *link, cut=cut: link in cut
        world.run(world.random.uniform(1, 20))
        cut.clear()
        settle(world, 2)
        aborted += len(world.named("maneuver_aborted"))
    assert aborted > 0


@pytest.mark.parametrize("request_", REQUESTS[:-1], ids=str)
@pytest.mark.parametrize("silence", [2, 12])
def test_members_agree_within_two_seconds_of_the_links_return(request_, silence):
    world = World(1, loss=0, delay=0, copies=0)
    before = world.formations
    world.start(*request_)
    assert world.run(20, until=lambda: world.formations != before)
    world.deaf = lambda *_: True  # the new formation is made, and no one else has it
    world._in_flight.clear()
    world.run(silence)
    world.deaf = lambda *_: False
    world.run(2)
    world.check_agreement()


@pytest.mark.parametrize("request_", REQUESTS[:4] + REQUESTS[5:], ids=str)
def test_with_no_radio_a_request_is_aborted_and_nothing_changes(request_):
    world = World(1)
    before = world.formations
    world.deaf = lambda *_: True
    world.start(*request_)
    assert world.run(40, until=lambda: world.endings)
    assert [event["event"] for event in world.endings] == ["maneuver_aborted"]
    assert world.formations == before


def test_a_car_that_falls_silent_does_not_block_the_next():
    world = World(1, loss=0)
    world.start("p.2", "split")
    assert world.run(5, until=lambda: world.cars["p.0"].v2x.next_maneuver)
    world.deaf = lambda *link: "p.2" in link
    world._in_flight.clear()
    world.start("p.3", "leave")
    assert world.run(30, until=lambda: len(world.endings) == 2)
    outcomes = {event["vehicle"]: event["event"] for event in world.endings}
    assert outcomes == {"p.2": "maneuver_aborted", "p.3": "maneuver_completed"}


def test_platoons_that_ask_to_merge_into_each_other_both_give_up():
    world = World(1)
    world.start("p.0", "merge", "q")
    world.start("q.0", "merge", "p")
    settle(world, 2)
    assert {event["reason"] for event in world.endings} == {"the platoon stayed busy"}
