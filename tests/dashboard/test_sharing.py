"""Listing a site in several collections, moving it, and joining twins."""

import json

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse

from access.models import Level, Takedown
from access.policy import launches, permissions
from access.policy.decision import PUBLIC, visible_captures
from access.policy.explanations import standing_of_site
from access.policy.takedowns import take_down
from acquisition.imports.reports import held_captures
from acquisition.models import Capture, Resource
from acquisition.schedule.requests import open_requests
from catalog.models import Record
from catalog.records.edits import Edit, edit_records
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import AuditEntry, Nomination, Site
from collection.nominations.decisions import approve, reconsider
from collection.profiles import Profile
from collection.schema.values import values_of
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from collection.sites import edits, moves, states, twins
from collection.sites.listing_actions import remove_listings
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed
from crawler.rules import make_rule
from dashboard.coverage import coverage
from dashboard.pipeline import funnel
from notification.incoming.intake import receive
from notification.incoming.parser import Mail
from notification.models import Incoming, Notice
from notification.outgoing.rounds import draft_round
from notification.preferences import refused_capture, settings_of
from notification.responses import answers, outcomes
from preservation.closures.reapplication import reapply
from preservation.closures.snapshot import take_snapshot
from tests.access.scene import Scene, days_ago
from tests.support import make, warcs
from tests.support.content_routes import URL
from tests.support.forms import confirm, question_of
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


@pytest.fixture
def other(db):
    return create_collection("other", "Second Shelf", template="election")


@pytest.fixture
def both(cast, other):
    """A curator of both collections."""
    cast.user("curator").roles.create(collection=other, name="curator")
    return cast.client("curator")


@pytest.fixture
def stranger(cast, other):
    """A curator of the other collection alone."""
    cast.user("outsider").roles.create(collection=other, name="curator")
    return cast.client("outsider")


def fresh(site):
    return Site.objects.get(pk=site.pk)


def darken(scene):
    scene.collection.refresh_from_db()
    launches.undo_launch(scene.collection, None)


def is_open(capture):
    return visible_captures(PUBLIC).filter(pk=capture.pk).exists()


def press(client, site, action, **data):
    return client.post(f"/staff/sites/{site.pk}/collections/", {"action": action, **data})


# Listing


def test_a_list_lists_the_site_that_another_collection_has(scene, other):
    rows = b"url,name,type,office\nhttps://www.penny.example,Penny P.,candidate,Senate\nhttp://new.example/,New,,\n"
    report = import_seeds(other, rows, "a.csv", None, Options(approve=True), dry_run=True)
    assert any("1 site is in another collection already (https://www.penny.example/)" in note for note in report.notes)
    for _time in range(2):
        import_seeds(other, rows, "a.csv", None, Options(approve=True))
    listing = scene.site.listings.get()
    assert (listing.collection, other.sites.count(), Record.objects.count()) == (other, 2, 2)
    assert list(values_of([listing])[listing.pk].values()) == [["Senate"]]
    assert coverage(other)[1].sites_captured == 1
    assert [count for _stage, count in funnel(other)] == [2, 2, 1, 1, 0]
    assert AuditEntry.objects.filter(action="listed").count() == 2


def test_a_stranger_lists_a_public_site_but_learns_nothing_of_a_private_one(scene, other, stranger, cast):
    user = cast.user("outsider")
    rows = f"url\n{URL}\n".encode()
    with transaction.atomic():
        import_seeds(other, rows, "a.csv", user, Options(approve=True))
        assert other.sites.get().listing_of == scene.site
        transaction.set_rollback(True)
    darken(scene)
    assert not import_seeds(other, rows, "a.csv", user, Options(approve=True)).notes
    assert Record.objects.filter(site=other.sites.get(listing_of=None)).exists()
    assert "Test Election" not in stranger.get(other.sites.get().get_absolute_url()).text


def test_a_token_for_one_collection_goes_on_getting_sites_of_its_own(scene, other, stranger, cast):
    api = cast.api("outsider", collections=[other])
    nomination = make.nominated_site(other, URL).nominations.get()
    assert api.post(f"/api/v1/nominations/{nomination.pk}/approve/").status_code == 200
    assert not scene.site.listings.exists()


