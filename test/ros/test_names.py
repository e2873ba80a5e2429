from hypothesis import given, seed, settings
from hypothesis import strategies as st
from rclpy.validate_full_topic_name import validate_full_topic_name
from rclpy.validate_namespace import validate_namespace

from colossumo_ros.ros.names import Names

# A small alphabet makes ids that clash, and a long stem ones that differ only past the cut.
clashing = st.text("pv_.#0 é/", max_size=4)
ids = st.one_of(st.text(), clashing, clashing.map(lambda end: "x" * 59 + end))
seeded = settings(max_examples=150, deadline=None, database=None)


@seed(1)
@seeded
@given(st.lists(ids, unique=True, max_size=20))
def test_every_id_gets_a_token_of_its_own_that_ros_accepts(vehicles):
    names = Names()
    tokens = [names[vehicle] for vehicle in vehicles]
    assert len(set(tokens)) == len(vehicles)
    assert tokens == [names[vehicle] for vehicle in vehicles]
    for token in tokens:
        assert validate_namespace(f"/vehicles/{token}")
        assert validate_full_topic_name(f"/vehicles/{token}/v2x/rx")
        # A slash would add a level, and a leading underscore would hide the topic.
        assert "/" not in token and "__" not in token and not token.startswith("_")


@seed(2)
@seeded
@given(st.lists(st.sets(clashing, max_size=6), max_size=8))
def test_a_token_lasts_while_its_vehicle_does(moments):
    names, before = Names(), {}
    for present in moments:
        names.keep(present)
        now = {vehicle: names[vehicle] for vehicle in sorted(present)}
        assert len(set(now.values())) == len(now)
        assert all(now[vehicle] == before[vehicle] for vehicle in now.keys() & before.keys())
        before = now


def test_the_plain_token_is_free_again_once_its_vehicle_has_left():
    names = Names()
    assert (names["p.0"], names["7"]) == ("p_0", "v_7")
    assert names["p#0"].startswith("p_0_")
    names.keep(set())
    assert names["p#0"] == "p_0"
