import json
import shutil
from pathlib import Path

import pytest

from support import FREEWAY


@pytest.fixture(autouse=True)
def _in_project(tmp_path):
    """The working directory is laid out as a ColosSUMO user's is."""
    shutil.copytree(Path(__file__).with_name("project"), tmp_path, dirs_exist_ok=True)
    shutil.copy(FREEWAY, tmp_path)


@pytest.fixture
def parameters(tmp_path):
    """Changes params.json, and returns what it then holds. None takes a key out."""

    def parameters(**changes):
        file = tmp_path / "params.json"
        merged = json.loads(file.read_text()) | changes
        kept = {key: value for key, value in merged.items() if value is not None}
        file.write_text(json.dumps(kept))
        return kept

    return parameters


@pytest.fixture
def staged(parameters):
    """Writes a scenario file that has a script, and returns its name."""

    def staged(script="stage.py:Convoy", time=2, cacc=True, more=None, **changes):
        scenario = {"sumo": {"config": "road.sumo.cfg"}, "time": time, "script": script}
        scenario |= {"equipped": {"application": "cacc", "share": 0}} if cacc else {}
        scenario |= {"parameters": parameters(**changes), **(more or {})}
        Path("staged.yaml").write_text(json.dumps(scenario))
        return "staged.yaml"

    return staged