def test_a_site_with_a_seed_that_the_home_lacks_stays_its_own(scene, other):
    site = make.nominated_site(other, URL)
    add_seed(site, "http://second.example/", None)
    approve(site.nominations.all(), None)
    assert not fresh(site).listing_of


def test_a_listings_curator_sees_nothing_private_and_opens_nothing(scene, other, stranger, cast):
    states.update([scene.site.pk], notes="A private note")
    listing = make.listing(scene.site, other)
    scene.policy("opt-in")
    darken(scene)
    launches.launch(other, None)
    page = stranger.get(listing.get_absolute_url()).text
    assert "its home collection is not launched" in page
    assert not any(words in page for words in ("Test Election", "A private note", "/replay/", "Make this its home"))
    assert press(stranger, listing, "move").status_code == 403
    assert stranger.get(f"/staff/sites/{listing.pk}/access/").url == listing.get_absolute_url()
    api = cast.api("outsider")
    as_json = {"content_type": "application/json"}
    assert api.patch(f"/api/v1/permissions/{listing.pk}/", {"override": "public"}, **as_json).status_code == 400
    assert api.post(f"/api/v1/sites/{listing.pk}/seeds/", {"url": "evil.example"}).status_code == 400
    permissions.record_answer([listing.pk], "granted", None)
    assert permissions.permission_of(scene.site).answer == ""
    permissions.record_answer([listing.pk], "refused", None)
    assert permissions.permission_of(scene.site).answer == "refused"


def test_an_owners_restriction_reaches_the_home_through_a_listing_but_never_loosens_it(scene, other):
    listing = make.listing(scene.site, other)
    for days in (90, 30):
        answers.decide([listing.pk], "reading-room", "staff", None, embargo_until=days_ago(-days))
    at_home = permissions.permission_of(fresh(scene.site))
    assert (at_home.answer, at_home.owner_embargo_until) == ("reading-room", days_ago(-90))
    scene.answer("refused")
    answers.decide([listing.pk], "reading-room", "staff", None, lift_embargo=True)
    at_home = permissions.permission_of(fresh(scene.site))
    assert (at_home.answer, at_home.owner_embargo_until) == ("refused", days_ago(-90))
    stopping = settings_of(other)
    stopping.refusal_stops_capture = True
    stopping.save()
    assert list(refused_capture([scene.site.pk, listing.pk])) == [listing.pk]


def test_a_listings_curator_takes_down_the_whole_site(scene, other):
    make.listing(scene.site, other)
    add_seed(scene.site, "http://second.example/", None)
    second = stored_capture(scene.site, {"http://second.example/": "More"})
    take_down(other, None, url=URL, extent="site", reason="The owner rang")
    assert not is_open(scene.capture) and not is_open(second)


def test_a_program_captures_a_listed_site_and_finds_its_record(scene, other, stranger, cast):
    listing = make.listing(scene.site, other)
    api = cast.api("outsider")
    made = api.post("/api/v1/captures/", {"site": listing.pk}).json()
    followed = api.get(f"/api/v1/captures/{made['id']}/").json()
    assert (followed["site"], followed["state"], followed["crawl_settings"]) == (scene.site.pk, "waiting", {})
    for query in (f"site={listing.pk}", "collection=other"):
        assert len(api.get(f"/api/v1/captures/?{query}").json()["results"]) == 2
    assert not api.get("/api/v1/captures/?collection=vote").json()["results"]
    assert api.post(f"/api/v1/captures/{made['id']}/stop/").status_code == 404
    assert len(api.get(f"/api/v1/records/?site={listing.pk}").json()["results"]) == 1
    assert api.get(f"/api/v1/sites/{listing.pk}/").json()["listing_of"] == scene.site.pk


def test_the_owner_hears_from_the_home_alone(scene, other):
    listing = make.listing(scene.site, other)
    listing.producer.contacts.create(address="penny@penny.example")
    permissions.set_policy(other, None, "opt-out")
    assert draft_round(other, other.sites.all(), "notice", None).left_out == {"listed": 1}
    assert not Notice.objects.exists()
    assert not outcomes.unnotified(other.sites.all())


