"""What pages lack besides files: each is a finding, and no capture with one is called complete."""

import csv
from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from access.replay.misses import record_miss
from acquisition.models import Capture, Resource, Worker
from catalog.models import Record
from catalog.records.publication import plan_publication
from collection.lifecycle import create_collection
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import profile_of
from qa.checks.evidence import gather
from qa.checks.runner import ask_for_checks, check_waiting
from qa.exports import qa_csv
from qa.models import Case, Check, Code, ReplayedPage, Severity, VisualCheck
from qa.remedies import actions
from tests.qa import faulty_web
from tests.qa.faulty_web import picture
from tests.qa.steps import checked, findings, run_patches, stored
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.casebook import GIF, js, page
from tests.testweb.wire import Reply

SCRIPT = "<script src=/a.js></script>"
SHELL = {"/": page(f"<title>Penny</title><div id=root></div>{SCRIPT}"), "/a.js": js("1")}
SCRIPTED = faulty_web.site(extra=SCRIPT) | {"/a.js": js("1")}


@pytest.fixture(autouse=True)
def no_browser(monkeypatch):
    monkeypatch.setenv("GLEANERY_BROWSERS", "0")


@pytest.fixture
def install_browser(monkeypatch):
    def install():
        monkeypatch.setattr("qa.remedies.with_browser.absence", lambda: "")

    return install


def captured(collection, server, name="Penny", profile=None):
    site = make.approved_site(collection, server.url(), name)
    Site.objects.filter(pk=site.pk).update(profile=profile)
    return checked(site)


def check_again(capture):
    ask_for_checks([capture])
    check_waiting()
    return Check.objects.get(pk=capture.pk)


def log(capture, url, notes, status=200, hops="-"):
    """Add a line to the crawl log, as a browser would have."""
    with (capture.folder / "crawl.log").open("a") as file:
        file.write(
            f"2030-01-01T00:00:00.000Z {status} 9 {url} {hops} - text/html #001 - - {capture.seed_url} {notes}\n"
        )


def replayed(capture, url, *requests, **matches):
    failed = [{"url": each.split()[-1], "method": "POST" if " " in each else "GET", "status": 0} for each in requests]
    ReplayedPage.objects.all().delete()
    ReplayedPage.objects.create(visual_check_id=capture.pk, url=url, failed_requests=failed, **matches)
    return check_again(capture)


@pytest.mark.parametrize(
    ("notes", "status", "code", "remedy", "words"),
    [
        ("render-timeout", 200, "needs-browser", "recapture", "did not finish with it in time"),
        ("render-failed", 200, "needs-browser", "recapture", "crashed"),
        ("rule:not-rendered", -5002, "needs-browser", "recapture", "waiting for the browser"),
        ("rendered,control-left:Load%20%3Cb%3Emore", 200, "controls-left", "recapture", "“Load &lt;b&gt;more” was"),
        ("rendered,limit:presses,control-left:Next", 200, "controls-left", "add-seed", "“Next” was not pressed"),
        ("rendered,player-empty", 200, "player-empty", "recapture", "layer"),
    ],
)
def test_what_the_browser_left_is_a_finding_and_is_serious_on_the_front_page(
    collection, web, cast, notes, status, code, remedy, words
):
    server = web(faulty_web.site())
    capture = captured(collection, server)
    assert (findings(capture), capture.qa_check.completeness) == ({}, 1)

    log(capture, server.url("/p3.html"), notes, status, "L")
    inner = check_again(capture)
    assert findings(capture) == {code: Severity.WARNING} and capture.findings.get().remedy == remedy
    assert inner.completeness < 1 and inner.damage > 0
    listed = cast.client("reviewer").get(reverse("qa:pages", args=[capture.pk])).text
    assert "/p3.html" in listed and words in listed

    log(capture, server.url(), notes, status)
    front = check_again(capture)
    assert findings(capture) == {code: Severity.SERIOUS} and front.case and front.score > inner.score
    assert front.completeness < inner.completeness


