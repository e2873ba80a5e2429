"""Runs a command among disks of its own: small ones, and read-only ones."""

import shlex
import subprocess

import pytest


def small_disk(folder, size="100k"):
    folder.mkdir(exist_ok=True)
    return f"mount -t tmpfs -o size={size} none {shlex.quote(str(folder))}"


def read_only(*folders):
    names = [shlex.quote(str(folder)) for folder in folders]
    return " && ".join(f"mount --bind {n} {n} && mount -o remount,bind,ro {n}" for n in names)


def within(mounts, *command, afterwards=":", **options):
    """The disks go with the command, so `afterwards` is a shell's chance to copy from them."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, mounts], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make mount namespaces")
    script = f'{mounts} && "$@"; status=$?; {afterwards}; exit $status'
    words = [*private, script, "sh", *map(str, command)]
    return subprocess.run(words, capture_output=True, text=True, timeout=200, **options)
