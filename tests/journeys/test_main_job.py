"""The main job in the embedded set-up. test_deployment.py does it in the shared one."""

from tests.journeys.main_job import archive_sites_and_replay_one
from tests.support.web import small_site


def test_a_librarian_archives_sites_and_a_reader_replays_one(archive, browser, page, web):
    archive_sites_and_replay_one(archive.serve(), browser, page, web(), web(small_site("Sam Sample for Senate")))

    assert archive.interrupt() == 0
    assert "Traceback" not in archive.log
