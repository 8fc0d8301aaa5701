"""An installation whose processes are started again when they end, as a service manager would do it."""

import os
import resource
import select
import signal
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import psycopg2

from archive_site.runtime.supervisor import SUPERVISED
from benchmarks import costs
from tests.support import servers
from tests.support.archive import Archive
from tests.support.needs import ROOT, eventually

CRAWLER, INDEXER, SCHEDULER, REDIS, POSTGRESQL = "crawl worker", "indexer", "scheduler", "Redis", "PostgreSQL"
WORKERS = {CRAWLER: ["worker", "crawl"], INDEXER: ["worker", "work"], SCHEDULER: ["scheduler"]}
COUNTS = {"shared": {CRAWLER: 3, INDEXER: 2, SCHEDULER: 2}, "embedded": {CRAWLER: 2, INDEXER: 2, SCHEDULER: 1}}
DATABASE_ERRORS = (psycopg2.Error, sqlite3.Error)
USER = "gleanery"


class Handle:
    """A process that we started, or one of its children. A signal cannot reach another that gets its id later."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._descriptor = os.pidfd_open(pid)

    def is_alive(self) -> bool:
        watcher = select.poll()
        watcher.register(self._descriptor)
        return not watcher.poll(0)

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._descriptor, number)

    def limit(self, kind: int, soft: int | None) -> None:
        """Lower one of its limits, or with None raise it as far as it goes."""
        with suppress(ProcessLookupError):
            if self.is_alive():
                hard = resource.prlimit(self.pid, kind)[1]
                resource.prlimit(self.pid, kind, (hard if soft is None else soft, hard))

    def close(self) -> None:
        os.close(self._descriptor)


class Member:
    """One place in the installation, and the process that fills it for now."""

    def __init__(self, role: str, name: str, command: list[str], log: Path, **options: Any) -> None:
        self.role, self.name, self.log = role, name, log
        self.is_struck = False  # a blow is at work on it
        self.is_out = False  # and keeps it from answering
        self.unplanned_deaths = 0
        self.lock = threading.Lock()
        self._command, self._options = command, options
        self._known: list[Handle] = []
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True, **self._options
            )
        self.main = self._handle(self.process.pid)

    def restart(self) -> None:
        self.process.communicate()
        self.start()

    def children(self) -> list[Handle]:
        found = []
        for pid in costs.descendants(self.process.pid) if self.main.is_alive() else ():
            with suppress(ProcessLookupError):
                found.append(self._handle(pid))
        return found

    def survivors(self) -> list[Handle]:
        """Return those of its processes that have been seen, past or present, and still run."""
        return [handle for handle in self._known if handle.is_alive()]

    def end(self) -> None:
        self.children()
        for handle in self.survivors():
            handle.send(signal.SIGCONT)
        if self.role == POSTGRESQL:  # or its shared memory would stay
            self.main.send(signal.SIGQUIT)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        for handle in self._known:
            handle.send(signal.SIGKILL)
            handle.close()
        self.process.communicate()

    def _handle(self, pid: int) -> Handle:
        known = next((handle for handle in self.survivors() if handle.pid == pid), None)
        if not known:
            known = Handle(pid)
            self._known.append(known)
        return known


class Fleet:
    """A context manager. Leaving it ends every process that it started."""

    def __init__(self, setup: str, folder: Path) -> None:
        self.setup, self.folder = setup, folder
        self.members: list[Member] = []
        self.ending = threading.Event()
        self._stack = ExitStack()
        self._connection: Any = None
        self._asking = threading.Lock()

    def __enter__(self) -> "Fleet":
        with ExitStack() as stack:
            self._stack = stack
            environment = self._start_servers() if self.setup == "shared" else {}
            self.archive = Archive(self.folder, PYTHONPATH=str(ROOT), **environment)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.ending.set()
        self._stack.close()

    def start_workers(self, *roles: str) -> None:
        for role in roles:
            for number in range(1, COUNTS[self.setup][role] + 1):
                name = f"{role} {number}"
                # As under `serve`, each ends when this process does, even if that is killed.
                environment = self.archive.environment | {SUPERVISED: "1", "PGAPPNAME": name}
                self._add(role, name, self.archive.command + WORKERS[role], env=environment, cwd=self.folder)
        eventually(lambda: len(self.listed()) == len(self.of(*WORKERS)), 180)

    def keep_running(self) -> None:
        keeper = threading.Thread(target=self._restart_the_dead)
        keeper.start()
        self._stack.callback(keeper.join)

    def of(self, *roles: str) -> list[Member]:
        return [member for member in self.members if member.role in roles]

    def listed(self) -> list[Member]:
        """Return the workers that have started up, and told the database so."""
        pids = {pid_in(name) for (name,) in self.ask("SELECT name FROM acquisition_worker")}
        return [member for member in self.of(*WORKERS) if member.process.pid in pids and member.main.is_alive()]

    @property
    def has_database(self) -> bool:
        return not any(member.is_out for member in self.of(POSTGRESQL))

    def ask(self, sql: str) -> list[tuple]:
        """Run a statement. On PostgreSQL it runs as the superuser, whose connection no blow takes away."""
        with self._asking:
            try:
                self._connection = self._connection or self._connect()
                with closing(self._connection.cursor()) as cursor:
                    cursor.execute(sql)
                    return cursor.fetchall() if cursor.description else []
            except DATABASE_ERRORS:
                self._connection = None
                raise

    def answers(self) -> bool:
        with suppress(*DATABASE_ERRORS):
            return bool(self.ask("SELECT 1"))
        return False

    def _connect(self) -> Any:
        if self.setup == "embedded":
            path = self.archive.data / "gleanery.sqlite3"
            return sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
        connection = psycopg2.connect(self._postgresql.url(), connect_timeout=5)
        connection.autocommit = True
        return connection

    def _start_servers(self) -> dict[str, str]:
        self._postgresql = servers.PostgreSql(servers.free_port())
        cluster = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="gleanery-postgresql-"))
        command, options = servers.postgresql_command(cluster, self._postgresql.port)
        self._add(POSTGRESQL, POSTGRESQL, command, **options)
        eventually(self.answers)
        self.ask(f"CREATE ROLE {USER} LOGIN; ALTER DATABASE postgres OWNER TO {USER}")
        port = servers.free_port()
        self._add(REDIS, REDIS, servers.redis_command(port), cwd=self.folder)
        eventually(lambda: servers.is_listening(port))
        self.redis_url = f"redis://127.0.0.1:{port}/0"
        return {"DATABASE_URL": self._postgresql.url().replace("postgres@", f"{USER}@"), "REDIS_URL": self.redis_url}

    def _add(self, role: str, name: str, command: list[str], **options: Any) -> None:
        member = Member(role, name, command, self.folder / f"{name}.log", **options)
        self._stack.callback(member.end)
        self.members.append(member)

    def _restart_the_dead(self) -> None:
        while not self.ending.wait(0.2):
            can_start = not any(member.is_struck for member in self.of(POSTGRESQL))
            for member in self.members:
                with member.lock:
                    if not member.is_struck and not member.main.is_alive() and can_start:
                        member.unplanned_deaths += 1
                        member.restart()


def pid_in(worker_name: str) -> int:
    return int(worker_name.split(":")[1])
