"""Which files count as an application's code."""

import pytest

from colossumo_ros.code import sources
from colossumo_ros.code.sources import Sources
from support import write

FILES = [
    *("app/helper.py", "app/base.py", "app/kinds/__init__.py", "app/kinds/x.py", "app/kinds/y.py"),
    "lib/shared.py",
]


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f():\n  import helper, json, numpy", "helper.py"),
        ("from kinds import x", "kinds/__init__.py kinds/x.py"),
        ("import kinds.y as y, base", "base.py kinds/__init__.py kinds/y.py"),
    ],
)
def test_what_the_code_imports(tmp_path, code, expected):
    write(tmp_path / "app/main.py", code)
    found = Sources("app/main.py:App")
    assert sorted(set(found.code) - {"main.py"}) == expected.split()


def test_own_code_on_the_path_counts_and_installed_libraries_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FIRST_PATH", [str(tmp_path / "lib"), *sources.FIRST_PATH])
    write(tmp_path / "app/main.py", "import shared, yaml\ndef plot():\n  import matplotlib")
    found = Sources("app/main.py")
    assert (sorted(found.code), found.on_path) == (["main.py", "shared.py"], [tmp_path / "lib"])
    assert found.libraries == {"yaml": True, "matplotlib": False}
