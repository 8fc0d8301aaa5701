"""Test captures, a capture's page and the monitor, on the pages and through the API."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from access.policy.decision import PUBLIC, visible_captures
from acquisition.captures import control, trial_captures
from acquisition.models import Capture
from acquisition.tasks import discard_forgotten_tests
from acquisition.worker import claims
from archive_site.runtime.wait_for_captures import wait_for_captures
from catalog.records.publication import publish_collection
from crawler.rules import make_rule
from tests.acquisition.dispatching import ask, chain
from tests.support import make
from tests.support.forms import confirm
from tests.testweb.casebook import page


@pytest.fixture
def tried(collection, web):
    """A test capture of a site that is larger than a test."""
    links = "".join(f"<a href=/{n}>On</a>" for n in range(1, 60))
    pages = chain(60) | {"/": page(f"{links}<a href=http://elsewhere.example/>Away</a><img src=gone.gif>")}
    site = make.approved_site(collection, web(pages).url())
    return make.run_capture(trial_captures.start_test(site, None, make.WITHOUT_PAUSES).pk)


def test_a_test_is_small_never_public_and_no_original(tried, collection):
    trial_captures.keep_test(tried, None)
    publish_collection(collection, None)
    assert (tried.state, tried.url_count) == ("finished", trial_captures.MAX_URLS)
    assert not visible_captures(PUBLIC).exists()
    assert not make.capture(tried.site).resources.exclude(original=None).exists()


def test_a_test_shows_the_rules_that_took_and_left(tried, cast):
    shown = cast.client("curator").get(tried.get_absolute_url())
    rules = {(fate.value, line.rule) for fate, lines in shown.context["by_rule"] for line, _count in lines}
    assert rules >= {
        ("taken", "within-host"),
        ("left", "outside-host"),
        ("unreached", "max_urls"),
        ("error", "requisite"),
    }
    assert "It is not on a seed&#x27;s host." in shown.text


def test_the_log_is_searched_on_the_page_and_through_the_api(tried, cast):
    client, address = cast.client("cataloguer"), reverse("acquisition:capture_log", args=[tried.pk])
    assert [line.rule for line, _ in client.get(address, {"q": "ELSEWHERE"}).context["lines"]] == ["outside-host"]
    assert b"gone.gif" in make.body(client.get(address, {"fate": "error", "export": "csv"}))
    assert "Nothing matches" in client.get(address, {"page": "none"}).text
    raw = make.body(client.get(reverse("acquisition:capture_log_file", args=[tried.pk])))
    assert raw == (tried.folder / "crawl.log").read_bytes()
    found = cast.api("curator").get(f"/api/v1/captures/{tried.pk}/log/", {"fate": "taken", "page_size": 2}).json()
    assert found["next"] and [line["rule"] for line in found["results"]] == ["prerequisite", "seed"]


def test_discarding_removes_a_test_and_nothing_else(tried, cast, django_capture_on_commit_callbacks):
    real = make.capture(tried.site)
    with pytest.raises(ValidationError):
        trial_captures.discard_test(real, None)
    with django_capture_on_commit_callbacks(execute=True):
        confirm(
            cast.client("curator").post(reverse("acquisition:decide_on_test", args=[tried.pk]), {"action": "discard"})
        )
    assert Capture.objects.get() == real and not tried.folder.parent.exists() and real.folder.exists()
    assert tried.site.events.filter(kind="test-discarded", actor__username="curator").exists()


@pytest.mark.parametrize(("days", "is_kept", "stays"), [(29, False, True), (31, True, True), (31, False, False)])
def test_a_forgotten_test_is_discarded(collection, days, is_kept, stays):
    trial_captures.start_test(make.approved_site(collection), None)
    Capture.objects.update(state="failed", finished_at=timezone.now() - timedelta(days), is_kept=is_kept)
    discard_forgotten_tests()
    assert Capture.objects.exists() == stays


def test_only_an_approved_site_is_tested_and_once_at_a_time(collection, cast):
    api, site = cast.api("curator"), make.approved_site(collection)
    first, second = (api.post("/api/v1/captures/", {"site": site.pk, "is_test": True}).json() for _ in range(2))
    assert first["is_test"] and first["id"] == second["id"]
    with pytest.raises(ValidationError, match="Approve"):
        trial_captures.start_test(make.nominated_site(collection, "http://nominated.example/"), None)


def test_scope_is_answered_for_addresses_as_typed(collection, cast):
    site = make.nominated_site(collection, "http://site.example/")
    assert trial_captures.check_scope(site, " WWW.Site.example/news ").in_scope
    verdict = cast.api("curator").get("/api/v1/scope/", {"site": site.pk, "url": "cdn.example/a.png"}).json()
    assert (verdict["in_scope"], verdict["rule"], verdict["as_requisite"]) == (False, "outside-host", True)
    refused = cast.client("curator").get(reverse("acquisition:scope", args=[site.pk]), {"url": "mailto:a@b.example"})
    assert refused.context["form"].errors["url"]


def test_an_adopted_trap_is_left_out_next_time(collection, cast, web):
    loop = page("<a href=more/>More</a>")
    server = web({"/" + "more/" * n: loop for n in range(9)})
    capture, client = make.capture(make.approved_site(collection, server.url())), cast.client("reviewer")
    (trap,) = cast.api("curator").get(f"/api/v1/captures/{capture.pk}/reports/").json()["traps"]
    assert "Adopt as a rule" in client.get(capture.get_absolute_url()).text
    for pattern in (".", trap["pattern"], trap["pattern"]):
        shown = client.post(reverse("acquisition:adopt_trap", args=[capture.pk]), {"pattern": pattern}, follow=True)
    assert "In the profile" in shown.text and capture.site.events.filter(kind="rule-adopted").count() == 1
    assert not trial_captures.check_scope(capture.site, trap["example"]).rule.startswith("repeating")


def test_a_capture_with_no_folder_or_settings_has_its_pages(collection, cast, web):
    capture = make.capture(make.approved_site(collection, web().url()))
    Capture.objects.update(attempt=0, crawl_settings={}, host="")
    client = cast.client("curator")
    shown = client.get(capture.get_absolute_url()).text
    assert "made by another tool" in shown and "image/gif" in shown
    assert "No crawl log" in client.get(reverse("acquisition:capture_log", args=[capture.pk])).text
    assert cast.api("curator").get(f"/api/v1/captures/{capture.pk}/log/").json()["results"] == []


def test_a_bad_exclusion_is_refused_beside_its_field(collection, cast):
    capture = ask(collection, "http://site.example/")
    given = {"kind": "pattern", "value": "(unclosed"}
    shown = cast.client("curator").post(reverse("acquisition:exclude", args=[capture.pk]), given)
    assert "not a valid pattern" in shown.context["form"].errors["value"][0] and "(unclosed" in shown.text
    assert "value" in cast.api("curator").post(f"/api/v1/captures/{capture.pk}/exclude/", given).json()["fields"]


def test_the_monitor_shows_and_controls_only_ones_own_collections(collection, cast):
    elsewhere = cast.user("outsider").roles.get().collection
    ours = [ask(collection, f"http://platform.example/{n}") for n in range(10)]
    theirs = ask(elsewhere, "http://secret.example/")
    claims.claim("one")
    now = cast.api("curator").get("/api/v1/monitor/").json()
    assert (now["running"], now["waiting"], [queue["host"] for queue in now["hosts"]]) == (8, 2, ["platform.example"])
    cast.user("curator").roles.create(collection=elsewhere, name="cataloguer")
    shown = cast.client("curator").post("/staff/monitor/", {"action": "pause", "everything": "on"}, follow=True)
    assert "10 captures paused" in shown.text and "Pausing" in shown.text
    assert set(Capture.objects.filter(halt="pause")) == set(ours) and theirs not in ours


def test_the_capture_command_does_not_wait_for_a_paused_capture(collection):
    paused = ask(collection, "http://paused.example/")
    Capture.objects.update(state="paused", halt="pause")
    put_off = ask(collection, "http://later.example/", not_before=timezone.now() + timedelta(hours=1))
    wait_for_captures(Capture.objects.all(), [paused.pk, put_off.pk], lambda done: pytest.fail("it waited"))


def test_health_names_what_is_not_working(reader, settings):
    down = reader.get("/health")
    assert down.status_code == 503 and down.json()["database"] and not down.json()["crawl"]
    make.listed_workers()
    assert reader.get("/health").status_code == 200
    settings.MIN_FREE_BYTES = 2**62
    assert [name for name, works in reader.get("/health").json().items() if not works] == ["disk"]


def test_a_path_is_taken_to_be_on_the_site(collection):
    capture = ask(collection, "http://site.example/news/")
    assert control.add_exclusion(capture, "prefix", " /shop/", None)["value"] == "http://site.example/shop/"
    assert trial_captures.check_scope(capture.site, "/news/1?a=b").url == "http://site.example/news/1?a=b"


def test_the_log_explains_what_was_taken_before_an_exclusion_and_left_after(collection, cast, web):
    server = web({"/": page("<a href=/shop/1>Buy</a>"), "/shop/1": page("Sold")})
    site, rule = make.approved_site(collection, server.url()), make_rule("exclude", "prefix", server.url() + "shop/")
    before, after = make.capture(site), trial_captures.start_test(site, None, make.WITHOUT_PAUSES)
    Capture.objects.update(added_rules=[rule])
    make.run_capture(after.pk)
    routes = (f"/api/v1/captures/{capture.pk}/log/?q=shop/1" for capture in (before, after))
    taken, left = (cast.api("curator").get(route).json()["results"][0]["reason"] for route in routes)
    assert taken == "It is on a seed's host." and "while the capture was under way" in left


def test_a_long_list_of_rules_is_folded(collection, cast):
    capture = ask(collection, "http://site.example/")
    Capture.objects.update(added_rules=[make_rule("exclude", "host", f"ads{n}.example") for n in range(12)])
    shown = cast.client("curator").get(capture.get_absolute_url()).text
    assert "<summary>7 more</summary>" in shown and "ads11.example" in shown
