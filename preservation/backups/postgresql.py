"""Copying a PostgreSQL database with pg_dump, and loading a copy with pg_restore and psql."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

import psycopg2
from django.core.exceptions import ValidationError
from django.db import OperationalError, connection
from django.utils.translation import gettext as _
from psycopg2.extensions import make_dsn

from preservation.backups import bags

FOLDERS = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")  # where Debian and Red Hat keep each version's programs
# The new database may have another owner, who may do nothing outside it.
_PORTABLE = ("--no-owner", "--no-privileges", "--no-tablespaces", "--no-comments")
_NOT_FOR_COMMAND_LINE = ("password", "sslpassword", "cursor_factory")
_PREAMBLE_LINES = 30
_NEW_SETTING = b"SET transaction_timeout = 0;\n"  # pg_restore 17 and later write it, and older servers refuse it


class PostgresqlDatabase:
    file_name = bags.POSTGRESQL

    def check_can_copy(self) -> None:
        _pg_dump()

    def copy_to(self, path: Path, queries: Sequence[str] = ()) -> list[list[Any]]:
        """Dump the database. pg_dump borrows our transaction's snapshot, so the queries see the same moment."""
        command = [_pg_dump(), "--format=custom", "--compress=1", f"--file={path}", *_connection_arguments()]
        answers = []
        try:
            with closing(psycopg2.connect(**connection.get_connection_params())) as own, own.cursor() as cursor:
                own.set_session(isolation_level="REPEATABLE READ", readonly=True)
                cursor.execute("SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0")
                for query in queries:
                    cursor.execute(query)
                    answers.append(cursor.fetchall())
                cursor.execute("SELECT pg_export_snapshot()")
                command.append(f"--snapshot={cursor.fetchone()[0]}")
                done = subprocess.run(command, env=_environment(), stdin=DEVNULL, capture_output=True)
        except psycopg2.Error as error:
            raise OSError(None, _one_line(str(error))) from error
        if done.returncode:
            raise OSError(None, _complaint(done.stderr))
        return answers

    def is_empty(self) -> bool:
        try:
            return not connection.introspection.table_names()
        except OperationalError as error:
            text = _("The database cannot be opened (%s). DATABASE_URL must name an empty database that exists.")
            raise ValidationError(text % _one_line(str(error))) from None

    def why_not_empty(self) -> str:
        text = _("The database “%s” has tables already. Create an empty database, and name it in DATABASE_URL.")
        return text % connection.settings_dict["NAME"]

    def check_can_load(self, path: Path) -> None:
        _pg_restore(path)

    def load(self, path: Path) -> None:
        """Run the dump's script in one transaction. If either program fails or is killed, nothing is committed."""
        pg_restore = _pg_restore(path)
        read = [pg_restore, "--single-transaction", *_PORTABLE, "--file=-", str(path)]
        run = [_psql_beside(pg_restore), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", *_connection_arguments()]
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(read, stdin=DEVNULL, stdout=PIPE, stderr=errors) as reader,
            subprocess.Popen(run, env=_environment(), stdin=PIPE, stdout=DEVNULL, stderr=errors) as runner,
        ):
            assert reader.stdout and runner.stdin
            _pass_on(reader.stdout, runner.stdin)
            if any([runner.wait(), reader.wait()]):
                errors.seek(0)
                raise OSError(None, _complaint(errors.read()))
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # a dump lacks the planner's statistics


def _pass_on(script: IO[bytes], psql: IO[bytes]) -> None:
    with suppress(BrokenPipeError), script, psql:  # psql stops at an error, and says why
        psql.writelines(line for line in islice(script, _PREAMBLE_LINES) if line != _NEW_SETTING)
        shutil.copyfileobj(script, psql)


def _pg_dump() -> str:
    """Return a pg_dump that is no older than the server, which it would refuse. Raises ValidationError."""
    needed = _server_version()
    versions = []
    for program in _installed("pg_dump"):
        versions.append(_version_of(program))
        if versions[-1] >= needed:
            return program
    if any(versions):
        text = _("pg_dump is version %(found)d, which is too old for the server's PostgreSQL %(needed)d.")
        problem = text % {"found": max(versions), "needed": needed}
    else:
        problem = _("pg_dump is not installed.")
    raise ValidationError(f"{problem} {_how_to_install()}")


def _pg_restore(dump: Path) -> str:
    """Return a pg_restore that can read the dump. Raises ValidationError."""
    problem = f"{_('pg_restore and psql are not installed.')} {_how_to_install()}"
    for program in _installed("pg_restore"):
        if not os.path.exists(_psql_beside(program)):
            continue
        listed = subprocess.run([program, "--list", dump], stdout=DEVNULL, stderr=PIPE)
        if not listed.returncode:
            return program
        text = _(
            "pg_restore %(found)d is too old for this backup (%(cause)s). Install a later version of PostgreSQL's "
            "client programs."
        )
        problem = text % {"found": _version_of(program), "cause": _complaint(listed.stderr)}
    raise ValidationError(problem)


def _psql_beside(program: str) -> str:
    return str(Path(program).with_name("psql"))


def _how_to_install() -> str:
    text = _("Install PostgreSQL's client programs, version %(n)d or later (on Debian: postgresql-client-%(n)d).")
    return text % {"n": _server_version()}


def _installed(name: str) -> Iterator[str]:
    for folder in [None, *(each for pattern in FOLDERS for each in sorted(glob.glob(pattern)))]:
        if program := shutil.which(name, path=folder):
            yield program


def _version_of(program: str) -> int:
    """Return a program's major version, or 0 if it does not run."""
    said = subprocess.run([program, "--version"], capture_output=True).stdout
    found = re.search(rb"\(PostgreSQL\) (\d+)", said)
    return int(found[1]) if found else 0


def _server_version() -> int:
    return connection.get_database_version()[0]


def _connection_arguments() -> list[str]:
    """Return how to reach the database, without its secrets: every user of the machine can read a command line."""
    given = connection.get_connection_params()
    shown = {name: value for name, value in given.items() if name not in _NOT_FOR_COMMAND_LINE}
    return ["--no-password", f"--dbname={make_dsn(**shown)}"]


def _environment() -> dict[str, str]:
    password = connection.get_connection_params().get("password")
    return os.environ | ({"PGPASSWORD": str(password)} if password else {})


def _complaint(output: bytes) -> str:
    """Return the first line of a program's errors. Later ones can quote rows."""
    return _one_line(output.decode(errors="replace").strip().partition("\n")[0]) or _("a program was stopped")


def _one_line(text: str) -> str:
    return " ".join(text.split())
