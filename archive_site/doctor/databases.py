"""The database, Redis, and the workers that depend on them."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

import redis
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from acquisition.worker.presence import QUEUES, SCHEDULER
from archive_site import health, services
from archive_site.doctor.findings import Examination, Finding, note, ok, problem
from archive_site.environment import SetupError
from core.server_connections import Server, certificate_fault, quoted
from preservation.backups.databases import own_database
from preservation.backups.restore_lock import unfinished_marker

TIMEOUT_SECONDS = 10
_NO_ARCHIVE = "The first start makes one. If you have an archive, give this command the same settings as it has."


def check_database(examination: Examination) -> Iterator[Finding]:
    if unfinished_marker().exists():
        yield problem("A restore is running, or was broken off. Run the same `gleanery restore` again to finish it.")
        return
    try:
        yield from _sqlite(examination) if connection.vendor == "sqlite" else _postgresql(examination)
    except SetupError as error:
        yield problem(str(error))
    except ValidationError as error:
        yield problem(f"Backups and upgrades cannot copy it. {error.messages[0]}")
    except Error as error:
        cause = quoted(error, connection.settings_dict["PASSWORD"])
        if connection.vendor == "sqlite":
            advice = "Check the data folder's permissions and its disk. If the file is damaged, restore a backup."
        else:
            advice = "Check that PostgreSQL is running, and the host, user, password and name in DATABASE_URL."
        yield problem(f"The database cannot be used ({cause}). {advice}")


def _sqlite(examination: Examination) -> Iterator[Finding]:
    services.require_usable_sqlite()
    if Path(connection.settings_dict["NAME"]).exists():  # connecting would make it
        yield _tables(examination, f"SQLite {sqlite3.sqlite_version}")
    else:
        yield note(f"There is no archive in {settings.DATA_DIR} (GLEANERY_DATA). {_NO_ARCHIVE}")


def _postgresql(examination: Examination) -> Iterator[Finding]:
    connection.settings_dict["OPTIONS"].setdefault("connect_timeout", TIMEOUT_SECONDS)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT extract(epoch FROM clock_timestamp())::float, "
            "has_schema_privilege(current_schema(), 'CREATE') AND current_setting('transaction_read_only') = 'off'"
        )
        now, may_write = cursor.fetchone()
    examination.clock_leads["PostgreSQL"] = time.time() - now
    yield _tables(examination, f"PostgreSQL {connection.get_database_version()[0]}")
    if not may_write:
        yield problem("The user in DATABASE_URL cannot make tables. Make it the owner of a database that is writable.")
    own_database().check_can_copy()


def _tables(examination: Examination, name: str) -> Finding:
    executor = MigrationExecutor(connection)
    if not executor.loader.applied_migrations:
        return note(f"{name} answers, but holds no archive. {_NO_ARCHIVE}")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return note(f"{name} holds an earlier version's archive. The next start upgrades it, so make a backup first.")
    examination.has_tables = True
    return ok(f"{name} answers, and the archive's tables are up to date.")


def check_redis(examination: Examination) -> Iterator[Finding]:
    if not settings.REDIS_URL:
        return
    try:
        client = redis.Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=5)
    except ValueError:  # its words may hold a part of the password
        yield problem("REDIS_URL must look like redis://:password@host:6379/0, or begin with rediss:// for TLS.")
        return
    options = client.connection_pool.connection_kwargs
    server = Server("REDIS_URL", options.get("host", "localhost"), options.get("port", 6379))
    try:
        with client:
            seconds, _microseconds = client.time()  # type: ignore[misc, unused-ignore]
    except redis.AuthenticationError:
        yield problem(f"Redis at {server} wants another user name or password than REDIS_URL gives.")
    except (redis.RedisError, OSError) as error:
        if fault := certificate_fault(server, error):
            yield problem(fault)
        else:
            advice = "Check that it runs, and the host and port in REDIS_URL. With TLS, that begins with rediss://."
            yield problem(f"Redis cannot be used ({quoted(error, options.get('password'))}). {advice}")
    else:
        examination.clock_leads["Redis"] = time.time() - seconds
        if options.get("ssl_cert_reqs") == "none" or options.get("ssl_check_hostname") is False:
            yield note("Redis answers, but its certificate is not checked. Take those ssl_ options out of REDIS_URL.")
        else:
            yield ok(f"Redis at {server} answers.")


def check_workers(examination: Examination) -> Iterator[Finding]:
    if not examination.has_tables:
        return
    found = health.processes()
    stopped = [name for name in (*QUEUES, SCHEDULER) if not found[name]]
    examination.is_running = any(found.values())
    if not stopped:
        yield ok("The workers and the scheduler are running.")
    elif examination.is_running:
        commands = [f"`gleanery {name if name == SCHEDULER else f'worker {name}'}`" for name in stopped]
        yield problem(f"Not running: {' and '.join(commands)}. Read the log to see why, and start what has stopped.")
    else:
        yield note("Gleanery is not running. Start it with `gleanery serve`, or start its services.")
