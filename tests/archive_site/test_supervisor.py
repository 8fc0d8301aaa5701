"""What `serve` does about children that keep dying, and about a full disk."""

import shutil
from types import SimpleNamespace

import pytest
from django.core.management import CommandError

from acquisition.worker import disk_space
from archive_site.runtime import supervisor
from core import disk_reserve
from tests.support.needs import eventually


@pytest.fixture
def children(monkeypatch):
    """A supervisor, whose children die at once."""
    monkeypatch.setattr(supervisor.sys, "executable", shutil.which("false"))
    with supervisor.Supervisor() as children:
        yield children


def revive_until(children, capsys, text):
    said = []

    def has_said():
        children.revive()
        said.append(capsys.readouterr().err)
        return text in said[-1]

    eventually(has_said)
    return "".join(said)


def test_a_worker_that_keeps_dying_is_tried_again_after_a_pause(children, capsys, monkeypatch):
    children.start("worker", "work", is_vital=False)
    assert revive_until(children, capsys, "keeps stopping").count("is starting again") == 2
    monkeypatch.setattr(supervisor, "RETRY_SECONDS", 0)
    revive_until(children, capsys, "keeps stopping")


def test_a_vital_child_that_keeps_dying_ends_the_command(children):
    children.start("web")
    with pytest.raises(CommandError, match="`gleanery web` keeps stopping"):
        eventually(children.revive)


def test_a_worker_waits_for_room_on_the_disk(children, capsys, monkeypatch):
    monkeypatch.setattr(disk_space, "FULL_BYTES", 10**20)
    children.start("scheduler", is_vital=False)
    children.revive()
    assert capsys.readouterr().err.count("will start when there is room") == 1
    monkeypatch.undo()
    monkeypatch.setattr(supervisor.sys, "executable", shutil.which("false"))
    revive_until(children, capsys, "stopped unexpectedly")


def test_the_reserve_is_given_up_a_part_at_a_time_and_only_for_sqlite(tmp_path, monkeypatch):
    def held_with(free):
        monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=free))
        disk_reserve.keep_reserve(tmp_path)
        return (tmp_path / "reserve").stat().st_size // 1024

    assert [held_with(10**9), held_with(0), held_with(200_000), held_with(0)] == [1024, 896, 896, 768]
    (tmp_path / "gleanery.sqlite3-shm").write_bytes(b"in use")
    assert [held_with(0), held_with(10**9)] == [768, 1024]


def test_the_limit_on_open_files_is_raised_where_the_hard_limit_is_not_granted(monkeypatch):
    granted = []

    def set_limit(_kind, limits):
        if limits[0] > 24_576:
            raise ValueError("current limit exceeds maximum limit")
        granted.append(limits)

    monkeypatch.setattr(supervisor.resource, "getrlimit", lambda _kind: (256, 524_288))
    monkeypatch.setattr(supervisor.resource, "setrlimit", set_limit)
    supervisor.raise_open_file_limit()
    assert granted == [(10_240, 524_288)]
