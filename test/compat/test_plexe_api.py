import shlex
import sys
from pathlib import Path

import pytest

from colossumo_ros.core.errors import InputError
from colossumo_ros.scripting.plexe_api import URL, installed_plexe
from support import ROOT, write

API = """
    import os, traci
    ACC = 1
    assert os.environ["SUMO_HOME"]

    class Plexe:
        def __init__(self):
            self.version = traci.getVersion()

        def brake(self, car):
            traci.vehicle.setParameter(car, "carFollowModel.ccfa", "1:-3")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a package named plexe first on the path."""

    def install(source, *folders):
        for folder in ("", *folders):
            (tmp_path / "site/plexe" / folder).mkdir(parents=True)
        write(tmp_path / "site/plexe/__init__.py", source)
        monkeypatch.syspath_prepend(tmp_path / "site")

    sys.modules.pop("plexe", None)
    yield install
    sys.modules.pop("plexe", None)


def test_a_script_drives_our_sumo_through_the_api(install, simulate, staged):
    install(API, "plexe_imp")
    assert installed_plexe() == "right"
    results = simulate(staged(at={"50": "from plexe import ACC; self.plexe.brake('p.0')"}))
    assert results.column("p.0", "acceleration")[-1] == pytest.approx(-3, abs=0.3)


@pytest.mark.skipif(installed_plexe() != "none", reason="a package named plexe is installed")
@pytest.mark.parametrize("use", ["import plexe.plexe_imp", "self.plexe.brake('p.0')"])
def test_the_first_use_says_how_to_install_it(simulate, staged, use):
    with pytest.raises(InputError, match="not installed") as refusal:
        simulate(staged(at={"3": use}))
    assert f"{shlex.quote(sys.executable)} -m pip install {URL}" in str(refusal.value)


def test_the_package_of_the_same_name_is_never_imported(install, simulate, staged):
    install("open('imported', 'w')")
    assert installed_plexe() == "wrong"
    write(Path("eager.py"), "from plexe import ACC")
    with pytest.raises(InputError, match="pip uninstall --yes plexe"):
        simulate(staged("eager.py:Any"))
    assert not Path("imported").exists()


def test_the_extra_is_what_the_advice_installs():
    assert f'"{URL}"' in (ROOT / "setup.py").read_text()