def test_the_access_page_names_only_the_collections_that_show_the_site(scene, other, both, reader):
    assert "Second Shelf" in both.get(f"/staff/sites/{scene.site.pk}/collections/").text
    for _time in range(2):
        assert press(both, scene.site, "list", collection="other").url == other.sites.get().get_absolute_url()
    assert other.sites.get().producer.type.slug == "candidate"
    address = scene.site.record.get_absolute_url()
    assert "Second Shelf" not in reader.get(address).text
    assert "Second Shelf" not in scene.cast.client("reviewer").get(scene.site.get_absolute_url()).text
    launches.launch(other, None)
    assert '<a href="/collections/other/">Second Shelf</a>' in reader.get(address).text
    assert "show the site: Second Shelf" in both.get(f"/staff/sites/{scene.site.pk}/access/").text


def test_a_listing_is_taken_out_put_back_and_kept_apart(scene, other, both):
    listing = make.listing(scene.site, other)
    confirm(press(both, listing, "remove"))
    assert (fresh(listing).state, fresh(listing).listing_of, is_open(scene.capture)) == ("rejected", None, True)
    assert not open_requests().filter(site=listing)
    reconsider(listing.nominations.all(), None)
    approve(listing.nominations.all(), None)
    assert fresh(listing).listing_of == scene.site
    confirm(press(both, listing, "separate"))
    assert fresh(listing).record.state == "draft"
    assert "Join the twins" not in both.get("/staff/").text


def test_listings_follow_a_merge_at_home_and_are_not_merged_with_other_sites(scene, other):
    listing = make.listing(scene.site, other)
    with pytest.raises(ValidationError, match="only listed"):
        merge_sites(make.approved_site(other, "http://own.example/"), listing, None)
    kept = scene.add_site("http://kept.example/")
    merge_sites(scene.site, kept, None)
    assert fresh(listing).listing_of == kept


def test_an_import_adds_to_the_home_but_waits_to_be_released_there(scene, other):
    body = b"<title>Old</title>"
    again = warcs.revisit(f"{URL}again", body)
    warcs.imported(other, warcs.warc(warcs.response(URL, body), again))
    assert other.sites.get().listing_of == scene.site
    capture = held_captures().get()
    assert (capture.site, is_open(capture)) == (scene.site, False)
    assert not Resource.objects.filter(is_orphan=True)


# Moving


def test_all_follows_a_move(scene, other, both, reader):
    site = scene.site
    states.update([site.pk], profile=Profile(scope="page"), notes="A note")
    edits.set_bucket(Site.objects.filter(pk=site.pk), site.collection.buckets.get(slug="weekly"), None)
    notice = answers.log_contact(site, None, channel="email", address="penny@penny.example")
    scene.answer("granted").take_down(f"{URL}gone")
    address = site.record.get_absolute_url()
    asked = press(both, site, "move", collection="other")
    assert "Closes" in question_of(asked) and "1 capture, to the public" in question_of(asked)
    assert fresh(site).collection == scene.collection and not other.sites.exists()
    launches.launch(other, None)
    asked = confirm(asked)
    assert "Nothing opens, and nothing closes" in question_of(asked)
    confirm(asked)
    site = other.sites.get(pk=site.pk)
    assert (site.seeds.get().collection, site.producer.collection, site.bucket.collection) == (other,) * 3
    assert (str(site), site.producer.type.slug, site.profile.scope) == ("Placeholder, Penny", "candidate", "page")
    assert site.producer.contacts.get().address == "penny@penny.example"
    assert Notice.objects.get(pk=notice.pk).collection == Takedown.objects.get().collection == other
    assert set(open_requests().values_list("site", "bucket__collection", "bucket__slug")) == {
        (site.pk, other.pk, "weekly"),
        (site.pk, other.pk, "once"),
    }
    assert is_open(scene.capture) and "Second Shelf" in reader.get(address).text
    assert scene.collection.sites.get().state == Nomination.objects.get(site__collection=scene.collection).state
    assert scene.collection.sites.get().state == "rejected"
    moves.move_to(site, scene.collection, None, keep_listed=True)
    assert (scene.collection.sites.get(), other.sites.get().listing_of) == (site, site)


