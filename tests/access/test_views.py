import html
import re

import pytest

from access.models import ProblemReport
from access.policy import launches
from access.policy.permissions import permission_of
from access.policy.takedowns import take_down
from access.problem_reports import PER_SENDER
from tests.access.scene import days_ago, follow_preview
from tests.support import make
from tests.support.content_routes import STAMP, URL
from tests.support.forms import confirm
from tests.support.make import body
from tests.support.stored import stored_capture

TAB = "/staff/collections/vote/access/"


@pytest.fixture
def curator(cast):
    return cast.client("curator")


@pytest.fixture
def is_public(replay):
    return lambda url=URL: replay.get(f"/web/{STAMP}id_/{url}").status_code == 200


def test_readiness_lists_all_that_holds_each_site_back_and_records_in_bulk(scene, curator, is_public):
    scene.policy("opt-out")
    make.approved_site(scene.collection, "http://new.example/")
    rows = body(curator.get(TAB, {"export": "csv", "hold": "unpublished"})).decode().splitlines()
    assert len(rows) == 2 and "its record is not published; the owner has not had notice; not captured yet" in rows[1]
    assert "2 of 2" in curator.get(TAB).text
    assert "Choose the answer" in curator.post(TAB, {"action": "answer", "everything": 1}, follow=True).text
    done = confirm(curator.post(TAB, {"action": "notice", "everything": 1, "on": days_ago(30)}), follow=True)
    assert "Recorded for 2 sites" in done.text and is_public()
    assert "new.example" not in curator.get(TAB, {"level": 2, "sort": "level", "answer": "none"}).text


def test_readiness_takes_the_same_queries_for_many_sites(scene, curator, django_assert_max_num_queries):
    make.approved_site(scene.collection, "http://first.example/")
    curator.get(TAB)  # the first request fills caches
    with django_assert_max_num_queries(25) as with_few:
        curator.get(TAB)
    for number in range(12):
        make.approved_site(scene.collection, f"http://site{number}.example/")
    with django_assert_max_num_queries(len(with_few)):
        curator.get(TAB)


def test_a_launch_by_producer_type_shows_only_that_type(scene, curator, reader):
    scene.add_site("http://paper.example/", "The Paper", "press")
    confirm(curator.post(TAB + "launch/", {"dark": ""}))
    assert reader.get("/collections/vote/").status_code == 404
    assert "Partly launched" in confirm(curator.post(TAB + "launch/", {"type": "press"}), follow=True).text
    for page in ("/collections/vote/", "/collections/", "/api/v1/records/"):
        assert "The Paper" in reader.get(page).text and "Penny" not in reader.get(page).text
    assert reader.get(scene.site.record.get_absolute_url()).status_code == 404
    assert scene.site.events.first().text == "Launch undone: Test Election"


def test_staff_preview_a_dark_collection_as_the_public_will_see_it(scene, curator, reader):
    refused = stored_capture(scene.add_site("http://no.example/"), {"http://no.example/": "no"})
    make.approved_site(scene.collection, "http://draft.example/")
    launches.undo_launch(scene.answer("refused", refused.site).collection, None)
    text = curator.post(TAB + "preview/", {"level": 2}, follow=True).text
    assert "as if launched" in text and "Penny" in text and "draft.example" not in text
    assert "?as=public" in curator.get(scene.site.record.get_absolute_url()).text
    for capture, status in [(scene.capture, 200), (refused, 404)]:
        client, address = follow_preview(curator, capture, "?as=public")
        assert client.get(address).status_code == status
    assert "draft.example" in curator.post(TAB + "preview/", {"level": 2, "with_drafts": "on"}, follow=True).text
    assert reader.get("/collections/vote/").status_code == 404
    curator.post(TAB + "preview/end/")
    assert curator.get("/collections/vote/").status_code == 404


def test_a_sites_access_is_changed_by_hand(scene, curator, is_public):
    page = f"/staff/sites/{scene.site.pk}/access/"
    confirm(curator.post(page, {"part": "answer", "answer": "refused", "source": "A <call>"}))
    assert not is_public() and "A &lt;call&gt;" in curator.get(scene.site.get_absolute_url()).text
    assert "Give the reason" in curator.post(page, {"part": "override", "override": 2}).text and not is_public()
    assert (
        confirm(curator.post(page, {"part": "override", "override": 2, "override_reason": "Licence"})) and is_public()
    )
    assert confirm(curator.post(page, {"part": "embargo", "embargo_until": days_ago(-3)})) and not is_public()
    assert confirm(curator.post(page, {"part": "embargo"})) and is_public()
    assert "in the future" in curator.post(page, {"part": "notice", "noticed_on": days_ago(-3)}).text
    withhold = f"/staff/captures/{scene.capture.pk}/withhold/"
    assert "Give the reason" in curator.post(withhold, follow=True).text and is_public()
    assert "the capture is withheld" in confirm(curator.post(withhold, {"reason": "Defaced"}), follow=True).text
    assert not is_public() and confirm(curator.post(withhold, {"release": ""})) and is_public()


