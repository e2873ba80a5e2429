"""A file or a folder gets its name only once it is whole."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from colossumo_ros.system.whole_files import append_whole, drafting, write_whole


def test_a_file_is_replaced_and_keeps_its_line_ends(tmp_path):
    file = tmp_path / ("é" * 120)
    write_whole(file, b"old")
    write_whole(file, "né\r\n")
    assert file.read_bytes() == b"n\xc3\xa9\r\n"
    assert list(tmp_path.iterdir()) == [file]


@contextlib.contextmanager
def refused_beyond_ten_bytes(file):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as caught:
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.filename == str(file)


def test_a_write_that_fails_keeps_the_old_file_and_names_it(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("old")
    with refused_beyond_ten_bytes(file):
        write_whole(file, "new" * 10)
    assert file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [file]


def test_a_file_grows_only_by_whole_parts(tmp_path):
    file = tmp_path / "table.csv"
    with file.open("wb", buffering=0) as stream:
        append_whole(stream, b"first\n")
        with refused_beyond_ten_bytes(file):
            append_whole(stream, b"second\n")
        append_whole(stream, b"third\n")
    assert file.read_text() == "first\nthird\n"


def test_a_folder_appears_only_if_its_block_succeeds(tmp_path):
    target = tmp_path / "-a $(name) *"

    def build(error=None):
        with drafting(target) as draft:
            draft.mkdir()
            (draft / "file").write_text("whole")
            assert not target.exists()
            if error:
                raise error

    with pytest.raises(KeyboardInterrupt):
        build(KeyboardInterrupt)
    assert not list(tmp_path.iterdir())
    build()
    assert sorted(tmp_path.rglob("*")) == [target, target / "file"]


def test_a_kill_leaves_no_draft(tmp_path):
    script = (
        "import pathlib, time\nfrom colossumo_ros.system.whole_files import drafting\n"
        f"with drafting(pathlib.Path({str(tmp_path)!r}, 'film')) as draft:\n"
        "    draft.write_text('half'); print(flush=True); time.sleep(60)"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as writer:
        assert writer.stdout.readline()
        assert list(tmp_path.iterdir())
        os.killpg(writer.pid, signal.SIGKILL)
    deadline = time.monotonic() + 20
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not list(tmp_path.iterdir())
