"""A site of which only the front page is taken down or erased."""

import json
import zipfile
from itertools import pairwise

import pytest

from access.policy import takedowns
from access.policy.bulk import BulkDecision
from access.policy.decision import Condition, condition_of, none_of
from acquisition.models import Resource
from acquisition.signals import content_erased
from collection.lifecycle import create_collection
from collection.models import Site
from tests.access.scene import IN_THE_ROOM
from tests.preservation.packaging import all_text, exported
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases

FRONT = "http://sam.example/"
PAGES = [FRONT, FRONT + "news", FRONT + "contact"]


@pytest.fixture
def site(scene):
    made = scene.add_site(FRONT, "Sample, Sam")
    stored_capture(made, dict.fromkeys([*PAGES, "http://x.example/"], "<title>Quagga</title>"))
    return made


def erase(url):
    rows = Resource.objects.filter(url=url)
    content_erased.send(Resource, resources=list(rows), capture_ids={row.capture_id for row in rows})
    rows.delete()


def is_listed_as_open(site):
    return Site.objects.filter(none_of(BulkDecision().holds().values()), pk=site.pk).exists()


@pytest.mark.parametrize("how", ["taken down", "erased"])
def test_the_record_leads_to_a_page_that_remains_and_screens_say_what_is_closed(scene, site, reader, cast, how):
    close = erase if how == "erased" else scene.take_down
    record = site.record.get_absolute_url()
    for closed, remaining in pairwise(PAGES):
        close(closed)
        text = reader.get(record).text
        assert f'/web/20021105120000/{remaining}"' in text and f'/web/20021105120000/{closed}"' not in text
        assert "The front page is closed, and other pages are open" in text and "5 November 2002" in text
    assert reader.get(f"/api/v1/records/{site.record.pk}/").json()["archived_site"].endswith(PAGES[-1])
    curator = cast.client("curator")
    text = curator.get(site.get_absolute_url()).text
    assert "Other pages are still public" in text and "except for its front page" in text
    for page in ("/staff/collections/vote/access/", f"/staff/sites/{site.pk}/access/"):
        assert "only the front page is closed" in curator.get(page).text
    assert condition_of(site) == Condition.OPEN and is_listed_as_open(site)
    close(PAGES[-1])
    text = reader.get(record).text
    assert "Closed by the archive" in text and "/web/2" not in text and not is_listed_as_open(site)


def test_the_front_page_is_the_way_in_for_whoever_may_see_it(scene, site, reader):
    takedown = scene.take_down(FRONT, spares_reading_room=True)
    record, link = site.record.get_absolute_url(), f'/web/20021105120000/{FRONT}"'
    assert link in reader.get(record, REMOTE_ADDR=IN_THE_ROOM).text and link not in reader.get(record).text
    takedowns.lift(takedown, None)
    assert link in reader.get(record).text and "front page is closed" not in reader.get(record).text


def test_a_later_capture_gets_a_stand_in_too(scene, reader):
    scene.take_down(FRONT)
    site = scene.add_site(FRONT)
    stored_capture(site, dict.fromkeys(PAGES, "Words"))
    assert f'/web/20021105120000/{FRONT}news"' in reader.get(site.record.get_absolute_url()).text


def test_a_stand_in_that_another_site_closes_is_no_way_in(scene, site, reader):
    erase(FRONT)
    scene.answer("refused", scene.add_site(FRONT + "news/", collection=create_collection("other")))
    assert "/web/2002" not in reader.get(site.record.get_absolute_url()).text


def test_a_partners_package_has_the_pages_that_remain(scene, site, tmp_path):
    scene.take_down(FRONT)
    package = exported("wacz", tmp_path / "open.wacz", for_partners=True)
    with zipfile.ZipFile(package) as zipped:
        entries = [json.loads(line).get("url") for line in zipped.open("pages/pages.jsonl")]
    assert FRONT + "news" in entries and FRONT not in entries
    assert f"WARC-Target-URI: {FRONT}contact\r\n".encode() in all_text(package)
    assert f"WARC-Target-URI: {FRONT}\r\n".encode() not in all_text(package)
