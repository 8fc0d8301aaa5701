"""Background jobs in real Celery workers."""

import pytest

from tests.support.archive import Archive, query
from tests.support.needs import eventually
from tests.support.warcs import response, warc

LONG_JOBS = {
    "preservation.packages.tasks.build_packages": "preservation.packages.builder.next_package",
    "preservation.packages.tasks.map_structures": "preservation.structure.page_maps.map_waiting",
    "preservation.tasks.look_after_stores": "preservation.stores.rounds.look_after_stores",
    "acquisition.tasks.purge_deleted_captures": "acquisition.captures.deletion.purge_expired",
    "dashboard.tasks.take_tallies": "dashboard.reports.tallies.take_tallies",
}
# A worker in which the work of those jobs lasts until the file `go` appears.
SLOW_WORKER = f"""
import pathlib, time, unittest.mock
from django.core.management import call_command

def work():
    print("began", flush=True)
    while not pathlib.Path("go").exists():
        time.sleep(0.1)
    print("ended", flush=True)

for name in {list(LONG_JOBS.values())}:
    unittest.mock.patch(name, work).start()
call_command("worker", "work")
"""
# An import that dies when it has made its captures.
CUT_OFF_IMPORT = """
import os
from django.core.management import call_command
from acquisition.imports import importer

importer.link_revisits = lambda *_: os._exit(0)
call_command("import_warcs", "old.warc.gz", collection="vote")
"""


def send(archive, *messages):
    """Queue tasks, each given as a name and its arguments."""
    code = f"from archive_site.celery import app\nfor name, *args in {messages}: app.send_task(name, args)"
    archive.run("shell", "-v0", "-c", code)


def test_long_jobs_hold_up_neither_the_schedule_nor_indexing(each_archive, web):
    archive = each_archive
    send(archive, *[[name] for name in LONG_JOBS] * 3)
    worker = archive.start("shell", "-v0", "-c", SLOW_WORKER)
    try:
        eventually(lambda: archive.log.count("began") == len(LONG_JOBS))
        archive.start("scheduler")
        archive.collect("vote", [web().url()])  # returns when the capture has been indexed and checked
        eventually(lambda: archive.evaluate("Pulse.objects.exists()"))
        assert (archive.log.count("began"), archive.log.count("ended")) == (len(LONG_JOBS), 0)
        worker.terminate()
        eventually(lambda: "shutdown" in archive.log)
    finally:
        (archive.folder / "go").touch()
    assert worker.wait(60) == 0
    assert archive.log.count("ended") >= len(LONG_JOBS)  # it waited for them
    assert "Traceback" not in archive.log


def test_messages_from_before_an_upgrade_do_no_harm(each_archive):
    archive = each_archive
    gone = ["archive_site.tasks.take_tallies"], ["collection.nomination_mail.mail_nominators"]
    with_arguments = ["catalog.tasks.refresh_records", 2], ["catalog.fulltext.tasks.index_text", 5]
    send(archive, *gone * 20, *with_arguments, ["acquisition.schedule.tasks.run_schedule"])
    worker = archive.start("worker", "work")
    eventually(lambda: archive.evaluate("Pulse.objects.exists()"))
    worker.terminate()
    assert worker.wait(60) == 0
    assert "Traceback" not in archive.log
    if url := archive.environment.get("REDIS_URL"):
        assert archive.evaluate(f"__import__('redis').from_url('{url}').exists('work', 'unacked')") == 0
    else:
        assert not list((archive.data / "broker").glob("*.msg"))


@pytest.mark.parametrize("stored_lease", ["NULL", "'9999-01-01 00:00:00'"], ids=["now", "first-release"])
def test_a_backup_made_during_an_import_is_restored_and_the_import_ends(archive, tmp_path, stored_lease):
    (tmp_path / "old.warc.gz").write_bytes(warc(response("http://old.example/")))
    archive.run("create_collection", "vote")
    archive.run("shell", "-v0", "-c", CUT_OFF_IMPORT)
    query(archive.data / "gleanery.sqlite3", f"UPDATE acquisition_capture SET lease_until = {stored_lease}")
    assert archive.count("acquisition_capture WHERE state = 'indexing'") == 1
    archive.run("backup", "--out", tmp_path / "backup")

    (tmp_path / "new").mkdir()
    with Archive(tmp_path / "new") as restored:
        restored.run("restore", tmp_path / "backup")
        restored.run("shell", "-v0", "-c", "from acquisition.tasks import index_captures; index_captures()")
        send(restored, ["acquisition.tasks.run_imports"])
        restored.start("worker", "work")
        eventually(lambda: restored.count("acquisition_warcimport WHERE state = 'finished'"))
        captures = query(restored.data / "gleanery.sqlite3", "SELECT state, lease_until FROM acquisition_capture")
        assert captures == [("finished", None)]
        assert restored.count("acquisition_resource") == 1
