"""Which files count as an application's."""

import pytest

from colossumo_ros.code import sources
from colossumo_ros.code.sources import Sources
from support import write

FILES = [
    *("app/a.csv", "app/b.csv", "app/weights", "app/data/t.json", "app/data/deep/u.json"),
    *("app/helper.py", "app/base.py", "app/kinds/__init__.py", "app/kinds/x.py", "app/kinds/y.py"),
    *("lib/shared.py", "maps/m.bin", "here.txt"),
]
HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"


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
        (
            "import_module(f'kinds.{k}')",
            "base.py helper.py kinds/__init__.py kinds/x.py kinds/y.py",
        ),
        (
            "import sys\nsys.path.append(str(HERE.parent / 'lib'))\nimport shared",
            "../lib/shared.py",
        ),
        ("load_application(f'{HERE}/base.py:Base')", "base.py"),
        ("(HERE / 'a.csv').read_text()", "a.csv"),
        ("open(HERE / 'weights', 'rb')", "weights"),
        ("mode = 'weights'", ""),
        ("open('here.txt')", "here.txt"),
        ("D = HERE / 'data'\nload(D / 't.json')", "data/t.json"),
        ("os.path.join(os.path.dirname(__file__), 'data', 'deep', 'u.json')", "data/deep/u.json"),
        ("load(HERE.parent / 'maps' / 'm.bin')", "../maps/m.bin"),
        ("load(os.path.join(HERE, '..', 'maps', 'm.bin'))", "../maps/m.bin"),
        ("load(f'{HERE}/data/{name}.json')", "data/t.json"),
        ("load(Path(__file__).with_suffix('.csv'))", "a.csv b.csv"),
        ("Path(__file__).with_suffix('.csv').write_text('')", ""),
        ("load(name + '.csv')", "a.csv b.csv"),
        ("load('{}.csv'.format(name))", "a.csv b.csv"),
        ("(HERE / 'data').rglob('*.json')", "data/deep/u.json data/t.json"),
        ("(HERE / 'data').glob('*')", "data/t.json"),
        ("(HERE / 'data').iterdir()", "data/t.json"),
        ("ratio = f'{a}/{b}'; unit = 'm/s'; sep = '/'; print(f'{a}.{b}', '*', '**/*')", ""),
        ("open(HERE / 'a.csv', mode='a'); load('b.csv')", "b.csv"),
        ("LOG = HERE / 'a.csv'\ndef f(): LOG.write_text('b.csv')\nload('b.csv')", "b.csv"),
        ("def f(s): s.log = f'{s.id}.csv'\ndef g(s): table.to_csv(s.log)", ""),
        ("def f():\n p = 'a.csv'; open(p, 'w')\ndef g():\n p = 'b.csv'; open(p)", "b.csv"),
        ("T = load('a.csv')\nnumpy.savetxt('b.csv', T)", "a.csv"),
        ("T = load('a.csv')\nopen(f'{name}.csv', 'w')", "a.csv"),
        ("open(f'{HERE}/a.csv'); open('/etc/hostname')", "a.csv"),
    ],
)
def test_what_the_code_imports_or_names(tmp_path, code, expected):
    write(tmp_path / "app/main.py", HERE + code)
    found = Sources("app/main.py:App")
    assert sorted({*found.code, *found.data} - {"main.py"}) == expected.split()


def test_own_code_on_the_path_counts_and_installed_libraries_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FIRST_PATH", [str(tmp_path / "lib"), *sources.FIRST_PATH])
    write(tmp_path / "app/main.py", "import shared, yaml\ndef plot():\n  import matplotlib")
    found = Sources("app/main.py")
    assert (sorted(found.code), found.on_path) == (["main.py", "shared.py"], [tmp_path / "lib"])
    assert found.libraries == {"yaml": True, "matplotlib": False}