def test_a_move_keeps_what_the_new_home_asked_for_and_the_owners_mail_follows(scene, other):
    rule = make_rule("include", "host", "files.example")
    listing = make.listing(scene.site, other)
    states.update([scene.site.pk], profile=Profile(max_urls=50, depth=40))
    states.update([listing.pk], profile=Profile(engine="browser", rules=[rule]))
    scene.site.producer.contacts.create(address="penny@penny.example")
    moves.move_to(scene.site, other, None, keep_listed=True)
    assert fresh(scene.site).profile == Profile(engine="browser", rules=[rule], depth=40)
    receive(Mail(b"From: penny@penny.example\r\nSubject: Please stop\r\n\r\nTake it down."))
    assert (Incoming.objects.get().collection, Incoming.objects.get().sites.get()) == (other, scene.site)


def test_the_captures_tab_shows_a_listed_site_to_those_with_a_role_at_home(scene, other, both, stranger):
    make.listing(scene.site, other)
    address = reverse("acquisition:captures", args=[other.slug])
    assert scene.capture.get_absolute_url() in both.get(address).text
    assert scene.capture.get_absolute_url() not in stranger.get(address).text


def test_one_button_shows_a_site_whose_home_is_not_launched(scene, other, both, reader):
    listing = make.listing(scene.site, other, "Penny P.")
    darken(scene)
    launches.launch(other, None)
    assert "Make this its home, to show it" in both.get(listing.get_absolute_url()).text
    asked = press(both, listing, "move")
    assert "Opens" in question_of(asked) and not is_open(scene.capture)
    confirm(asked)
    assert is_open(scene.capture) and fresh(listing).collection == scene.collection
    assert "Test Election" not in reader.get(scene.site.record.get_absolute_url()).text


STRICT = {
    "opt-in": (Level.STAFF, "opt-in", {}),
    "opt-out": (Level.STAFF, "opt-out", {}),
    "deposit": (Level.READING_ROOM, "legal-deposit", {}),
    "embargo": (Level.STAFF, "open", {"embargo_until": days_ago(-400)}),
    "rolling embargo": (Level.STAFF, "open", {"embargo_days": 36_000}),
}


@pytest.mark.parametrize("case", STRICT)
def test_a_move_does_not_get_round_a_policy(scene, other, case):
    level, policy, details = STRICT[case]
    scene.policy(policy, **details)
    launches.launch(other, None)
    assert moves.move_to(fresh(scene.site), other, None).gained
    assert standing_of_site(fresh(scene.site)).level == level


@pytest.mark.parametrize(
    "case", ["opt-in", "dark", *(pytest.param(each, marks=pytest.mark.long) for each in STRICT if each != "opt-in")]
)
@pytest.mark.parametrize("step", ["move", "join"])
def test_what_a_move_or_a_join_closes_outlasts_a_restore(scene, other, case, step):
    level, policy, details = STRICT.get(case, (Level.STAFF, "open", {}))
    permissions.set_policy(other, None, policy, **details)
    home = make.approved_site(other, URL) if step == "join" else None
    publish_collection(other, None)
    if case == "dark":
        launches.undo_launch(other, None)
    else:
        launches.launch(other, None)
    with transaction.atomic():
        twins.join(scene.site, home, None) if home else moves.move_to(scene.site, other, None)
        assert not is_open(scene.capture)
        snapshot = json.loads(json.dumps(take_snapshot(), default=str))
        transaction.set_rollback(True)
    assert is_open(scene.capture)
    assert reapply(snapshot)
    assert standing_of_site(fresh(scene.site)).level == level


# Joining


