from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from access.models import Level, UnlistedLink
from access.policy import permissions
from acquisition.models import Capture
from acquisition.schedule.outcomes import call_off_held
from acquisition.schedule.requests import open_requests
from catalog.models import Record
from catalog.records.publication import publish, publish_collection
from catalog.records.refresh import refresh_all
from collection.lifecycle import close, create_collection, update_collection
from collection.models import AuditEntry, Collection, Site
from collection.nominations.decisions import reject
from collection.sites import twins
from collection.sites.merge import merge_sites
from collection.sites.seed_keys import seed_key
from collection.sites.states import deactivate
from dashboard.archive_now import batches
from dashboard.archive_now.pasted import read_addresses
from dashboard.archive_now.progress import entries_of
from dashboard.pipeline import by_last_capture
from qa.checks.runner import check_waiting
from qa.models import Finding
from qa.remedies.actions import recapture
from tests.support import make
from tests.support.web import small_site
from tests.testweb.casebook import page

pytestmark = pytest.mark.both_databases
ARTICLES = [f"https://news.example/2026/story-{number}" for number in range(3)]


def paste(collection, *urls, by=None):
    return batches.archive_now(read_addresses("\n".join(urls)), collection, by)


def scopes(link):
    return [(each.capture.crawl_settings["scope"], each.capture.seed_url) for each in link.pages.exclude(capture=None)]


def a_week_passes():
    UnlistedLink.objects.update(created_at=timezone.now() - timedelta(7))
    Capture.objects.update(state=Capture.State.FINISHED, attempt=1)


def test_articles_of_one_paper_are_one_site_with_no_schedule(collection):
    update_collection(collection, None, default_bucket=collection.buckets.get(slug="weekly"))
    link = paste(collection, *ARTICLES, "htp://typo")
    site = Site.objects.get()
    assert (str(site), site.state, [seed.url for seed in site.seeds.all()]) == ("news.example", "approved", ARTICLES)
    assert scopes(link) == [("page", url) for url in ARTICLES] and not open_requests().exists()
    assert [entry.state for entry in entries_of(link, None)] == ["left-out", *["under-way"] * 3]
    assert site.events.filter(kind="link-shared").count() == 1
    logged = str(list(AuditEntry.objects.values()))
    assert "link-shared" in logged and link.key not in logged


def test_owners_on_one_host_are_kept_apart(collection):
    posts = ["x.com/ann/status/1", "x.com/ann/status/2", "x.com/bob/status/3", "bit.ly/Ab1c", "bit.ly/Zz9y"]
    link = paste(collection, *posts, "uni.example/~ann/", "uni.example/~ann/cv.html", "uni.example/~bob/cv.html")
    sites = [each.site_id for each in link.pages.all()]
    assert [sites.index(pk) for pk in sites] == [0, 0, 2, 3, 4, 5, 5, 7]
    assert scopes(link)[5] == ("directory", "http://uni.example/~ann/")


def test_a_front_page_means_the_site_and_its_articles_go_under_it(collection):
    link = paste(collection, ARTICLES[0], "https://news.example/index.html?utm_medium=x")
    assert scopes(link) == [("page", ARTICLES[0]), ("host", "https://news.example/")]
    assert Site.objects.get().seeds.count() == 1 and not any(entry.can_widen for entry in entries_of(link, None))


def test_a_second_press_changes_nothing_and_next_week_captures_afresh(collection, cast):
    first = paste(collection, *ARTICLES, by=cast.user("curator"))
    assert paste(collection, *reversed(ARTICLES), by=cast.user("curator")) == first
    assert paste(collection, *ARTICLES, by=cast.user("acquisition")) != first and Capture.objects.count() == 3
    a_week_passes()
    later = paste(collection, ARTICLES[0], "https://news.example/new", by=cast.user("curator"))
    assert Capture.objects.count() == 5 and Site.objects.get().seeds.count() == 4
    assert not {each.capture for each in first.pages.all()} & {each.capture for each in later.pages.all()}