def test_what_was_refused_on_purpose_or_rendered_later_is_no_loss(collection, web):
    server = web(faulty_web.site(extra="<img src=/vote?for=2><img src=/seen?id=7>"))
    capture = captured(collection, server)
    assert capture.qa_check.completeness < 1
    for path in ("/vote?for=2", "/seen?id=7"):
        log(capture, server.url(path), "rule:not-a-read", -5002, "E")
    log(capture, server.url(), "rule:not-rendered", -5002)
    log(capture, server.url(), "in-browser,rendered,control-refused:Vote")
    log(capture, server.url(), "in-browser", hops="LE")  # a script asks for the front page too
    check = check_again(capture)
    assert (findings(capture), check.completeness, check.page_count) == ({}, 1, 9)

    for path in ("/seen?id=7", "/donate?sum=25", "/late.gif"):
        record_miss(capture.pk, server.url(path))
    assert [each.url for each in actions.missing_urls(capture)] == [server.url("/late.gif")]


def test_a_module_that_a_script_names_and_the_site_never_had_is_no_missing_file(collection, web):
    capture = captured(collection, web(SCRIPTED | {"/a.js": js("if (debugging) import('./tools.js')")}))
    assert capture.resources.filter(status=404, url__endswith="/tools.js") and not capture.qa_gaps.exists()


@pytest.mark.parametrize("engine", ["automatic", "plain"])
@pytest.mark.parametrize(
    "pages",
    [
        SCRIPTED,
        faulty_web.site(extra="<button onclick=more()>More</button>"),
        faulty_web.site(extra="<iframe src=/v.html></iframe>") | {"/v.html": page("<script>show()</script>")},
        faulty_web.site(30) | {"/p17.html": page("<p>Results<script>poll()</script>")},
    ],
)
def test_without_a_browser_nothing_calls_a_site_with_a_script_complete(collection, web, cast, engine, pages):
    capture = captured(collection, web(pages), profile=Profile(engine=engine))
    assert set(findings(capture)) == {"needs-browser"}
    (row,) = csv.DictReader("".join(qa_csv(collection)).splitlines())
    assert float(row["completeness"]) < 1
    assert cast.api("curator").get(reverse("api:check-detail", args=[capture.pk])).json()["completeness"] < 1
    if pages is SCRIPTED:
        assert findings(capture)["needs-browser"] == (Severity.WARNING if engine == "plain" else Severity.SERIOUS)
        for each in (capture, capture.site, capture.qa_check):
            text = cast.client("curator").get(each.get_absolute_url()).text
            assert not any(words in text for words in ("100% complete", ">100%<", "nothing wrong", "No findings"))


def test_a_share_is_never_rounded_to_the_whole_and_a_slight_gap_is_not_nothing_wrong(collection, web, cast):
    capture = captured(collection, web(faulty_web.site()))
    Check.objects.update(completeness=0.99999)
    assert ",0.9999," in "".join(qa_csv(collection))
    for each in (capture, capture.qa_check):
        assert "nothing wrong" not in cast.client("curator").get(each.get_absolute_url()).text


