"""Backups of a real installation, whose database is a file."""

import shutil
import threading

import bagit

from tests.preservation.steps import files_holding
from tests.support.archive import Archive, query
from tests.support.needs import eventually
from tests.testweb.casebook import page

BEGIN = """
from acquisition.captures.on_demand import capture_now
from collection.lifecycle import create_collection
from tests.support import make
collection = create_collection("vote")
make.public_capture(collection, {done!r})
capture_now(Site.objects.filter(pk=make.approved_site(collection, {slow!r}).pk), None, delay=0)
"""
ERASE = """
from django.core.management import call_command
from preservation.erasure import orders
orders.order_erasure(orders.draft([{url!r}], "Case 7"), None)
call_command("verify")
"""
REPLAY = """
from django.core.management import call_command
from django.test import Client
call_command("publish", collection="vote")
call_command("verify")
for url in {urls!r}:
    print(Client(headers={{"host": "127.0.0.1"}}).get(f"/web/2999id_/{{url}}", follow=True).text[:60].split())
"""


def test_a_backup_taken_during_a_capture_restores_to_a_working_archive(archive, web, tmp_path):
    reached, released, fetched = threading.Event(), threading.Event(), []

    def early(request):
        fetched.append(request.target)
        return page("Early <a href=late>more</a>")

    def late(request):
        reached.set()
        released.wait(300)
        return page("Late")

    done = web({"/": page("Done <a href=libel>more</a>"), "/libel": page("Wednesday's libel")})
    slow = web({"/": page("Front <a href=early>more</a>"), "/early": early, "/late": late})
    replica, backup = tmp_path / "replica", tmp_path / "backup"
    archive.environment["GLEANERY_REPLICAS"] = str(replica)
    archive.run("shell", "-c", BEGIN.format(done=done.url(), slow=slow.url()))
    worker = archive.start("worker", "crawl")
    eventually(reached.is_set)

    assert "Backed up" in archive.run("backup", "--out", backup).stdout

    assert query(backup / "data/gleanery.sqlite3", "SELECT state FROM acquisition_capture ORDER BY id") == [
        *(("finished",), ("running",))
    ]
    bagit.Bag(str(backup)).validate()
    worker.kill()
    released.set()
    archive.run("shell", "-c", ERASE.format(url=done.url("/libel")))  # which the backup knows nothing of
    key = (archive.data / "secret-key").read_text()
    shutil.rmtree(archive.data)

    (tmp_path / "new").mkdir()
    with Archive(tmp_path / "new", GLEANERY_REPLICAS=str(replica)) as restored:
        result = restored.run("restore", backup)
        assert "Restored" in result.stdout and "list of what is closed" in result.stdout
        for queue in ("crawl", "work"):
            restored.start("worker", queue)
        unfinished = "SELECT id FROM acquisition_capture WHERE state != 'finished'"
        eventually(lambda: not query(restored.data / "gleanery.sqlite3", unfinished), 240)
        said = restored.run(
            "shell", "-c", REPLAY.format(urls=[done.url(), slow.url("/early"), slow.url("/late")])
        ).stdout
    assert all(word in said for word in ("none is damaged", "Done", "Early", "Late")), said
    assert fetched == ["/early"]  # it went on from where it was
    assert (restored.data / "secret-key").read_text() == key
    assert not files_holding(b"Wednesday's libel", restored.data, replica)


SINCE_THE_BACKUP = """
from django.contrib.auth.models import User
from django.core.management import call_command
from collection.models import Collection
from preservation.erasure import orders
from tests.support import make
make.public_capture(Collection.objects.get(), {url!r})
clerk = User.objects.create_user("clerk")
for path in "abc":
    erasure = orders.order_erasure(orders.draft([{url!r} + path], "Case 6"), clerk)
orders.lift(erasure, clerk)
call_command("verify")
"""


def test_an_erasure_after_a_restore_reaches_the_later_files(archive, web, tmp_path):
    server = web({"/": page("Front <a href=libel>more</a>"), "/libel": page("Wednesday's libel")})
    replica, backup = tmp_path / "replica", tmp_path / "backup"
    archive.environment["GLEANERY_REPLICAS"] = str(replica)
    archive.run("create_collection", "vote")
    archive.run("backup", "--out", backup)
    archive.run("shell", "-c", SINCE_THE_BACKUP.format(url=server.url()))

    (tmp_path / "new").mkdir()
    with Archive(tmp_path / "new", GLEANERY_REPLICAS=str(replica)) as restored:
        restored.run("restore", backup)
        assert files_holding(b"Wednesday's libel", replica)
        restored.run("shell", "-c", ERASE.format(url=server.url("/libel")))
    assert not files_holding(b"Wednesday's libel", replica) and files_holding(b"Front", replica)
    erasures = """SELECT e.id, username, lifted_at IS NOT NULL, finished_at IS NOT NULL
        FROM preservation_erasure e LEFT JOIN auth_user ON auth_user.id = ordered_by_id ORDER BY e.id"""
    expected = [(1, "clerk", 0, 1), (2, "clerk", 0, 1), (3, "clerk", 1, 1), (4, None, 0, 1)]
    assert query(restored.data / "gleanery.sqlite3", erasures) == expected


def test_an_upgrade_backs_the_database_up_before_it_migrates(archive):
    database, sessions = archive.data / "gleanery.sqlite3", "SELECT name FROM django_migrations WHERE app = 'sessions'"
    query(database, "DROP TABLE django_session")
    query(database, "DELETE FROM django_migrations WHERE app = 'sessions'")

    said = archive.run("create_collection", "vote").stderr

    (before,) = (archive.data / "before-upgrades").iterdir()
    assert str(before) in said and not query(before, sessions) and query(database, sessions)
