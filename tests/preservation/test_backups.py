"""What can go wrong. tests/journeys/test_backup.py backs up and restores a running archive."""

import errno
import shutil
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from preservation.backups import bags, restore, sqlite, upgrades
from preservation.models import Backup
from preservation.stores.rounds import look_after_stores
from tests.preservation.steps import flip, read
from tests.support import make
from tests.support.stored import stored_capture

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def database(db, settings, tmp_path, monkeypatch):
    """Call it to put the tests' database, which is in memory, where an installation has it."""
    settings.DATA_DIR = tmp_path / "data"
    settings.CAPTURES_DIR = settings.DATA_DIR / "captures"
    settings.CAPTURES_DIR.mkdir(parents=True)
    path = settings.DATA_DIR / "gleanery.sqlite3"
    monkeypatch.setattr(sqlite, "database_path", lambda: path)

    def write():
        path.write_bytes(connection.connection.serialize())
        return path

    return write


def test_a_backup_takes_a_good_copy_from_wherever_there_is_one(database, collection, use_stores, tmp_path):
    _disk, main, replica = use_stores(tmp_path / "replica", main=tmp_path / "main")
    file = stored_capture(site := make.approved_site(collection), {site.url: "Hello"}).files.get()
    look_after_stores()
    flip(main, file.name)
    database()
    call_command("backup", out=tmp_path / "whole")
    assert (tmp_path / "whole/data/captures" / file.name).read_bytes() == read(replica, file.name)
    call_command("backup", out=tmp_path / "small", skip_store=True)
    assert list(bags.read_manifest(tmp_path / "small")) == ["gleanery.sqlite3"]
    replica.delete(file.name)
    with pytest.raises(CommandError, match="1 could not be had whole"):
        call_command("backup", out=tmp_path / "lacking")


def test_a_backup_that_cannot_be_made_leaves_nothing(database, settings, tmp_path, monkeypatch):
    database()
    with pytest.raises(CommandError, match="inside the data folder"):
        call_command("backup", out=settings.DATA_DIR / "backup")
    with pytest.raises(CommandError, match="is there already"):
        call_command("backup", out=tmp_path)

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(bags, "seal", full)
    with pytest.raises(CommandError, match="No space left"):
        call_command("backup", out=tmp_path / "backup")
    assert list(tmp_path.iterdir()) == [settings.DATA_DIR] and not Backup.objects.exists()


def test_a_librarys_translations_come_back_with_the_archive(database, settings, tmp_path):
    path, backup = database(), tmp_path / "backup"
    added = settings.DATA_DIR / settings.LANGUAGES_DIR.name / "de.po"
    added.parent.mkdir()
    added.write_text("Übersetzt")
    call_command("backup", out=backup)
    path.unlink()
    shutil.rmtree(added.parent)
    restore.restore_files(backup, bags.read_manifest(backup), lambda done: None)
    assert added.read_text() == "Übersetzt"


def test_restore_overwrites_no_archive_and_takes_nothing_damaged(database, settings, tmp_path):
    path, backup = database(), tmp_path / "backup"
    (settings.CAPTURES_DIR / "a").write_text("whole")
    call_command("backup", out=backup)
    with pytest.raises(CommandError, match="is not a folder that"):
        call_command("restore", tmp_path)
    with pytest.raises(CommandError, match="holds an archive already"):
        call_command("restore", backup)
    path.unlink()
    (backup / "data/captures/a").write_text("whale")
    assert restore.restore_files(backup, bags.read_manifest(backup), lambda done: None) == ["captures/a"]
    assert (settings.CAPTURES_DIR / "a").read_text() == "whole"
    path.unlink()
    (backup / "data/gleanery.sqlite3").write_text("rot")
    with pytest.raises(CommandError, match="database is damaged"):
        call_command("restore", backup)
    assert not path.exists()


def test_an_upgrade_does_not_go_on_without_its_backup(database, settings, monkeypatch):
    # The tests' tables are made without migrations, and an empty database needs no backup.
    monkeypatch.setattr(MigrationRecorder, "applied_migrations", lambda self: [("sessions", "0001_initial")])
    database()
    (blocked := settings.DATA_DIR / upgrades.FOLDER).touch()
    with pytest.raises(CommandError, match="so it was not upgraded"):
        upgrades.back_up_before_migrating(plan=["a migration"])
    blocked.unlink()
    upgrades.back_up_before_migrating(plan=["a migration"])
    with closing(sqlite3.connect(*upgrades.upgrade_backups())) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchone() == ("ok",)
