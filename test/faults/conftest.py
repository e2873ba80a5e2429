from pathlib import Path

import pytest


@pytest.fixture
def case(simulate):
    """Runs one of the folders in cases/: case("lane-end", {"seed": 2})."""
    return lambda name, changes=None: simulate(
        Path(__file__).parent / "cases" / name / "s.yaml", changes
    )