def test_one_step_recaptures_all_that_lacked_a_browser_and_clears_the_queue(collection, web, cast, install_browser):
    scripted = captured(collection, web(SCRIPTED), "Scripted")
    shell = captured(collection, web(SHELL), "Shell")
    styleless = captured(collection, web(faulty_web.without(SCRIPTED, "/site.css")), "Styleless")
    captured(collection, web(SCRIPTED), "Chose plain", Profile(engine="plain"))
    captured(collection, web(faulty_web.site()), "Static")
    foreign = captured(create_collection("other"), web(SCRIPTED))
    plan = plan_publication(collection, Record.objects.all(), launching=True)
    assert {item.site for item in plan.left_out} == {shell.site_id, styleless.site_id}

    client = cast.client("curator")
    screen = reverse("qa:review", args=[scripted.pk])
    assert "Set GLEANERY_BROWSERS" in client.get(screen).text and "can now be" not in client.get("/staff/").text
    remedy = reverse("qa:remedy", args=[scripted.pk, scripted.findings.get().remedy])
    assert "Ask your administrator" in client.post(remedy, follow=True).text

    install_browser()
    assert "3 sites were last captured without a browser, and can now" in client.get("/staff/").text
    listed = reverse("qa:checks", args=[collection.slug]) + "?browser=lacking"
    assert all("Recapture all with a browser" in client.get(address).text for address in (screen, listed))
    assert "3 sites are being captured again" in client.post(remedy, follow=True).text
    waiting = Capture.objects.filter(state=Capture.State.WAITING)
    assert {each.site for each in waiting} == {scripted.site, shell.site, styleless.site}
    assert {case.site for case in Case.objects.filter(reason="finding")} == {styleless.site, foreign.site}
    assert "can now be" not in client.get("/staff/").text
    assert "No site is left" in client.post(listed, {"action": "recapture-with-browser"}, follow=True).text


def test_it_is_the_crawl_workers_that_need_the_browser(collection, web, cast):
    captured(collection, web(SCRIPTED))
    make.listed_workers()
    client = cast.client("curator")
    assert "1 site was last captured without a browser" in client.get("/staff/").text
    Worker.objects.update(browser_problem="No browser is installed.")
    assert "1 site was last" not in client.get("/staff/").text


def test_a_plain_site_is_switched_to_automatic_through_the_api(collection, web, cast, install_browser):
    capture = captured(collection, web(SHELL), profile=Profile(engine="plain"))
    finding = capture.findings.get(code="needs-browser")
    assert finding.severity == Severity.SERIOUS
    install_browser()
    given = {"remedy": finding.remedy, "engine": "automatic"}
    assert cast.api("curator").post(reverse("api:check-remedy", args=[capture.pk]), given).status_code == 200
    assert profile_of(Site.objects.get()).engine == "automatic"
    assert Capture.objects.get(state=Capture.State.WAITING).crawl_settings["engine"] == "automatic"


def test_a_site_that_changes_hands_is_noticed_without_a_browser(collection, web):
    server = web(dict(SCRIPTED))
    site = captured(collection, server).site
    server.pages |= faulty_web.site(extra=SCRIPT, title="Lucky Spins", topic="casino")
    assert Code.CONTENT_DRIFT in findings(checked(site))


def test_an_imported_page_with_a_script_is_not_called_complete_but_queues_nothing(collection):
    capture = stored(make.approved_site(collection), f"<p>{faulty_web.text(1)}<script>go()</script>", crawl_settings={})
    check_waiting()
    assert findings(capture)["needs-browser"] == Severity.NOTICE and Check.objects.get().completeness < 1


@pytest.mark.parametrize(
    ("frame", "is_lost"),
    [
        ("https://www.youtube.com/embed/abc", True),
        ("https://www.youtube-nocookie.com/embed/abc", True),
        ("https://w.soundcloud.com/p/?url=1", True),
        ("https://films.example/x/7' allow='autoplay; fullscreen", True),
        ("https://www.facebook.com/plugins/like.php?href=x", False),
        ("https://www.googletagmanager.com/ns.html?id=1", False),
        ("https://forms.example/contact", False),
        ("/embed/speech", False),
    ],
)
def test_an_embed_is_told_by_its_platform_or_by_general_signs(collection, frame, is_lost):
    capture = stored(make.approved_site(collection), f"<p>Hello<iframe src='{frame}'></iframe>")
    check_waiting()
    assert (findings(capture).get("platform-embed") == Severity.SERIOUS) == is_lost


def test_a_patch_mends_a_stream_that_lacks_a_segment(collection, web):
    server = web(faulty_web.site(extra="<video src=/s.m3u8></video>") | faulty_web.STREAM)
    capture = captured(collection, server)
    assert capture.findings.get(code="player-empty").remedy == "patch"
    server.pages["/s1.ts"] = faulty_web.FILM
    actions.patch(capture, None)
    run_patches()
    assert (findings(capture), Check.objects.get().completeness) == ({}, 1)


