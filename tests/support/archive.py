"""A whole installation in a folder of its own, driven from outside as a librarian would."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest

from tests.support.needs import ROOT, eventually
from tests.support.servers import free_port

_OURS = ("GLEANERY_", "DJANGO_", "DATABASE_URL")


def query(database, sql):
    """Of a SQLite file."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        return connection.execute(sql).fetchall()


class Archive:
    tls = None  # a context that trusts the certificate of a proxy in front of it

    def __init__(self, folder, command=(sys.executable, str(ROOT / "manage.py")), **environment):
        self.folder, self.command, self.data = folder, list(command), folder / "data"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        self.environment |= {"GLEANERY_DATA": str(self.data), "GLEANERY_ALLOW_NETWORKS": "127.0.0.0/8"}
        self.environment |= {"GLEANERY_BROWSERS": "0", **environment}  # thumbnails take longer than most journeys
        paths = [str(ROOT / "tests/support/confined"), self.environment.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        self.port = free_port()
        self.url, self.replay_url = f"http://localhost:{self.port}", f"http://127.0.0.1:{self.port}"
        self._log, self._processes = folder / "log.txt", []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.wait(60)
        print(self.log)  # pytest shows it when the test fails

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def run(self, *arguments, status=0):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments):
        """A command that goes on running, and writes to `log`."""
        with self._log.open("a") as log:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def serve(self, command="serve"):
        starts = self.log.count("Press Ctrl-C")
        self.server = self.start(command, "--port", self.port)
        eventually(lambda: self.log.count("Press Ctrl-C") > starts or self.server.poll() is not None, 180)
        assert self.server.poll() is None, self.log
        return self

    def interrupt(self):
        """Ctrl-C."""
        self.server.send_signal(signal.SIGINT)
        return self.server.wait(60)

    @property
    def first_administrator_link(self):
        return re.findall(r"https?://\S+/first-administrator/\S+", self.log)[-1]

    def evaluate(self, expression):
        """The value of an expression inside the archive, where every model is at hand by its name."""
        code = f"import json; from django.conf import settings; print(json.dumps({expression}, default=str))"
        return json.loads(self.run("shell", "-v0", "-c", code).stdout)

    def count(self, rows):
        """In the embedded database, as in "FROM rows". To wait on `evaluate` would start Django again and again."""
        return query(self.data / "gleanery.sqlite3", f"SELECT count(*) FROM {rows}")[0][0]

    def get(self, url, **headers):
        request = Request(url if "://" in url[:8] else self.url + url, headers=headers)
        try:
            return build_opener(ProxyHandler({}), HTTPSHandler(context=self.tls)).open(request, timeout=120)
        except HTTPError as response:
            return response

    def collect(self, slug, urls, *, capture=True):
        """From a CSV file to published records."""
        seeds = self.folder / f"{slug}.csv"
        seeds.write_text("URL\n" + "".join(f"{url}\n" for url in urls))
        self.run("create_collection", slug)
        self.run("import_seeds", seeds, "--collection", slug, "--approve")
        if capture:
            self.run("capture", "--collection", slug, "--delay", "0")
        return self.run("publish", "--collection", slug)


@pytest.fixture(scope="session")
def empty_sqlite(tmp_path_factory):
    """Making the tables takes a second, so it is done once, and each archive starts from a copy."""
    made = Archive(tmp_path_factory.mktemp("empty"))
    made.evaluate("0")
    return made.data


@pytest.fixture(scope="session")
def empty_postgresql(tmp_path_factory, postgresql):
    url = postgresql.new_database()
    Archive(tmp_path_factory.mktemp("empty"), DATABASE_URL=url).evaluate("0")
    return url.rpartition("/")[2]


@pytest.fixture
def archive(tmp_path, empty_sqlite):
    """On SQLite, with no Redis."""
    shutil.copytree(empty_sqlite, tmp_path / "data", ignore=shutil.ignore_patterns("secret-key"))
    with Archive(tmp_path) as embedded:
        yield embedded


@pytest.fixture
def shared_archive(tmp_path, postgresql, empty_postgresql, redis_url):
    with Archive(tmp_path, DATABASE_URL=postgresql.new_database(empty_postgresql), REDIS_URL=redis_url) as shared:
        yield shared


@pytest.fixture(params=["archive", "shared_archive"], ids=["embedded", "shared"])
def each_archive(request):
    return request.getfixturevalue(request.param)