def test_a_takedown_is_made_explained_and_lifted(scene, curator, is_public):
    form = {"url": "nonsense here", "extent": "prefix", "reason": "Order 7"}
    assert "is not a web address" in curator.post(TAB + "takedowns/new/", form).text
    asked = curator.post(TAB + "takedowns/new/", form | {"url": URL})
    assert "covers 1 archived copy" in confirm(asked, follow=True).text
    text = curator.get("/staff/look-up/", {"url": "www.penny.example"}).text
    assert not is_public() and "it is taken down" in text and "Order 7" in text
    confirm(curator.post(TAB + "takedowns/", {"everything": 1}))
    assert is_public()


def test_look_up_keeps_another_collections_affairs_private(scene, curator):
    twin = scene.twin()
    stored_capture(twin, {URL: "twin"})
    take_down(twin.collection, None, url=URL, reason="A private reason")
    scene.answer("refused", twin)
    text = curator.get("/staff/look-up/", {"url": URL}).text
    assert "1 copy in your collections" in text and "made in another collection" in text
    assert "answer to another collection" in text and "private reason" not in text and "Twin" not in text


def test_a_readers_report_reaches_reviewers_and_is_rate_limited(scene, cast, reader, replay):
    link = html.unescape(re.search(r'href="([^"]+report-a-problem[^"]+)"', replay.get(f"/web/2002/{URL}").text)[1])
    assert reader.get(link + "x").status_code == 404 and "This field is required" in reader.post(link).text
    for _click in range(2):
        assert "Thank you" in reader.post(link, {"kind": "looks", "text": "<script>no style"}).text
    report, reviewer = ProblemReport.objects.get(), cast.client("reviewer")
    assert "Readers have reported 1 problem" in reviewer.get("/staff/").text
    assert "Readers have" not in cast.client("cataloguer").get("/staff/").text
    assert "&lt;script&gt;no style" in reviewer.get(TAB + "problems/").text
    reviewer.post(report.get_absolute_url(), {"outcome": "Captured again"})
    assert "Readers have" not in reviewer.get("/staff/").text and "Captured again" in scene.site.events.first().text
    statuses = [reader.post(link, {"kind": "other", "text": number}).status_code for number in range(PER_SENDER)]
    assert statuses == [200] * (PER_SENDER - 1) + [429]
    assert reader.post(link, {"kind": "other"}, REMOTE_ADDR="198.51.100.9").status_code == 200


def test_the_api_does_the_same(scene, cast, is_public):
    api, site = cast.api("curator"), f"/api/v1/permissions/{scene.site.pk}/"

    def send(method, address, **data):
        return getattr(api, method)(address, data, content_type="application/json").json()

    assert send("patch", "/api/v1/collections/vote/policy/", policy="opt-out", notice_days=5)["notice_days"] == 5
    assert api.get(site).json()["held_back_by"] == ["awaiting-notice"]
    assert send("patch", site, noticed_on=days_ago(5))["level"] == "public" and is_public()
    assert send("patch", site, answer="reading-room", source="Letter")["level"] == "reading-room"
    assert "override_reason" in send("patch", site, override="public", answer="refused")["fields"]
    assert permission_of(scene.site).answer == "reading-room"
    assert api.get("/api/v1/permissions/", {"level": "reading-room"}).json()["count"] == 1
    assert send("patch", site, override="public", override_reason="Licence")["source"] == "Letter" and is_public()
    takedown = send("post", "/api/v1/takedowns/", collection="vote", url="penny.example", reason="Order")
    assert api.get("/api/v1/look-up/", {"url": URL}).json()["results"][0]["held_back_by"] == ["taken-down"]
    assert send("post", f"/api/v1/takedowns/{takedown['id']}/lift/")["lifted_at"] and is_public()
    assert send("post", "/api/v1/collections/vote/launch/", dark=True)["launched_at"] is None and not is_public()
    launched = send("post", "/api/v1/collections/vote/launch/", producer_type="candidate")
    assert launched["launched_producer_types"] == ["candidate"] and is_public()
    assert send("put", f"/api/v1/captures/{scene.capture.pk}/withheld/", withheld=True, reason="No") and not is_public()
