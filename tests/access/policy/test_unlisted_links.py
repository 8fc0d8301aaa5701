"""What an unlisted link's keys open. test_decision.py tries them in every state of access."""

from datetime import timedelta

import pytest

from access.policy import launches
from access.policy.unlisted_links import revoke
from access.policy.withholding import set_withheld
from collection.models import SitePassword
from tests.access.scene import follow_preview, replay_client
from tests.support import make
from tests.support.content_routes import STAMP, URL, WORD, shared_page
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, stored_capture

pytestmark = pytest.mark.both_databases


@pytest.fixture
def shared(scene):
    launches.undo_launch(scene.collection, None)
    return shared_page(scene.capture)


def test_a_key_opens_its_own_capture_and_no_other(scene, shared, replay):
    later = ELECTION_DAY + timedelta(1)
    sibling = stored_capture(scene.site, {URL: "Okapi", URL + "more": "Okapi"}, later)
    shared_page(sibling)
    previewing = follow_preview(scene.cast.client("curator"), sibling)[0]
    for client in (replay, previewing):
        for path in ("{}id_/", "{}rec_/", "{}/", "static/banner/{}/", "static/feed/{}/1/"):
            for url in (URL, URL + "more"):
                text = body(client.get(f"/web/{path.format('20200101000000' + shared.key)}{url}")).decode()
                assert "Okapi" not in text and f"{later:%Y%m%d}1" not in text.replace(shared.key, "")
                assert shared.link.key not in text
    assert WORD.encode() in body(replay.get(f"/web/{STAMP}{shared.key}id_/{URL}"))


def test_a_key_leads_on_to_its_links_other_pages_of_the_same_site(scene, shared, replay):
    stranger = make.approved_site(scene.collection, "http://stranger.example/")
    more, far = (
        shared.link.pages.create(url=url, capture=stored_capture(site, {url: "Okapi"}, ELECTION_DAY))
        for site, url in ((scene.site, URL + "more"), (stranger, stranger.url))
    )
    assert more.key in replay.get(f"/web/{STAMP}{shared.key}/{more.url}")["Location"]
    assert more.key in replay.get(f"/web/static/banner/{STAMP}{shared.key}/{more.url}").text
    assert replay.get(f"/web/{STAMP}{shared.key}/{far.url}").status_code == 404
    set_withheld(more.capture, True, "Wrong", None)
    assert more.key not in replay.get(f"/web/static/banner/{STAMP}{shared.key}/{more.url}").text


def test_using_a_key_leaves_nothing_open_behind_it(scene, shared, reader):
    client = replay_client()
    frame, listed = client.get(f"/web/{STAMP}{shared.key}/{URL}"), reader.get(shared.link.address)
    assert frame["Referrer-Policy"] == listed["Referrer-Policy"] == "no-referrer"
    assert "noindex" in frame.text and "noindex" in listed["X-Robots-Tag"] and "no-store" in listed["Cache-Control"]
    assert not client.cookies and "/records/" not in frame.text
    for path in (f"/web/{STAMP}id_/", f"/web/{STAMP}{scene.capture.pk}id_/", "/web/*/", "/web/timemap/link/"):
        assert client.get(path + URL).status_code == 404
    for path in ("/sitemap.xml", "/collections/", "/oai?verb=ListRecords&metadataPrefix=oai_dc"):
        assert b"penny" not in body(reader.get(path))


def test_a_revoked_key_is_like_one_that_never_was(scene, shared, replay, reader):
    launches.launch(scene.collection, None)
    assert [revoke(scene.collection.unlisted_links.all(), None) for _twice in range(2)] == [1, 0]
    for key in (shared.key, "7" * len(shared.key)):
        assert replay.get(f"/web/{STAMP}{key}id_/{URL}").status_code == 404
    assert reader.get(shared.link.address).text == reader.get("/shared/never/").text
    assert scene.site.events.filter(kind="link-revoked").count() == 1


def test_a_key_does_not_open_what_a_password_guards(scene, shared, replay):
    SitePassword.objects.create(site=scene.site, sealed="", hosts=[])
    assert replay.get(f"/web/{STAMP}{shared.key}id_/{URL}").status_code == 404