@pytest.mark.parametrize("best", [True, False])
def test_one_whole_rendition_of_a_stream_is_enough(collection, web, best):
    master = b"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9000\nbest.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=1000\ns.m3u8\n"
    pages = faulty_web.site(extra="<video src=/all.m3u8></video><link rel=preload href=/s.m3u8>") | faulty_web.STREAM
    pages |= {"/all.m3u8": Reply(master, "application/x-mpegurl"), "/s1.ts": faulty_web.FILM}
    pages |= {"/best.m3u8": pages["/s.m3u8"]} if best else {}
    assert "player-empty" not in findings(captured(collection, web(pages)))


def test_a_film_that_is_there_in_one_of_its_formats_plays(collection, web):
    pages = faulty_web.site(extra="<video><source src=/a.webm><source src=/a.mp4></video>")
    assert "player-empty" not in findings(captured(collection, web(pages | {"/a.mp4": faulty_web.FILM})))


def test_a_request_missed_in_replay_counts_until_it_is_patched(collection, web):
    server = web(faulty_web.site() | {"/late.jpg": picture("late")})
    capture = captured(collection, server)
    check = replayed(capture, server.url("/p1.html"), server.url("/late.jpg"))
    assert findings(capture) == {"missed-in-replay": Severity.WARNING} and check.completeness < 1

    check = replayed(capture, server.url(), server.url("/late.jpg"))
    assert findings(capture)["missed-in-replay"] == Severity.SERIOUS and check.case.score > 100
    VisualCheck.objects.update(due_at=None)
    actions.patch(capture, None)
    run_patches()
    assert (findings(capture), Check.objects.get().completeness, Case.objects.get().score) == ({}, 1, 0)
    assert VisualCheck.objects.get().due_at


def test_beacons_and_writes_that_replay_cannot_answer_are_no_loss(collection, web):
    pixels = {"/hit/a1b2c3d4e5": Reply(GIF, "image/gif"), "/seen?n=1": Reply(status="204 No Content")}
    server = web(faulty_web.site(extra="".join(f"<img src={path}>" for path in pixels)) | pixels)
    capture = captured(collection, server)
    log(capture, server.url("/hello?n=1"), "rule:not-a-read", -5002, "E")
    paths = ("/hit/f6e5d4c3b2", "/seen?n=2", "/hello?n=2", "/matomo.php?idsite=1", "/favicon.ico", "/like?post=3")
    beacons = [*map(server.url, paths), f"POST {server.url('/hello')}"]
    unforeseen = [f"POST {server.url('/query')}", server.url("/data?visitor=9f8e7d6c5b4a")]
    assert replayed(capture, server.url(), *beacons, *unforeseen).completeness == 1
    assert replayed(capture, server.url(), *beacons, text_match=0.2).completeness == 1
    assert findings(capture) == {}

    assert replayed(capture, server.url(), *beacons, *unforeseen, text_match=0.2).completeness < 1
    assert capture.findings.get(code="missed-in-replay").evidence == unforeseen


def test_of_two_copies_of_a_page_the_last_is_read(collection):
    site = make.approved_site(collection)
    first, last = (stored_capture(site, {site.url: f"<title>{title}</title>"}) for title in ("First", "Last"))
    Resource.objects.filter(capture=last).update(capture=first)
    assert gather([first])[0].front.title == "Last"


@pytest.mark.both_databases
def test_an_upgrade_forgets_the_words_of_an_empty_page(collection, web):
    check = checked(make.approved_site(collection, web(SCRIPTED).url()))
    Check.objects.update(words="loading")
    import_module("qa.migrations.0004_losses").forget_empty_pages_words(apps, None)
    assert Check.objects.get(pk=check.pk).words == ""
