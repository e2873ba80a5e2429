"""A user's own Channel."""

import json

import pytest

from colossumo_ros.core.errors import InputError
from radio.stations import delays, fates, stations
from support import write


def channel(folder, body):
    text = f"import numpy as np\nfrom colossumo_ros import Channel\nclass Mine(Channel):\n {body}"
    write(folder / "mine.py", text)
    return {"v2x.model": "mine.py:Mine"}


def test_it_decides_each_links_delay_and_loss(simulate, tmp_path):
    changes = channel(
        tmp_path,
        """def __init__(self): self.wall = self.parameters["beacon_bytes"]
 def transmit(self, links):
  assert set(links.type) == {"beacon"} and set(links.size) == {50} and len(links) == 6
  assert (links.distance == abs(links.sender_x - links.receiver_x)).all()
  blocked = (links.distance > self.wall) | ((links.sender == "c") & (links.time > 2))
  return np.where(blocked, np.inf, links.distance / 1000)""",
    )
    changes |= {"parameters.beacon_bytes": 50, "v2x.time_delay": 0.1}
    results = simulate(stations(tmp_path, a=0, b=30, c=70), changes)
    assert set(fates(results)["a", "c"]) == {"channel"}
    assert set(delays(results, sender="a")) == {0.13}
    assert delays(results, sender="c") == [0.14] * 20
    inputs = json.loads((results.folder / "run.json").read_text())["inputs"]
    assert str(tmp_path / "mine.py") in inputs


def test_its_random_numbers_follow_the_seed(simulate, tmp_path):
    changes = channel(tmp_path, "def transmit(self, links): return self.random.random(len(links))")
    scenario = stations(tmp_path, a=0, b=30)
    first, again, other = (delays(simulate(scenario, changes | {"seed": n})) for n in (1, 1, 2))
    assert first == again != other


def test_one_that_raises_ends_the_run_with_its_traceback(run, tmp_path):
    channel(tmp_path, "def transmit(self, links):\n  return 1 / (links.time < 1)")
    results = run("freeway", "--no-ros", "--set", "v2x.model=mine.py:Mine", status=1)
    assert results.summary["status"] == "failed"
    for text in (results.stderr, results.summary["error"]):
        assert 'mine.py", line 5' in text
        assert "ZeroDivisionError" in text
        assert "custom.py" not in text
    assert results.rows("delivery")


@pytest.mark.parametrize(
    "answer", ["None", "[0, 0, 0]", "-1", "np.nan", "1e6", "links.distance < 50", "'soon'"]
)
def test_an_answer_that_is_not_delays_ends_the_run(simulate, tmp_path, answer):
    changes = channel(tmp_path, f"def transmit(self, links): return {answer}")
    results = simulate(stations(tmp_path, a=0, b=30), changes, status="failed")
    assert "for each of the 2 links, a delay" in results.summary["error"]


@pytest.mark.parametrize(
    ("body", "message"), [("def transmits(self): pass", "must have a method"), ("(", "SyntaxError")]
)
def test_one_that_cannot_work_is_refused_before_the_run(simulate, tmp_path, body, message):
    with pytest.raises(InputError, match=message):
        simulate("freeway", channel(tmp_path, body))
