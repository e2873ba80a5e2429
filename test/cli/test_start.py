"""Ctrl-C while a program is still importing, and the public names that are imported late."""

import os
import subprocess
import sys

import pytest

import colossumo_ros
from support import ROOT, needs_ros, write

# Python runs this as it starts. It presses Ctrl-C as the module that is named begins to load.
PRESS = """
    import signal, sys

    class Press:
        def find_spec(self, name, *_):
            if name == {module!r}:
                sys.meta_path.remove(self)
                try:
                    signal.raise_signal(signal.SIGINT)
                except KeyboardInterrupt:
                    raise {raised} from None

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.meta_path.insert(0, Press())
"""
RUN = ["run", "freeway", "--no-ros"]
MODULE = ["-m", "colossumo_ros", *RUN]
INSTALLED = ["-c", "import sys; from colossumo_ros.cli.main import main; sys.exit(main())", *RUN]


@pytest.mark.parametrize(
    ("arguments", "module", "raised"),
    [
        (MODULE, "argparse", "KeyboardInterrupt"),
        (MODULE, "msgspec", "KeyboardInterrupt"),
        (MODULE, "numpy", "ImportError"),  # as a compiled library does
        (INSTALLED, "msgspec", "KeyboardInterrupt"),
        pytest.param([ROOT / "nodes/bridge"], "rclpy", "KeyboardInterrupt", marks=needs_ros),
        pytest.param([ROOT / "nodes/host"], "rclpy", "KeyboardInterrupt", marks=needs_ros),
    ],
)
def test_ctrl_c_during_the_imports_gives_one_line(tmp_path, arguments, module, raised):
    write(tmp_path / "sitecustomize.py", PRESS.format(module=module, raised=raised))
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = python(*arguments, env=os.environ | {"PYTHONPATH": path})
    assert (done.returncode, done.stderr) == (130, "colossumo: interrupted\n")


def test_ctrl_c_during_the_launchers_imports_gives_one_line(tmp_path):
    """A copy, which could set nothing up if the interrupt were missed."""
    write(tmp_path / "colossumo", (ROOT / "colossumo").read_text())
    write(
        tmp_path / "sitecustomize.py", PRESS.format(module="checkout", raised="KeyboardInterrupt")
    )
    done = python("colossumo", "list", env={"PYTHONPATH": str(tmp_path)})
    assert (done.returncode, done.stderr) == (130, "colossumo: interrupted\n")


def test_a_ctrl_c_that_the_launcher_held_back_ends_the_command():
    code = """if True:
        import os, signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.raise_signal(signal.SIGINT)
        os.execv(sys.executable, [sys.executable, "-P", "-m", "colossumo_ros", "list"])
    """
    done = python("-c", code)
    assert (done.returncode, done.stderr) == (130, "colossumo: interrupted\n")


def test_every_public_name_can_be_imported_and_no_other():
    for name in colossumo_ros.__all__:
        assert getattr(colossumo_ros, name).__name__ == name
        assert name in dir(colossumo_ros)
    assert not hasattr(colossumo_ros, "Aplication")


def python(*arguments, **options):
    command = [sys.executable, "-P", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
