import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from acquisition.worker import file_politeness
from acquisition.worker.file_politeness import FileGate, tidy
from tests.support.needs import eventually

NEVER = threading.Event()
HOLDER = """
import pathlib, sys, threading
from acquisition.worker.file_politeness import FileGate
print(FileGate(pathlib.Path(sys.argv[1])).enter("a", priority=0, cancel=threading.Event()), flush=True)
input()
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "gates"


def is_open(gate, host="a", **options):
    return gate.enter(host, **{"priority": 0, "cancel": NEVER, "seconds": 0, **options})


def test_turns_never_overlap_and_each_keeps_its_pause(folder):
    def visit(gate):
        assert gate.enter("a", priority=0, cancel=NEVER)
        began = time.monotonic()
        time.sleep(0.005)
        ended = time.monotonic()
        gate.leave("a", 0.02)
        return began, ended

    with ThreadPoolExecutor(12) as threads:
        visits = sorted(threads.map(visit, [FileGate(folder) for _process in range(3)] * 4))
    assert all(later[0] - earlier[1] >= 0.02 for earlier, later in pairwise(visits))


def test_the_pause_between_pages_lets_requisites_through_and_outlasts_them(folder):
    one, other = FileGate(folder), FileGate(folder)
    assert is_open(one) and not is_open(other, follows_page=True) and is_open(other, "b")
    one.leave("a", 0, 600)
    assert not is_open(FileGate(folder)) and is_open(other, follows_page=True, seconds=30)
    other.leave("a", 0)
    assert not is_open(FileGate(folder))


def test_a_busy_process_gives_way_to_one_that_waits(folder, monkeypatch):
    monkeypatch.setattr(file_politeness, "PROMISE_SECONDS", 600)
    busy = FileGate(folder)
    assert is_open(busy)
    (file,) = folder.iterdir()
    size = file.stat().st_size
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(is_open, FileGate(folder), seconds=60)
        eventually(lambda: file.stat().st_size > size)
        busy.leave("a", 0)
        assert not is_open(busy) and waiting.result()


def test_a_host_rests_after_a_process_is_killed_in_its_turn(folder, monkeypatch):
    monkeypatch.setattr(file_politeness, "PAUSE_AFTER_DEATH", 0.3)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, folder], **pipes) as holder:
        assert holder.stdout.readline() == b"True\n" and not is_open(FileGate(folder))
        killed = time.monotonic()
        holder.kill()
    assert is_open(FileGate(folder), seconds=30) and time.monotonic() - killed >= 0.3


def test_only_hosts_that_are_long_done_with_are_forgotten(folder, monkeypatch):
    gate = FileGate(folder)
    assert all(is_open(gate, host) for host in ("held", "resting", "done"))
    gate.leave("resting", 600)
    gate.leave("done", 0)
    monkeypatch.setattr(file_politeness, "STALE_SECONDS", 0)
    tidy(folder)
    assert len(list(folder.iterdir())) == 2
    assert [is_open(FileGate(folder), host) for host in ("held", "resting", "done")] == [False, False, True]


def test_a_file_that_cannot_be_made_leaves_the_host_free(folder):
    gate = FileGate(folder)
    folder.touch()
    with pytest.raises(NotADirectoryError):
        is_open(gate)
    folder.unlink()
    assert is_open(gate)