def test_widening_keeps_the_site_and_its_answer(collection, cast):
    link = paste(collection, *ARTICLES)
    site = Site.objects.get()
    permissions.record_answer([site.pk], "reading-room", None)
    for _click in range(2):
        cast.client("curator").post(f"/staff/links/{link.pk}/change/", {"widen": link.pages.last().pk})
    assert scopes(link)[3:] == [("host", "https://news.example/")]
    assert (Site.objects.get().url, Site.objects.get().permission.answer) == ("https://news.example/", "reading-room")


def states(link):
    return [entry.state for entry in entries_of(link, None)]


def test_published_single_pages_take_nothing_new_into_the_open(collection):
    link = paste(collection, ARTICLES[0])
    publish_collection(collection, None)
    later = paste(collection, ARTICLES[1]).pages.get()
    assert later.capture.is_unlisted and [seed.url for seed in later.site.seeds.all()] == ARTICLES[:1]
    whole = batches.widen(link.pages.get(), None)
    assert whole.site != later.site and not whole.site.published_at


def test_an_article_of_a_published_site_is_unlisted_until_a_curator_opens_it(collection, cast, web, replay):
    server = web(small_site() | {"/story": page("<title>A storm</title>")})
    make.public_capture(collection, server.url())
    link = paste(collection, server.url("/story"))
    make.run_capture(link.pages.get().capture_id)
    check_waiting()
    address = f"/web/2020id_/{server.url('/story')}"
    assert states(link) == ["shared"] and replay.get(address).status_code == 404
    curator = cast.client("curator")
    assert "Add 1 page to its published site" in curator.get(link.get_absolute_url()).text
    asked = curator.post(f"/staff/links/{link.pk}/publish/", {"unlisted": ""})
    assert states(link) == ["shared"]
    curator.post(f"/staff/links/{link.pk}/publish/", {"unlisted": "", "confirmed": asked.context["question"].mark})
    assert states(link) == ["public"] and replay.get(address, follow=True).status_code == 200


@pytest.mark.parametrize("level", [Level.STAFF, Level.READING_ROOM])
def test_a_restriction_in_another_collection_closes_the_link(collection, cast, web, reader, replay, level):
    server = web()
    theirs = make.approved_site(create_collection("secret"), server.url())
    link = paste(collection, server.url("/news"), by=cast.user("curator"))
    shared = link.pages.get()
    make.run_capture(shared.capture_id)
    address = f"/web/20200101000000{shared.key}id_/{shared.url}"
    for override, is_open in ((level, False), (None, True)):
        permissions.set_override([theirs.pk], override, "Threats", None)
        assert ("/news" in reader.get(link.address).text) == (replay.get(address).status_code != 404) == is_open
        assert ("restricted" in entries_of(link, None)[0].why) != is_open


def test_a_restriction_of_some_articles_holds_for_the_next(collection):
    first = paste(collection, ARTICLES[0]).pages.get().site_id
    permissions.set_override([first], Level.STAFF, "Threats", None)
    permissions.set_embargo([first], None, days=9)
    close(collection, None)
    passed_on = paste(None, ARTICLES[1]).pages.get().site.permission
    assert (passed_on.override, passed_on.embargo_days) == (Level.STAFF, 9)


def test_recapturing_an_article_takes_that_page_into_the_same_link(collection):
    make.approved_site(collection, "https://news.example/")
    link = paste(collection, ARTICLES[0])
    a_week_passes()
    first = link.pages.get().capture
    for _click in range(2):
        recapture(first, None)
    assert scopes(link) == [("page", ARTICLES[0])] * 2 and Capture.objects.count() == 2


def test_the_form_says_where_a_link_would_stay_closed_and_offers_another_way(collection, cast):
    client = cast.client("administrator")
    assert "and share at once" not in client.get("/staff/archive-now/?collection=vote").text
    permissions.set_policy(collection, None, "opt-out")
    form = client.get("/staff/archive-now/?collection=vote").text
    assert "days of notice" in form and 'value="">Use “Archived pages”, and share at once' in form
    client.post("/staff/archive-now/", {"addresses": ARTICLES[0], "collection": ["vote", ""]})
    assert UnlistedLink.objects.get().collection.policy == "open"


