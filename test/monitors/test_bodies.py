"""The quick searches for near bodies must miss no pair that the exact test would find."""

import math
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from colossumo_ros.monitors.bodies import Body, may_touch, near_pairs

places = st.floats(0, 25)
bodies = st.builds(
    Body,
    places,
    places,
    st.floats(-math.pi, math.pi),
    places,
    st.floats(0.3, 18),
    st.floats(0.3, 3),
)


@given(st.lists(bodies, min_size=2, max_size=3))
@settings(max_examples=1000, deadline=None)
def test_the_search_loses_no_pair_that_touches(few):
    crowd = few + [Body(1000.0 * place, 0, 0, 0, 4, 2) for place in range(1, 20)]
    pairs = combinations(range(len(few)), 2)
    touching = {(i, j) for i, j in pairs if may_touch(few[i], few[j])}
    for each in (few, crowd):
        assert touching <= {
            tuple(sorted(pair)) for pair in near_pairs(list(zip(*each, strict=True)), 0.1)
        }