def test_today_offers_to_join_twins_and_nothing_is_lost_or_opened(scene, other, both, reader):
    twin = make.approved_site(other, URL, "Penny P.", "candidate", office="Senate")
    add_seed(twin, "http://second.example/", None)
    edits.set_bucket(Site.objects.filter(pk=twin.pk), other.buckets.get(slug="daily"), None)
    edit_records(Record.objects.filter(site=twin), lambda record: Edit({"abstract": "Draft words"}), None)
    unseen = stored_capture(twin, {URL: "Unseen"})
    permissions.set_owner_embargo([twin.pk], days_ago(1), None)
    assert "1 site is captured twice" in both.get("/staff/").text
    assert "has this site too" in both.get(twin.get_absolute_url()).text
    pair = f"{twin.pk}-{scene.site.pk}"
    assert pair in both.get("/staff/twins/").text
    asked = both.post("/staff/twins/", {"pair": pair})
    assert "is withheld" in question_of(asked) and "Nothing opens" in question_of(asked)
    assert fresh(twin).state == "approved"
    confirm(asked)
    listing = scene.site.listings.get()
    assert set(scene.site.captures.all()) == {scene.capture, unseen}
    assert is_open(scene.capture) and not is_open(unseen)
    assert (str(listing), list(values_of([listing])[listing.pk].values())) == ("Penny P.", [["Senate"]])
    assert open_requests().filter(site=listing, bucket__slug="daily").exists()
    assert not open_requests().filter(site=scene.site, bucket__collection=other).exists()
    assert scene.site.seeds.count() == listing.seeds.count() == 2
    assert scene.site.events.filter(private_text__contains="Draft words").exists()
    assert "Draft words" not in reader.get(scene.site.record.get_absolute_url()).text
    assert listing.get_absolute_url() in both.get(twin.get_absolute_url()).text
    assert "captured twice" not in both.get("/staff/").text
    assert both.post("/staff/twins/", {"pair": pair}).status_code == 302  # a second press


def test_many_are_joined_but_for_one_that_would_close(scene, other, both):
    second = scene.add_site("http://second.example/")
    stored_capture(second, {second.url: "Second"})
    homes = [make.approved_site(other, site.url) for site in (scene.site, second)]
    pairs = [f"{homes[0].pk}-{scene.site.pk}", f"{second.pk}-{homes[1].pk}"]  # the second into a draft
    done = confirm(both.post("/staff/twins/", {"pair": pairs}), follow=True)
    assert "1 site is joined. 1 is left." in done.text
    assert (fresh(homes[0]).state, fresh(second).state, second.captures.count()) == ("merged", "approved", 1)


def test_the_stricter_answer_wins_and_the_old_record_redirects(scene, cast, reader):
    twin = scene.twin()
    edit_records(Record.objects.filter(site=twin), lambda record: Edit({"abstract": "Public words"}), None)
    scene.answer("granted").answer("reading-room", twin)
    api = cast.api("administrator")
    assert api.get(f"/api/v1/sites/{twin.pk}/twins/").json() == {"twins": [scene.site.pk]}
    for dry_run in (True, False):
        assert fresh(twin).state == "approved"
        assert api.post(f"/api/v1/sites/{twin.pk}/join/", {"into": scene.site.pk, "dry_run": dry_run}).json()["gained"]
    assert permissions.permission_of(scene.site).answer == "reading-room"
    assert reader.get(twin.record.get_absolute_url()).url == scene.site.record.get_absolute_url()
    assert fresh(scene.site).record.abstract == "Public words"


def test_only_a_curator_of_both_joins_or_moves(scene, other, stranger, cast):
    twin = make.approved_site(other, URL)
    User.objects.get(username="outsider").roles.create(collection=scene.collection, name="reviewer")
    assert twin.url not in stranger.get("/staff/twins/").text
    assert stranger.post("/staff/twins/", {"pair": f"{twin.pk}-{scene.site.pk}"}).status_code == 404
    api = cast.api("outsider")
    assert api.post(f"/api/v1/sites/{twin.pk}/join/", {"into": scene.site.pk}).status_code == 403
    assert api.post(f"/api/v1/sites/{twin.pk}/move/", {"collection": "vote"}).status_code == 403
    with pytest.raises(ValidationError, match="Join the two"):
        moves.move_to(twin, scene.collection, None)
    assert not remove_listings(Site.objects.all(), None)
    assert Capture.objects.get().site == scene.site