@pytest.mark.parametrize("is_active", [True, False])
def test_a_page_of_a_held_site_goes_under_it_and_changes_nothing(collection, is_active):
    site = make.approved_site(collection, "https://news.example/")
    if not is_active:
        deactivate(Site.objects.all(), None)
    before = list(Site.objects.values("url", "profile", "bucket", "state")), list(open_requests())
    link = paste(None, ARTICLES[0])
    call_off_held()
    assert (link.collection.slug, link.pages.get().capture.site) == ("archived-pages", site)
    assert (list(Site.objects.values("url", "profile", "bucket", "state")), list(open_requests())) == before
    assert site.seeds.count() == 1 and link.pages.get().capture.state == "waiting"


def test_a_strangers_site_is_not_touched_but_its_owners_refusal_holds(collection, cast):
    theirs = make.approved_site(create_collection("secret"), "https://news.example/")
    permissions.record_answer([theirs.pk], "refused", None)
    link = paste(collection, ARTICLES[0], by=cast.user("curator"))
    assert link.pages.get().site.collection == collection and not theirs.captures.exists()


@pytest.mark.parametrize(
    "ending", [lambda c: deactivate(c.sites.all(), None), lambda c: close(c, None)], ids=["inactive", "closed"]
)
def test_a_refusal_of_some_articles_holds_for_the_next(collection, ending):
    permissions.record_answer([paste(collection, ARTICLES[0]).pages.get().site_id], "refused", None)
    ending(collection)
    assert paste(None, ARTICLES[1]).pages.get().site.permission.answer == "refused"


def test_an_article_does_not_hide_that_its_site_failed(collection):
    site = make.approved_site(collection, "https://news.example/")
    site.captures.create(state="failed", crawl_settings={})
    paste(collection, ARTICLES[0])
    assert list(by_last_capture(Site.objects.all(), "failed")) == [site]


def test_another_collections_site_is_listed_and_no_twin_is_made(collection):
    home = make.approved_site(create_collection("other"), "https://news.example/")
    link = paste(collection, "news.example")
    assert collection.sites.get().listing_of == home == link.pages.get().capture.site
    close(home.collection, None)
    assert paste(collection, ARTICLES[0]).pages.get().capture.site == home and Record.objects.count() == 1


def test_a_listing_opens_nothing_that_its_home_keeps_closed(collection, cast, web, reader):
    server = web()
    make.listing(make.approved_site(create_collection("secret"), server.url()), collection)
    link = paste(collection, server.url("/news"), by=cast.user("curator"))
    make.run_capture(link.pages.get().capture_id)
    shown = cast.client("curator").get(link.get_absolute_url()).text
    assert "belongs to another collection" in shown and "Secret" not in shown
    assert "/news" not in reader.get(link.address).text


def test_an_article_of_a_listed_public_site_can_be_shared_but_not_opened(collection, cast, web, reader):
    server = web()
    make.listing(make.public_capture(create_collection("theirs"), server.url()).site, collection)
    link = paste(collection, server.url("/news"), by=cast.user("curator"))
    make.run_capture(link.pages.get().capture_id)
    cast.client("curator").post(f"/staff/links/{link.pk}/publish/", {"unlisted": ""})
    assert states(link) == ["shared"] and "/news" in reader.get(link.address).text


def test_what_cannot_be_captured_says_why_and_can_be_tried_again(collection):
    permissions.set_policy(collection, None, "opt-in", capture_needs_permission=True)
    reject(make.nominated_site(collection, "http://spam.example/").nominations.all(), None, "Spam")
    link = paste(collection, ARTICLES[0], "spam.example")
    waiting, rejected = entries_of(link, None)
    assert "owner's permission" in waiting.why and "rejected" in rejected.why and not Capture.objects.exists()
    permissions.record_answer([waiting.page.site_id], "granted", None)
    batches.try_again(waiting.page, None)
    assert scopes(link) == [("page", ARTICLES[0])]


def test_a_merge_takes_the_links_pages_along(collection):
    link = paste(collection, ARTICLES[0])
    kept = make.approved_site(collection, "https://paper.example/")
    merge_sites(link.pages.get().site, kept, None)
    assert link.pages.get().site == kept == link.pages.get().capture.site


