"""Stands in for Colosseum's containers: namespaces with a wired network and a radio network.

A node sees this machine's /usr and /etc, a Python 3.10 and its own copy of the kit. As on a stock
image, it has no mosquitto and none of the graphics libraries that SUMO loads.
"""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from colossumo_ros.colosseum.rehearsal.mosquitto import find_mosquitto
from support import Results, wait_until

KIT = "/root/my kit"
_PATH = "/opt/python/bin:/usr/bin:/usr/sbin:/bin:/sbin"
_ISOLATED = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec"]
_BOOT = """
    root=$1 python=$2; shift 2
    for name in usr etc bin sbin lib lib64; do
        if [ -L /$name ]; then cp -P /$name "$root"
        elif [ -d /$name ]; then mkdir "$root/$name"; mount -o bind,ro /$name "$root/$name"; fi
    done
    mount --rbind /dev "$root/dev"
    mount -t proc none "$root/proc"
    mount -o bind,ro "$python" "$root/opt/python"
    for file; do mount --bind /dev/null "$root$file"; done
    ip link set lo up; echo; exec sleep 600
"""


def _lacking():
    names = ("libGL.so.1", "libX11.so.6", "libXext.so.6", "libXrender.so.1", "libatomic.so.1")
    files = [file for name in names for file in Path("/usr/lib").glob(f"*/{name}")]
    return [
        str(file.resolve()) for file in [*files, Path(find_mosquitto())] if "/usr/" in str(file)
    ]


class Container:
    def __init__(self, root, holder):
        self.root = root
        self.first_process = Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text()
        self._enter = ["nsenter", "-t", self.first_process.strip(), "-n", "-m", "-p"]

    def call(self, *command):
        """As Colosseum's controller does, it waits for the output's end."""
        words = [*self._enter, "chroot", self.root, "env", "-i", f"PATH={_PATH}", *command]
        return subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=120)

    def must(self, *command):
        done = self.call(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def script(self, name):
        return json.loads(self.must(f"/root/radio_api/{name}.sh"))

    def await_status(self, *wanted):
        def reached():
            status = self.script("status")
            assert status["STATUS"] in (*wanted, "BOOTING", "READY", "ACTIVE", "STOPPING"), status
            return status["STATUS"] in wanted and status

        return wait_until(reached, 150, lambda: subprocess.run(["sleep", "0.5"]))

    @property
    def logs(self):
        """Those of its latest job."""
        return max((self.root / "logs").iterdir())

    @property
    def results(self):
        return Results(self.logs / "results")

    def packets_sent(self, interface):
        return json.loads(self.must("ip", "-s", "-j", "link", "show", interface))[0]["stats64"][
            "tx"
        ]["packets"]


@contextlib.contextmanager
def reservation(folder, kit, python, count):
    """The containers. Each has the interfaces col0, with an address, and tr0, with none."""
    wiring = "for b in wired radio; do ip link add $b type bridge; ip link set $b up; done"
    if not shutil.which("ip") or subprocess.run([*_ISOLATED, wiring]).returncode:
        assert "COLOSSUMO_PYTHON310" not in os.environ, "cannot make network namespaces"
        pytest.skip("needs ip, and the right to make network namespaces")
    prefix = subprocess.check_output(
        [python, "-c", "import sys; print(sys.base_prefix)"], text=True
    )
    with contextlib.ExitStack() as stack:

        def hold(*words):
            holder = stack.enter_context(
                subprocess.Popen([*_ISOLATED, *words], stdout=subprocess.PIPE)
            )
            stack.callback(holder.kill)
            assert holder.stdout.readline()
            return holder

        switch = ["nsenter", "-t", str(hold(f"{wiring}; echo; exec sleep 600").pid), "-n"]
        nodes = []
        for number in range(count):
            root = folder / f"node{number}"
            for name in ("dev", "proc", "opt/python", "run", "logs", "tmp", "root"):
                (root / name).mkdir(parents=True)
            shutil.copytree(kit, f"{root}{KIT}", symlinks=True, copy_function=os.link)
            holder = hold(_BOOT, "boot", root, prefix.strip(), *_lacking())
            for inside, bridge in (("col0", "wired"), ("tr0", "radio")):
                end = f"{bridge}{number}"
                cable = f"ip link add {end} type veth peer name {inside} netns {holder.pid}"
                plug = f"ip link set {end} master {bridge} up"
                subprocess.run([*switch, "sh", "-ec", f"{cable}; {plug}"], check=True)
            nodes.append(Container(root, holder))
            address = f"172.30.77.{150 - number}/24"
            nodes[-1].must("sh", "-ec", f"ip address add {address} dev col0; ip link set col0 up")
        yield nodes
