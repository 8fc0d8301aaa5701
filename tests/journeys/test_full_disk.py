"""Readers keep the archive while its disk, a small one in memory, is full."""

import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import pytest
import requests

from tests.support.archive import Archive, query
from tests.support.needs import eventually
from tests.testweb.casebook import page

PASSWORD = "a long test password"


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass


def sign_in(archive):
    session = requests.Session()
    session.trust_env = False
    form = session.get(f"{archive.url}/staff/")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    reply = session.post(form.url, {"csrfmiddlewaretoken": token, "username": "admin", "password": PASSWORD})
    return session, reply


@pytest.mark.long
def test_readers_keep_the_archive_and_the_workers_come_back(tmp_path, disk, web):
    site = web({"/": page("Still here")})
    with Archive(tmp_path, GLEANERY_DATA=str(disk / "data"), GLEANERY_MIN_FREE_MB="5", TMPDIR=str(disk)) as archive:

        def health():
            return json.load(archive.get("/health"))

        def can_be_read():
            replayed = archive.get(f"{archive.replay_url}/web/2100id_/{site.url()}").read()
            addresses = ("/", "/collections/c/", f"{archive.replay_url}/cdx?url={site.url()}")
            return b"Still here" in replayed and {archive.get(address).status for address in addresses} == {200}

        archive.collect("c", [site.url()])
        archive.evaluate(f"User.objects.create_superuser('admin', password='{PASSWORD}').pk")
        archive.serve()
        eventually(lambda: all(health().values()))
        staff, _reply = sign_in(archive)

        fill(disk)
        for (name,) in query(disk / "data/gleanery.sqlite3", "SELECT name FROM acquisition_worker"):
            os.kill(int(name.split(":")[1]), signal.SIGKILL)
        eventually(lambda: not health()["work"])
        assert can_be_read()
        assert "cannot run, because the disk is full" in staff.get(f"{archive.url}/staff/").text

        assert archive.interrupt() == 0
        fill(disk)
        archive.serve()
        assert can_be_read()
        assert health() == {"database": True, "disk": False, "crawl": False, "work": False, "scheduler": False}
        fill(disk)
        _session, refusal = sign_in(archive)
        assert refusal.status_code == 503 and "The disk is full" in refusal.text

        (disk / "filler").unlink()
        eventually(lambda: all(health().values()))
        assert can_be_read() and sign_in(archive)[1].status_code == 200
