"""What can go wrong with PostgreSQL. tests/journeys/test_deployment.py backs up and restores a running archive."""

import os
from contextlib import contextmanager

import environ
import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.utils import ConnectionHandler

from acquisition.models import Capture
from core.db.writers import skip_ids
from preservation.backups import bags, databases, postgresql, upgrades
from preservation.backups.postgresql import PostgresqlDatabase
from tests.support import make
from tests.support.needs import program
from tests.support.servers import rows_of
from tests.support.stored import stored_capture

PASSWORD = "it's a s3cret@"


@pytest.fixture
def using(request, monkeypatch, django_db_blocker):
    """`with using() as url:` makes a new database the one that is dumped and loaded."""
    server = request.getfixturevalue("postgresql")

    @contextmanager
    def use(url=""):
        url = url or server.new_private_database(PASSWORD)
        own = ConnectionHandler({"default": environ.Env.db_url_config(url)})["default"]
        monkeypatch.setattr(postgresql, "connection", own)
        with django_db_blocker.unblock():
            yield url
        own.close()

    return use


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(name, script)` writes a program, in the only folder that is searched. $REAL in it is the real one."""
    real = {
        name: os.path.realpath(program("initdb")).replace("initdb", name) for name in ("pg_dump", "pg_restore", "psql")
    }
    (tmp_path / "bin").mkdir()
    monkeypatch.setattr(postgresql, "_installed", lambda name: map(str, (tmp_path / "bin").glob(name)))

    def write(name, script='exec $REAL "$@"'):
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\nREAL={real[name]}\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return write


@pytest.fixture
def dump(using, tmp_path):
    with using() as url:
        rows_of(url, "CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b AS SELECT 2 AS n; TABLE a")
        PostgresqlDatabase().copy_to(tmp_path / "dump")
    return tmp_path / "dump"


def test_the_dump_and_the_queries_see_one_moment_and_no_command_line_has_the_password(using, install, tmp_path):
    noting = f'echo "$@" >> {tmp_path}/commands'
    install("pg_restore", f'{noting}; exec $REAL "$@"')
    install("psql", f'{noting}; exec $REAL "$@"')
    with using() as url:
        rows_of(url, "CREATE TABLE a AS SELECT 1 AS n; TABLE a")
        writing = f"{program('psql')} -q '{url}' -c 'INSERT INTO a VALUES (2)'"
        install("pg_dump", f'{noting}; [ "$1" = --version ] || {writing}; exec $REAL "$@"')
        assert PostgresqlDatabase().copy_to(tmp_path / "dump", ["TABLE a"]) == [[(1,)]]
        assert rows_of(url, "TABLE a") == [(1,), (2,)] and not PostgresqlDatabase().is_empty()
    with using() as url:
        assert PostgresqlDatabase().is_empty()
        PostgresqlDatabase().load(tmp_path / "dump")
        assert rows_of(url, "TABLE a") == [(1,)]
    commands = (tmp_path / "commands").read_text()
    assert commands.count("--dbname") == 2 and "s3cret" not in commands


def test_a_missing_or_old_program_is_named(using, dump, install):
    with using():
        with pytest.raises(ValidationError, match=r"pg_dump is not installed.*postgresql-client-\d\d"):
            PostgresqlDatabase().check_can_copy()
        with pytest.raises(ValidationError, match="pg_restore and psql are not installed"):
            PostgresqlDatabase().check_can_load(dump)
        install("pg_dump", "echo 'pg_dump (PostgreSQL) 10.23'")
        with pytest.raises(ValidationError, match="pg_dump is version 10, which is too old"):
            PostgresqlDatabase().check_can_copy()
        install("pg_restore")
        install("psql")
        dump.write_bytes(b"PGDMP\x01\x63" + dump.read_bytes()[7:])  # a format of the future
        with pytest.raises(ValidationError, match=r"pg_restore \d+ is too old for this backup"):
            PostgresqlDatabase().check_can_load(dump)


def test_a_load_that_fails_leaves_the_database_empty(using, dump, install):
    install("psql")
    install("pg_restore", '[ "$1" = --list ] || { $REAL "$@" | sed "/^COPY public.b/,\\$d"; exit 1; }')
    with using() as url:
        with pytest.raises(OSError, match="a program was stopped"):
            PostgresqlDatabase().load(dump)
        assert PostgresqlDatabase().is_empty()
        install("pg_restore")
        rows_of(url, "CREATE VIEW b AS SELECT 3; TABLE b")
        with pytest.raises(OSError, match='"b" already exists'):
            PostgresqlDatabase().load(dump)
        assert PostgresqlDatabase().is_empty()


def test_a_newer_pg_restore_fills_an_older_server(using, dump, install):
    install("psql")
    install("pg_restore", """$REAL "$@" | sed '/^SET lock_timeout/a SET transaction_timeout = 0;' """)
    with using() as url:
        PostgresqlDatabase().load(dump)
        assert rows_of(url, "TABLE b") == [(2,)]


def test_a_database_that_does_not_exist_is_named(using, request):
    with (
        using(request.getfixturevalue("postgresql").url("absent")),
        pytest.raises(ValidationError, match="DATABASE_URL"),
    ):
        PostgresqlDatabase().is_empty()


@pytest.mark.both_databases
def test_restore_refuses_a_backup_of_the_other_kind_and_a_database_in_use(db, tmp_path):
    own, other = bags.DATABASES if connection.vendor == "sqlite" else reversed(bags.DATABASES)
    bags.seal(tmp_path, {other: "0"}, 1)
    with pytest.raises(CommandError, match=r"This is a backup of .* DATABASE_URL"):
        call_command("restore", tmp_path)
    if connection.vendor == "postgresql":  # test_backups.py has SQLite's file
        bags.seal(tmp_path, {own: "0"}, 1)
        with pytest.raises(CommandError, match="has tables already"):
            call_command("restore", tmp_path)


@pytest.mark.both_databases
def test_ids_that_are_skipped_are_not_given_out(collection):
    skip_ids(Capture, 1_000_000)
    skip_ids(Capture, 5)
    site = make.approved_site(collection)
    assert stored_capture(site, {site.url: "Hello"}).pk == 1_000_001


def test_an_upgrade_waits_for_pg_dump_unless_it_is_told_to_make_no_copy(using, install, settings, monkeypatch):
    with using() as url:
        rows_of(url, "CREATE TABLE a AS SELECT 1; TABLE a")
        monkeypatch.setattr(MigrationRecorder, "applied_migrations", lambda self: [("sessions", "0001_initial")])
        for module in (databases, upgrades):
            monkeypatch.setattr(module, "connection", postgresql.connection)
        settings.BACKUP_DAYS = 0  # which only silences Today
        with pytest.raises(CommandError, match=r"changed. pg_dump is not installed.*COPY_BEFORE_UPGRADE=false"):
            upgrades.back_up_before_migrating(plan=["a migration"])
        settings.COPY_BEFORE_UPGRADE = False
        upgrades.back_up_before_migrating(plan=["a migration"])
    assert not upgrades.upgrade_backups()
