"""What release 0.1.0 stored about embargoes, replies and front pages, once it is upgraded."""

import json
import tarfile

import pytest

from tests.releases.keeping import FOLDER
from tests.support.archive import Archive, query

AS_RELEASED = [
    # Site 3's owner asked for 2090, on top of the staff's 2080 with its exception.
    """UPDATE notification_decision SET embargo_until = '2090-01-01', staff_embargo_until = '2080-01-01'
       WHERE site_id = 3""",
    "UPDATE access_permission SET embargo_until = '2090-01-01', embargo_spares_reading_room = 1 WHERE site_id = 3",
    # Site 2 holds a copy of its front page.
    """UPDATE acquisition_resource
       SET key = (SELECT key FROM access_entrypage JOIN acquisition_capture ON id = capture_id WHERE site_id = 3)
       WHERE mime LIKE '%css' AND capture_id IN (SELECT id FROM acquisition_capture WHERE site_id = 2)""",
    # Site 5's reply came within its days of notice.
    "UPDATE notification_incoming SET received_at = '2026-11-20 12:00:00' WHERE kind = 'other'",
    # Site 1's front page is erased.
    """UPDATE acquisition_resource SET key = 'gone)/' WHERE (capture_id, key) IN
       (SELECT capture_id, key FROM access_entrypage JOIN acquisition_capture ON id = capture_id WHERE site_id = 1)""",
]
ASKED = """
import json
from access.policy import decision
copies = Resource.objects.filter(capture__site=2, mime__endswith="css")
print(json.dumps([
    Permission.objects.values_list("embargo_until", "owner_embargo_until").get(site=3),
    copies.count(),
    decision.visible_resources(decision.PUBLIC).filter(pk__in=copies).count(),
    decision.condition_of(Site.objects.get(pk=5)),
    list(decision.behind_closed_fronts([1, 2])),
], default=str))
"""


@pytest.mark.sqlite_only
def test_an_upgrade_parts_embargoes_and_derives_what_they_reach(tmp_path):
    with tarfile.open(FOLDER / "0.1.0-embedded.tar.xz") as tar:
        tar.extractall(tmp_path)
    with Archive(tmp_path) as archive:
        for statement in AS_RELEASED:
            query(archive.data / "gleanery.sqlite3", statement)
        printed = archive.run("shell", "-v0", "-c", ASKED).stdout
    days, copies, public_copies, replier, without_front = json.loads(printed.splitlines()[-1])
    assert days == ["2080-01-01", "2090-01-01"]
    assert copies and not public_copies
    assert (replier, without_front) == ("reply-waiting", [1])
