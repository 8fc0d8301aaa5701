"""One site search, review queue, inbox and list of nominations for all of a person's collections."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from selectolax.lexbor import LexborHTMLParser

from catalog.models import Record
from collection.background import queue
from collection.lifecycle import create_collection, update_collection
from collection.models import AuditEntry, Event, Nomination, Site, Task
from collection.profiles import Profile
from collection.sites import moves
from collection.sites.edits import edit, retag
from collection.tasks import run_tasks
from notification.models import Incoming
from qa.checks.runner import check_waiting
from qa.models import Case
from tests.qa.steps import stored
from tests.support import make
from tests.support.forms import as_shown, confirm, question_of

pytestmark = pytest.mark.both_databases
SITES, QUEUE, INBOX, NOMINATIONS = "/staff/sites/", "/staff/quality/queue/", "/staff/inbox/", "/staff/nominations/"
JSON = {"content_type": "application/json"}


@pytest.fixture
def collections(collection, cast):
    """The curator curates two, only nominates in the third, and has no role in the fourth."""
    made = {"vote": collection} | {slug: create_collection(slug) for slug in ("arts", "seen", "secret")}
    cast.user("curator").roles.create(collection=made["arts"], name="curator")
    cast.user("curator").roles.create(collection=made["seen"], name="nominator")
    return made


@pytest.fixture
def sites(collections):
    return {slug: make.approved_site(each, f"http://{slug}.example/", slug) for slug, each in collections.items()}


@pytest.fixture
def curator(cast, collections):
    return cast.client("curator")


def rows(page):
    return list(page.context["listing"].page)


def queue_up(sites):
    Site.objects.update(high_priority=True)
    for site in sites:
        stored(site)
    check_waiting()


def mail(collection, subject):
    return Incoming.objects.create(digest=subject, kind="comment", collection=collection, subject=subject)


def test_the_search_covers_a_persons_collections_and_shows_a_listed_site_once(collections, sites, curator, cast):
    listed = make.listing(sites["vote"], collections["arts"], "Another name")
    theirs = [make.listing(sites["secret"], collections[slug], "Theirs") for slug in ("vote", "arts")]
    page = curator.get(SITES)
    assert set(rows(page)) == {sites["vote"], sites["arts"], sites["seen"], theirs[0]}
    assert page.text.count("Test Election; Arts") == 2
    assert "Secret" not in page.text
    assert rows(curator.get(SITES, {"q": "another"})) == [listed]
    assert set(rows(curator.get(SITES, {"collection": "arts"}))) == {sites["arts"], listed, theirs[1]}
    assert not rows(curator.get(SITES, {"collection": "secret"}))
    assert make.body(curator.get(SITES, {"export": "csv"})).count(b"Test Election; Arts") == 2
    found = cast.api("curator").get("/api/v1/sites/", {"once": "true"}).json()["results"]
    assert {each["id"] for each in found} == {site.pk for site in rows(page)}


def test_the_lists_take_as_many_queries_for_more_collections(collections, sites, cast):
    def add(slug):
        other = create_collection(slug)
        queue_up([make.approved_site(other, f"http://{slug}.example/")])
        make.listing(sites["vote"], other)
        make.nominated_site(other, f"http://new.{slug}.example/")
        mail(other, slug).sites.add(other.sites.first())

    def counts():
        for address in (SITES, QUEUE, INBOX, NOMINATIONS):
            client.get(address)
            with CaptureQueriesContext(connection) as made:
                assert rows(client.get(address))
            yield len(made)

    client = cast.client("administrator")
    add("one")
    few = list(counts())
    add("two")
    add("three")
    assert list(counts()) == few


def test_a_bulk_change_sets_scope_engine_and_frequency_and_nothing_else(collections, sites, curator):
    update_collection(collections["arts"], None, default_profile=Profile(delay=9))
    edit(sites["vote"], {"profile": Profile(depth=2, max_urls=70, robots="ignore", robots_reason="Asked")}, {}, None)
    page = curator.post(SITES, {"action": "change", "everything": "on"})
    assert "Change 2 sites" in page.text
    assert "your role does not allow this in: Seen" in page.text
    change = {"action": "apply", "scope": "directory", "engine": "browser", "bucket": "weekly"}
    for _press in range(2):
        assert "Saved for 1 site in Arts" in curator.post(SITES, as_shown(page, "shown") | change, follow=True).text
    stored_now = {site.producer.name: site for site in Site.objects.all()}
    common = {"scope": "directory", "engine": "browser"}
    assert stored_now["vote"].profile == Profile(max_urls=70, robots="ignore", robots_reason="Asked", **common)
    assert stored_now["arts"].profile == Profile(delay=9, **common)
    assert (stored_now["seen"].profile, stored_now["seen"].bucket) == (None, None)
    assert sites["arts"].crawl_requests.filter(bucket__slug="weekly", bucket__collection=collections["arts"]).exists()
    lines = Event.objects.filter(kind="profile", actor__username="curator")
    assert [("Asked" in line.text, "Asked" in line.full_text) for line in lines.order_by("site")] == [
        (False, True),
        (False, False),
    ]
    logged = AuditEntry.objects.filter(username="curator", collection="arts", subjects__contains="arts.example")
    assert {"profile", "bucket"} <= {name for entry in logged for name in entry.changes}


def test_a_site_that_comes_to_match_is_not_changed_unseen(collections, sites, curator):
    shown = as_shown(curator.post(SITES, {"action": "change", "everything": "on"}), "shown")
    make.approved_site(collections["arts"], "http://late.example/")
    page = curator.post(SITES, shown | {"action": "apply", "scope": "page"})
    assert "other sites match now" in page.text
    assert not Site.objects.filter(profile__isnull=False).exists()
    curator.post(SITES, as_shown(page, "shown") | {"action": "apply"})
    assert Site.objects.filter(profile__isnull=False).count() == 3


def test_a_program_changes_sites_and_follows_a_long_change(sites, cast, monkeypatch):
    def change(**given):
        return api.post("/api/v1/sites/change/", given, **JSON)

    api = cast.api("curator")
    assert change(sites=[sites["vote"].pk, sites["seen"].pk], engine="plain").status_code == 403
    assert change(sites=[sites["secret"].pk], engine="plain").status_code == 400
    assert change(matching={"colection": "vote"}, engine="plain").status_code == 400
    assert change(sites=[sites["vote"].pk], bucket="never").status_code == 400
    assert change(sites=[sites["vote"].pk]).status_code == 400
    assert not Task.objects.exists()
    assert change(matching={"collection": "arts"}, engine="plain").json()["tasks"][0]["state"] == "finished"
    monkeypatch.setattr(queue, "SHORT", 1)
    reply = change(sites=[sites["vote"].pk, sites["arts"].pk], scope="page")
    assert reply.status_code == 202
    run_tasks()
    assert [api.get(f"/api/v1/tasks/{task['id']}/").json()["done"] for task in reply.json()["tasks"]] == [1, 1]
    assert Site.objects.get(pk=sites["arts"].pk).profile == Profile("page", engine="plain")
    assert AuditEntry.objects.filter(action__startswith="site").latest("pk").by == "token"


def test_one_question_publishes_in_several_collections_and_launches_none(collections, sites, curator):
    page = curator.post(SITES, {"action": "publish", "everything": "on", "launch": ""})
    assert "Publish 2 records?" in question_of(page)
    confirm(page)
    assert {record.site for record in Record.objects.filter(state="published")} == {sites["vote"], sites["arts"]}
    assert not Site.objects.filter(collection__launched_at__isnull=False).exists()


def test_next_carries_on_into_another_collection(sites, curator, cast):
    queue_up(sites.values())
    assert {case.site for case in rows(curator.get(QUEUE))} == {sites["vote"], sites["arts"]}
    page = curator.post("/staff/collections/arts/quality/next/", follow=True)
    assert page.context["site"] == sites["arts"]
    for expected in ("This site is in Test Election", "Nothing else in the queue"):
        verdict = as_shown(page, "verdict") | {"verdict": "accept", "next": ""}
        page = curator.post(page.request["PATH_INFO"], verdict, follow=True)
        assert expected in page.text
    assert cast.api("curator").post("/api/v1/review-queue/next/").status_code == 204
    assert cast.api("administrator").post("/api/v1/review-queue/next/").json()["site"] == sites["seen"].pk


def test_claims_are_checked_in_each_collection(collections, sites, curator, cast):
    cast.user("curator").roles.create(collection=collections["seen"], name="acquisition")
    queue_up(sites.values())
    page = curator.post(QUEUE, {"action": "claim", "id": list(Case.objects.values_list("pk", flat=True))}, follow=True)
    assert "Claimed: 2" in page.text
    assert "does not allow this in: Seen" in page.text
    assigning = {"action": "assign", "reviewer": cast.user("reviewer").username, "everything": "on"}
    assert "reviewer does not review Arts" in curator.post(QUEUE, assigning, follow=True).text


def test_the_inbox_has_the_mail_of_curated_collections_and_leads_back_to_itself(collections, sites, curator, cast):
    items = {slug: mail(each, slug) for slug, each in collections.items()} | {"": mail(None, "unmatched")}
    assert set(rows(curator.get(INBOX))) == {items["vote"], items["arts"]}
    closed = curator.post(f"/staff/collections/arts/notices/inbox/{items['arts'].pk}/", {"action": "close"})
    assert closed.url == f"{INBOX}?state=pending"
    curator.post(INBOX, {"id": [item.pk for item in items.values()]})
    assert set(Incoming.objects.filter(state="done")) == {items["vote"], items["arts"]}
    administrator = cast.client("administrator")
    address = f"/staff/collections/arts/notices/inbox/{items[''].pk}/"
    assert address in administrator.get(INBOX).text
    filed = administrator.post(address, {"action": "file", "site": sites["secret"].pk}, follow=True)
    assert filed.context["collection"] == collections["secret"]


def test_nominations_are_decided_across_collections(collections, curator):
    for slug, each in collections.items():
        make.nominated_site(each, f"http://{slug}.example/")
    first, second = rows(curator.get(NOMINATIONS))
    assert (
        "all of one collection" in curator.post(NOMINATIONS, {"action": "merge", "everything": "on"}, follow=True).text
    )
    assert curator.post(first.get_absolute_url(), {"action": "approve"}).url == second.get_absolute_url()
    curator.post(NOMINATIONS, {"action": "approve", "id": list(Nomination.objects.values_list("pk", flat=True))})
    assert {site.collection.slug for site in Site.objects.filter(state="approved")} == {"vote", "arts"}


def test_no_list_count_filter_or_export_tells_of_another_collection(collections, sites, curator):
    def shown():
        for address in (SITES, QUEUE, INBOX, NOMINATIONS):
            page = curator.get(address)
            yield page.text + make.body(curator.get(address, {"export": "csv"})).decode()
            yield [each.text(strip=True) for each in LexborHTMLParser(page.text).css("nav.section a")]

    queue_up([sites["vote"]])
    tabs = list(shown())[1]
    secret = collections["secret"]
    queue_up([sites["secret"], sites["arts"]])
    moves.move_to(sites["arts"], secret, None)
    make.listing(sites["vote"], secret, "Secret name")
    make.nominated_site(secret, "http://new.secret.example/")
    mail(secret, "secret")
    retag(secret.sites.all(), ["secret-tag"], [], None)
    after = list(shown())
    assert not [text for text in after[::2] if "secret" in text.lower()]
    assert after[1::2] == [tabs] * 4


def test_publishing_across_does_not_call_a_listing_unapproved(collections, sites, curator):
    make.listing(sites["secret"], collections["arts"], "Theirs")
    question = question_of(curator.post(SITES, {"action": "publish", "everything": "on"}))
    assert "only listed here" in question
    assert "not approved" not in question
