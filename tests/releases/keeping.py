"""`python -m tests.releases.keeping` stores an archive of this release in each set-up. Run it once for a release.

The stored files must never change afterwards: they are what its users have.
"""

import json
import re
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from crawler import VERSION
from tests.support import servers
from tests.support.archive import Archive
from tests.support.needs import ROOT, program

FOLDER = Path(__file__).parent
_READ = """
import datetime, time_machine
from tests.releases.contents import write_contents
with time_machine.travel(datetime.datetime.fromisoformat({at!r}), tick=False):
    write_contents("read.json", {token!r}, {password!r}, {routes!r})
"""


def contents_of(archive, secrets, at, routes=None):
    """As they are at the time `at`, since embargoes end and crawls fall due."""
    archive.run("shell", "-c", _READ.format(at=at, routes=routes, **secrets))
    return json.loads((archive.folder / "read.json").read_text())


def keep(name, **environment):
    with tempfile.TemporaryDirectory() as folder, Archive(Path(folder), PYTHONPATH=str(ROOT), **environment) as archive:
        archive.run("shell", "-c", "from tests.releases.filling import fill; fill('secrets.json')")
        secrets, at = json.loads((archive.folder / "secrets.json").read_text()), datetime.now(UTC).isoformat()
        expected = {"secrets": secrets, "at": at, "contents": contents_of(archive, secrets, at)}
        (archive.folder / "expected.json").write_text(json.dumps(expected, indent=1))
        kept = ["data", "expected.json"]
        if url := environment.get("DATABASE_URL"):
            dump = subprocess.check_output([program("pg_dump"), "--no-owner", "--inserts", url], text=True)
            (archive.folder / "database.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))  # psql's own
            kept.append("database.sql")
        with tarfile.open(FOLDER / f"{VERSION}-{name}.tar.xz", "w:xz") as tar:
            for each in kept:
                tar.add(archive.folder / each, each, filter=_anonymous)


def _anonymous(member):
    """Messages to the workers are no part of an archive, and they name the machine. The disk's reserve is noise."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.startswith(("data/broker/", "data/reserve")) else member


if __name__ == "__main__":
    keep("embedded")
    with servers.postgresql() as server:
        keep("postgresql", DATABASE_URL=server.new_database())
