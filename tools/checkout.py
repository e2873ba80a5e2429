"""Carries out `./colossumo test` and `exec`, and hands any other word to the colossumo command."""

import os
import shutil
import signal
import subprocess
import sys

from system_packages import SetupError
from workspace import ROOT, VENV, prepare, say

CHECKS = (
    ("ruff", "check"),
    ("ruff", "format", "--check"),
    ("mypy",),
    ("lint-imports",),
    ("colcon", "test", "--packages-select", "colossumo_ros", "--event-handlers", "console_direct+"),
    ("colcon", "test-result", "--verbose"),
)


def main(arguments: list[str]) -> int:
    word, rest = (arguments[0], arguments[1:]) if arguments else ("", [])
    if word == "exec" and not rest:
        say("usage: ./colossumo exec COMMAND [ARGUMENT ...]")
        return 2
    try:
        environment = prepare(arguments)
        if word == "test":
            return _test(environment, rest)
        python = str(VENV / "bin/python")
        command = rest if word == "exec" else [python, "-P", "-m", "colossumo_ros", *arguments]
        if word != "exec":  # Ctrl-C waits until the new process is ready for it
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        os.execvpe(command[0], command, environment)
    except (SetupError, OSError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("interrupted; the same command goes on from here")
        return 130


def _test(environment: dict[str, str], pytest_arguments: list[str]) -> int:
    for stale in ROOT.glob("build/*/pytest.xml"):
        stale.unlink()
    shutil.rmtree(ROOT / "log", ignore_errors=True)
    for check in CHECKS:
        command = list(check)
        if check[:2] == ("colcon", "test"):
            # The leading space keeps colcon from reading pytest's flags as its own.
            flags = ["--numprocesses=auto", "--dist=loadgroup", *pytest_arguments]
            command += ["--return-code-on-test-failure", "--pytest-args"]
            command += [f" {flag}" if flag.startswith("-") else flag for flag in flags]
        say(" ".join(check[:2]))
        sys.stdout.flush()
        if subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode:
            return 1
    return 0
