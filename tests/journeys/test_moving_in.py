"""Moving in, through real processes: from another archive by WASAPI, and from a disk that stays where it is."""

import random
import shutil
import signal

import pytest

from tests.acquisition.pulls.wasapi import Wasapi
from tests.journeys.test_full_disk import disk  # noqa: F401
from tests.preservation.stores.test_external import BODIES, FILES, A, B, C, D, contents
from tests.support.archive import Archive
from tests.support.needs import eventually
from tests.support.warcs import response, warc

PAGES = {f"http://site{number}.example/": random.Random(number).randbytes(300_000) for number in range(4)}
FILL = """
import glob
from django.core.management import call_command
from collection.accounts.tokens import create_token
call_command("create_collection", "vote")
call_command("import_warcs", *sorted(glob.glob("*.warc.gz")), collection="vote")
call_command("publish", collection="vote")
user = User.objects.create_user("partner")
user.roles.create(collection=Collection.objects.get(), name="partner")
print(create_token(user, "Moving"))
"""
# The command, with small pieces. It waits to be killed when it has half of the third file.
HALF_WAY = """
import time
from django.core.management import call_command
from acquisition.pulls import downloads

downloads.PIECE_BYTES = 150_000
fetch_piece = downloads._Download._fetch_piece

def fetch_or_wait(download):
    if WarcImport.objects.count() == 2 and download._held():
        print("half way", flush=True)
        time.sleep(600)
    fetch_piece(download)

downloads._Download._fetch_piece = fetch_or_wait
call_command(*%r)
"""
ERASE = f"""
from preservation.erasure import orders
orders.order_erasure(orders.draft({[A, C]}, "Case 7"), None)
from preservation.tasks import look_after_stores, write_closures
look_after_stores()
write_closures()
"""


def another(folder, empty_sqlite, **environment):
    shutil.copytree(empty_sqlite, folder / "data", ignore=shutil.ignore_patterns("secret-key"))
    return Archive(folder, **environment)


def replayed(archive, url):
    with archive.get(f"{archive.replay_url}/1234/2002id_/{url}") as answer:
        return answer.read() if answer.status == 200 else None


@pytest.mark.long
def test_a_pull_from_another_archive_is_killed_half_way_and_resumes(archive, empty_sqlite, tmp_path):
    for number, (url, body) in enumerate(PAGES.items()):
        (tmp_path / f"{number}.warc.gz").write_bytes(warc(response(url, body, "application/octet-stream")))
    token = archive.run("shell", "-v0", "-c", FILL).stdout.split()[-1]
    archive.serve("web")
    command = ["pull", archive.url, "--remote-collection", "vote", "--collection", "moved", "--create"]
    with another(tmp_path / "new", empty_sqlite, GLEANERY_PULL_TOKEN=token) as new:
        first = new.start("shell", "-v0", "-c", HALF_WAY % command)
        eventually(lambda: "half way" in new.log or first.poll() is not None)
        first.kill()
        assert first.wait() == -signal.SIGKILL
        assert [path.stat().st_size for path in (new.data / "captures/pulls.part").iterdir()] == [150_000]

        assert "Imported 2 new files; the collection has 4 of the server's 4." in new.run(*command).stdout
        new.run("publish", "--collection", "moved")
        new.serve("web")
        assert new.count("acquisition_capture") == len(PAGES)
        for url, body in PAGES.items():
            assert replayed(new, url) == replayed(archive, url) == body
        assert not any(token.encode() in content for content in contents(new.folder).values())


@pytest.mark.long
def test_a_pull_fills_a_small_disk_and_carries_on_when_there_is_room(disk, empty_sqlite):  # noqa: F811
    settings = {"GLEANERY_PULL_TOKEN": "secret-token", "GLEANERY_MIN_FREE_MB": "0"}
    with Wasapi(1) as server, another(disk, empty_sqlite, **settings) as archive:
        server.add(warc(response(A, random.Random(0).randbytes(9_000_000), "video/mp4"), level=0))
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 12_000_000))
        command = ["pull", server.url(), "--collection", "moved", "--create"]
        assert "The disk is full" in archive.run(*command, status=1).stderr
        (disk / "filler").unlink()
        assert "Imported 1 new file; the collection has 2 of the server's 2." in archive.run(*command).stdout


@pytest.mark.long
def test_external_files_stay_out_of_a_backup_and_an_erasure_outlasts_its_restore(empty_sqlite, tmp_path):
    place = tmp_path / "disk"
    (place / "2002").mkdir(parents=True)
    for name, content in FILES.items():
        (place / name).write_bytes(content)
    with another(tmp_path / "old", empty_sqlite, GLEANERY_EXTERNAL=f"old={place}") as archive:
        archive.run("create_collection", "vote")
        archive.run("index_warcs", place, "--collection", "vote")
        archive.run("publish", "--collection", "vote")
        archive.run("verify")
        assert "Left out 2 files" in archive.run("backup", "--out", tmp_path / "backup").stdout
        assert not [name for name in contents(tmp_path / "backup") if "imports/" in name]
        archive.run("shell", "-v0", "-c", ERASE)
    (tmp_path / "new").mkdir()
    with Archive(tmp_path / "new", GLEANERY_EXTERNAL=f"old={place}") as restored:
        restored.run("restore", tmp_path / "backup")
        restored.run("verify")
        restored.serve("web")
        assert [replayed(restored, url) for url in BODIES] == [None, BODIES[B], None, BODIES[D]]
    assert contents(place) == FILES
