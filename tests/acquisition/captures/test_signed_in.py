"""Captures that sign in, from the form in which a curator enters the password to who may see the result."""

import json
import pickle
import shutil

import pytest
from django.core import serializers
from django.core.management import call_command
from django.db import transaction

from access.policy.decision import PUBLIC, visible_resources
from acquisition.models import Capture, Patch, Resource
from acquisition.patches.orders import request_patch
from appraisal.analysis import surveys
from appraisal.models import SignInTrial, SiteLinks
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Event, SitePassword
from collection.sites.credentials import credentials_for, remove_password, set_password
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed
from crawler.patching import Wanted
from preservation.closures.reapplication import reapply
from preservation.closures.snapshot import take_snapshot
from qa.checks.runner import check_waiting
from tests.acquisition.dispatching import ask, until, workers  # noqa: F401
from tests.appraisal.steps import run_due_jobs, without_pauses
from tests.crawler.browsing import browsers  # noqa: F401
from tests.qa.steps import run_patches
from tests.support import make, warcs
from tests.support.forms import confirm, question_of
from tests.support.members import PASSWORD, USER, Club, html, written_to


@pytest.fixture
def club():
    return Club()


@pytest.fixture
def site(collection, web, club):
    without_pauses(collection)
    site = make.approved_site(collection, web(club).url())
    set_password(site, USER, PASSWORD, None, sign_in_page="/door")
    return site


def public_rows(capture):
    return visible_resources(PUBLIC).filter(capture=capture).count()


def put(cast, who, capture, route, **values):
    answer = cast.api(who).put(f"/api/v1/captures/{capture.pk}/{route}/", values, content_type="application/json")
    assert answer.status_code == 200


def open_up(cast, capture):
    put(cast, "curator", capture, "staff-only", staff_only=False)
    assert public_rows(capture)


@pytest.mark.both_databases
def test_on_a_public_site_it_stays_closed_until_a_curator_opens_it(collection, cast, site, club, replay, workers):  # noqa: F811
    club.private["/"] += "<a href=http://friend.example/>A friend</a>"
    publish_collection(collection, None)
    capture = ask(collection, site.url, site=site, engine="plain")
    until(workers(), capture, state="finished")
    call_command("rebuild_index", collection=collection.slug)
    surveys.catch_up(collection)
    address = f"/web/2001id_/{site.url}notes/1"
    assert replay.get(address).status_code in (403, 404) and not public_rows(capture)
    assert not SiteLinks.objects.get().links
    put(cast, "reviewer", capture, "withheld", withheld=False)
    assert not public_rows(capture)

    client = cast.client("curator")
    assert "Open the capture" in client.get(capture.get_absolute_url()).text
    page = client.post(f"/staff/captures/{capture.pk}/open/")
    assert "Opens to the public" in question_of(page) and "/notes/1" in question_of(page)
    assert not public_rows(capture)
    confirm(page)
    assert b"Secret minutes 1" in make.body(replay.get(address))
    assert Event.objects.get(kind="opened").actor == cast.user("curator")
    surveys.catch_up(collection)
    assert SiteLinks.objects.get().links
    assert not public_rows(make.capture(site))


def test_no_secret_is_stored_or_shown(cast, site, club, settings):
    client, api = cast.client("curator"), cast.api("curator")
    pasted = f"club={club.grant()}"
    form = f"/staff/sites/{site.pk}/password/"
    seen = client.post(form, {"cookies": pasted, "username": USER}).text
    assert "Give either cookies" in seen
    for given in ({"cookies": pasted}, {"username": USER, "password": PASSWORD, "sign_in_page": "/door"}):
        seen += client.post(form, given, follow=True).text + client.get(form).text
        capture = make.capture(site)
        assert capture.state == "finished" and capture.url_count > 5
        seen += "".join(
            api.get(f"/api/v1/{route}/").text for route in ("sites", "captures", f"sites/{site.pk}/timeline")
        )
        seen += serializers.serialize("json", [*SitePassword.objects.all(), *Capture.objects.all()])
        seen += (written_to(settings.CAPTURES_DIR) + written_to(settings.SESSIONS_DIR)).decode("latin-1")
        seen += repr(pickle.loads(pickle.dumps(credentials_for([site.pk]))))
    assert "Secret minutes" in seen and not [each for each in (*club.sessions, "ouvre") if each in seen]


