"""Throwaway PostgreSQL and Redis servers, from the installed programs."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import quote

import psycopg2

from tests.support.needs import eventually, program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


def is_listening(port):
    with socket.socket() as sock:
        return sock.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


class PostgreSql:
    def __init__(self, port):
        self.port, self._numbers = port, itertools.count()

    def url(self, name="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{name}"

    def is_ready(self):
        try:
            psycopg2.connect(self.url()).close()
        except psycopg2.OperationalError:
            return False
        return True

    def new_database(self, like="template1"):
        name = f"archive_{next(self._numbers)}"
        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name} TEMPLATE {like}")
        return self.url(name)

    def new_private_database(self, password):
        """An empty one, whose owner is no superuser and must give this password."""
        name = f"archive_{next(self._numbers)}"
        with closing(psycopg2.connect(self.url())) as connection, connection.cursor() as cursor:
            connection.autocommit = True
            cursor.execute(f"CREATE USER {name} PASSWORD %s", [password])
            cursor.execute(f"CREATE DATABASE {name} OWNER {name}")
            cursor.execute("SHOW hba_file")
            rules = Path(cursor.fetchone()[0])
            rules.write_text(f"host all {name} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
            cursor.execute("SELECT pg_reload_conf()")
        return f"postgres://{name}:{quote(password, safe='')}@127.0.0.1:{self.port}/{name}"


def rows_of(url, sql):
    """Of a PostgreSQL database."""
    with closing(psycopg2.connect(url)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def postgresql_command(folder, port):
    """The server's command and its options for Popen. An empty folder gets a new cluster."""
    initdb, postgres = program("initdb"), program("postgres")
    os.makedirs(folder, exist_ok=True)
    options = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        shutil.chown(folder, "nobody")
        options["user"] = "nobody"
    create = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
    if not os.listdir(folder):
        subprocess.run(create, check=True, capture_output=True, **options)
    return [postgres, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"], options


def redis_command(port):
    return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]


@contextmanager
def postgresql(kept=None):
    """Its files go when it stops, unless `kept` names a folder for them."""
    server = PostgreSql(free_port())
    with nullcontext(kept) if kept else tempfile.TemporaryDirectory(prefix="gleanery-postgresql-") as folder:
        command, options = postgresql_command(folder, server.port)
        with running(command, signal.SIGINT, **options):
            eventually(server.is_ready)
            yield server


@contextmanager
def redis():
    port = free_port()
    with running(redis_command(port)):
        eventually(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}/0"