def test_publishing_a_site_opens_only_the_pages_that_it_was_made_of(collection, cast, web):
    paper, blog = (web(small_site() | {"/story": page("A storm")}) for _port in range(2))
    make.approved_site(collection, paper.url())
    link = paste(collection, paper.url("/story"), blog.url("/story"))
    for each in link.pages.all():
        make.run_capture(each.capture_id)
    check_waiting()
    curator = cast.client("curator")
    assert "published site" not in curator.get(link.get_absolute_url()).text
    publish_collection(collection, None, despite_findings=True)
    assert states(link) == ["shared", "public"]
    assert "Add 1 page to its published site" in curator.get(link.get_absolute_url()).text


@pytest.mark.parametrize("has_arrived", [True, False])
@pytest.mark.parametrize("is_join", [True, False])
def test_a_merge_or_a_join_leaves_pages_unlisted(collection, web, reader, has_arrived, is_join):
    server = web()
    link = paste(collection, server.url("/news"))
    shared = link.pages.get()
    home = create_collection("other") if is_join else collection
    kept = make.approved_site(home, server.url())
    publish(home, Record.objects.filter(site=kept), None, launching=True)
    if has_arrived:
        make.run_capture(shared.capture_id)
    if is_join:
        kept.seeds.create(collection=home, url=shared.url, key=seed_key(shared.url))
    (twins.join if is_join else merge_sites)(shared.site, kept, None)
    if not has_arrived:
        make.run_capture(shared.capture_id)
    assert states(link) == ["shared"] and "/news" in reader.get(link.address).text


def test_where_pages_go_when_no_collection_is_chosen(collection, cast):
    assert paste(None, ARTICLES[0], by=cast.user("curator")).collection == collection
    permissions.set_policy(collection, None, "legal-deposit")
    general = paste(None, "a.example/b", by=cast.user("administrator")).collection
    assert (general.slug, general.policy, general.launched_at) == ("archived-pages", "legal-deposit", None)
    close(collection, None)
    with pytest.raises(ValidationError, match="closed"):
        paste(Collection.objects.get(slug="vote"), ARTICLES[1])


def test_an_article_does_not_stand_for_its_site(collection, web, reader):
    story = page("<title>A storm</title><p>" + " ".join(f"thunder{letter * 3}" for letter in "abcdefghijklmn"))
    front = page("<title>The Daily</title><p>" + " ".join(f"welcome{letter * 3}" for letter in "abcdefghijklmn"))
    server = web(small_site() | {"/": front, "/story": story})
    whole = make.public_capture(collection, server.url())
    check_waiting()
    make.run_capture(paste(collection, server.url("/story")).pages.get().capture_id)
    check_waiting()
    refresh_all(collection)
    assert (Record.objects.get().title, Record.objects.get().source_id) == ("The Daily", whole.pk)
    assert not Finding.objects.filter(code="content-drift").exists()
    assert "/story" not in reader.get("/collections/vote/sites/").text


def test_a_curator_adds_and_captures_in_one_step_and_a_nominator_cannot(collection, cast):
    for who in ("curator", "nominator"):
        cast.client(who).post("/staff/collections/vote/nominate/", {"url": f"{who}.example", "add": ""})
    assert [(site.state, site.captures.count()) for site in Site.objects.order_by("pk")] == [
        ("approved", 1),
        ("nominated", 0),
    ]


def test_the_api_makes_widens_and_revokes(collection, cast):
    api = cast.api("acquisition")
    made = api.post(
        "/api/v1/unlisted-links/", {"urls": [ARTICLES[0], "nonsense"]}, content_type="application/json"
    ).json()
    assert [each["state"] for each in made["pages"]] == ["left-out", "under-way"] and api.get(made["link"]).text
    address = f"/api/v1/unlisted-links/{made['id']}/"
    assert api.post(address + "widen/", {"page": made["pages"][1]["id"]}).json()["pages"][2]["is_one_page"] is False
    assert api.post(address + "revoke/").json()["revoked_at"] and api.get(made["link"]).status_code == 404
    assert api.post(address + "widen/", {"page": made["pages"][0]["id"]}).status_code == 400