def test_one_try_holds_until_a_person_acts(cast, site, club, settings):
    good = make.capture(site)
    club.password = "another"
    request_patch(good, [Wanted(f"{site.url}notes/9")], None)
    run_patches()
    assert "wrong password" in Patch.objects.get().message
    shutil.rmtree(settings.SESSIONS_DIR)
    later = make.capture(site)
    check_waiting()
    assert (later.state, len(club.tries)) == ("failed", 2)
    assert list(later.findings.values_list("code", "subject")) == [("sign-in-failed", "wrong-password")]
    client = cast.client("curator")
    assert "Captures of this site are stopped" in client.get(site.get_absolute_url()).text
    assert f"/staff/sites/{site.pk}/sign-in/" in client.get(f"/staff/captures/{later.pk}/review/").text
    assert Event.objects.filter(kind="sign-in-failed").count() == 1

    set_password(site, USER, "another", None, sign_in_page="/door")
    assert make.capture(site).state == "finished"


def test_a_new_secret_key_stops_captures_and_says_so(site, club, settings):
    settings.SECRET_KEY = "another"
    assert "secret key has changed" in make.capture(site).message and not club.tries


def test_a_seed_that_is_added_later_gets_no_secret(site, web):
    other = web()
    add_seed(site, other.url(), None)
    assert make.capture(site).signed_in
    assert other.log and not [request for request in other.log if "club=" in request.headers.get("cookie", "")]


def test_a_merge_opens_nothing(collection, site, web):
    capture = make.capture(site)
    kept = make.public_capture(collection, web().url()).site
    merge_sites(kept=kept, merged=site, actor=None)
    assert Capture.objects.get(pk=capture.pk).site == kept and not public_rows(capture)


def test_an_open_capture_takes_nothing_from_one_that_signed_in(collection, site, club):
    club["/"] = html("Welcome, all. <a href=/notes/1>Minutes</a>")
    publish_collection(collection, None)
    private = make.capture(site)
    remove_password(site, None)
    public = make.capture(site)
    assert public_rows(public) and not public.resources.filter(original__capture=private)

    set_password(site, USER, PASSWORD, None, sign_in_page="/door")
    request_patch(public, [Wanted(f"{site.url}notes/2")], None)
    run_patches()
    assert public.resources.get(url=f"{site.url}notes/2").status == 302 and len(club.tries) == 1


def test_a_patch_closes_an_opened_capture_again(collection, cast, site, club):
    capture = make.capture(site)
    publish_collection(collection, None)
    open_up(cast, capture)
    club.private["/notes/9"] = "Later secrets"
    request_patch(capture, [Wanted(f"{site.url}notes/9"), Wanted(f"{site.url}logout")], None)
    run_patches()
    assert capture.resources.get(url=f"{site.url}notes/9").status == 200 and not club.changes
    assert not public_rows(capture) and Event.objects.filter(kind="closed")


def test_a_restore_does_not_open_it(collection, cast, site):
    capture = make.capture(site)
    publish_collection(collection, None)
    snapshot = json.loads(json.dumps(take_snapshot(), default=str))
    open_up(cast, capture)
    with transaction.atomic():
        assert any("for staff only" in line for line in reapply(snapshot))
    assert not public_rows(capture)


def test_its_warc_file_is_closed_wherever_it_is_imported(site):
    capture = make.capture(site)
    other = create_collection("other")
    make.approved_site(other, site.url)
    source = warcs.imported(other, next(capture.folder.glob("*.warc.gz")).read_bytes())
    secret = html(Club().nav + Club().private["/notes/1"]).body
    warcs.imported(other, warcs.warc(warcs.response(site.url), warcs.revisit(f"{site.url}guess", secret)), "b.warc.gz")
    publish_collection(other, None)
    assert source.captures.get().staff_only and not public_rows(source.captures.get())
    assert Resource.objects.filter(digest=warcs.digest(secret), capture=source.captures.get())
    assert Resource.objects.get(url=f"{site.url}guess").is_orphan


@pytest.mark.usefixtures("browsers")
def test_trying_shows_a_picture_and_lets_captures_try_again(cast, site, club, monkeypatch):
    monkeypatch.setenv("GLEANERY_BROWSERS", "2")
    client = cast.client("curator")
    address = f"/staff/sites/{site.pk}/sign-in/"
    pictures = set()
    for club.password, words, tries in (("another", "wrong password", 1), (PASSWORD, "Signing in works", 2)):
        client.post(address)
        assert "is signing in" in client.post(address, follow=True).text
        run_due_jobs()
        assert words in client.get(address).text and len(club.tries) == tries
        assert bool(SitePassword.objects.get().failure) == (tries == 1)
        pictures.add(client.get(f"{address}picture.jpg").content)
    assert len(pictures) == 2 and all(picture.startswith(b"\xff\xd8") for picture in pictures)
    remove_password(site, None)
    assert not SignInTrial.objects.exists()
