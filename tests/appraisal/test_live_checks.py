import threading
from datetime import date, timedelta
from itertools import pairwise

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from acquisition.worker.dispatcher import Dispatcher
from appraisal.discovery import explorations, suggestions
from appraisal.live_checks import archivability, live_jobs, liveness, page_age
from appraisal.models import Examination, Exploration, LiveCheck
from collection.lifecycle import update_collection
from collection.profiles import Profile
from collection.profiles.rules import add_rules
from crawler.guard import Guard
from tests.appraisal.steps import COOKING, FLOOD, link, run_due_jobs, suggested
from tests.support import make
from tests.support.needs import eventually
from tests.support.stored import moved, stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import Reply


def robots(rules):
    return Reply(f"User-agent: *\n{rules}".encode(), "text/plain")


def examine(site):
    archivability.ask_for(site)
    run_due_jobs()
    return Examination.objects.get(site=site)


def flaws(examination):
    return " ".join(check["text"] for check in examination.checks if not check["passed"])


def test_a_report_names_what_will_go_wrong_and_the_profile_to_use(collection, cast, web):
    shell = '<link rel=stylesheet href="/assets/a.css"><div id=root></div><script src="/app.js"></script>'
    shell += '<embed src="/intro.swf"><meta property="article:published_time" content="2019-03-04T23:30:00-05:00">'
    server = web({"/": Reply(shell.encode(), "text/html"), "/robots.txt": robots("Disallow: /assets/")})
    site, client = make.nominated_site(collection, server.url()), cast.client("curator")
    review = site.nominations.get().get_absolute_url()
    assert "Examine the live site" in client.get(review).text and not server.log
    examination = examine(site)
    for trouble in ("Scripts build the page", "/assets/a.css", "Flash", "are broken", "no title", "character set"):
        assert trouble in flaws(examination)
    assert not any(asked.target.startswith("/assets") for asked in server.log)
    shown = client.get(review).text
    assert all(word in shown for word in ("Cohesion", "Performance", "Metadata", "dates from 4 March 2019"))
    client.post(reverse("appraisal:examination", args=[site.pk]), {"adopt": ""})
    site.refresh_from_db()
    assert (site.profile.engine, site.profile.robots) == ("automatic", "ignore-requisites")


def test_a_sound_site_passes_and_a_forbidden_one_is_not_fetched(collection, web):
    head = f'<!doctype html><html lang=en><title>Levee</title><meta name=description content="x"><p>{FLOOD}'
    reply = Reply(f"{head}<a href=/>Home</a>".encode(), headers={"Last-Modified": "Tue, 05 Nov 2002 12:00:00 GMT"})
    server = web({"/": reply, "/robots.txt": robots("Disallow: /closed\nSitemap: /map.xml")})
    sound = examine(make.nominated_site(collection, server.url()))
    assert (flaws(sound), sound.profile, sound.born_on) == ("", None, date(2002, 11, 5))
    assert "robots.txt" in examine(make.nominated_site(collection, server.url("/closed"))).problem
    assert "/closed" not in [asked.target for asked in server.log]


def test_live_jobs_pass_the_network_guard(collection, web, settings):
    server, settings.NETWORK_GUARD = web(), Guard()
    assert "GLEANERY_ALLOW_NETWORKS" in examine(make.nominated_site(collection, server.url())).problem
    assert not server.log


@pytest.mark.parametrize(
    ("path", "html", "day"),
    [
        ("/2014/05/17/levee", "© 2001", "2014-05-17"),
        ("/a", '<script type="application/ld+json">{"datePublished": "2015-06-07T08:00:00Z"}</script>', "2015-06-07"),
        ("/a", '<body><p>Levee <time datetime="2016-07-08">July</time></p></body>', "2016-07-08"),
        ("/a", '<meta name=date content="2999-01-01">Copyright 1998-2010', "1998-01-01"),
        ("/item/123456789", "Nothing", None),
    ],
)
def test_age_rests_on_the_best_evidence(path, html, day):
    born_on, _clues = page_age.estimate(list(page_age.clues_in(f"http://a.example{path}", html, "")))
    assert born_on == (day and date.fromisoformat(day))


def test_the_live_check_tells_gone_sites_from_living_ones(collection, cast, web):
    elsewhere = web({"/": page(FLOOD)})
    fronts = {
        "live": page(FLOOD),
        "moved": moved(elsewhere.url()),
        "replaced": page(COOKING),
        "silent": Reply(status="503 Busy"),
        "closed": Reply(status="403 Forbidden"),
        "gone 404": Reply(status="404 Not Found"),
        "gone parked": page("This domain is for sale"),
        "gone closed": None,
    }
    servers = {name: web({"/": front}) for name, front in fronts.items()}
    for name, server in servers.items():
        stored_capture(make.approved_site(collection, server.url(), name), {server.url(): FLOOD})
    servers["gone closed"].stop()
    suggestions.refresh(collection)
    run_due_jobs()
    assert not servers["live"].log  # until a curator asks
    client, address = cast.client("curator"), reverse("appraisal:live", args=["vote"])
    assert "8 sites are still to be checked" in client.post(address, {"all": ""}, follow=True).text
    run_due_jobs()
    assert {str(one.site): one.verdict for one in LiveCheck.objects.all()} == {name: name.split()[0] for name in fronts}
    assert "error 404. This is the first failure" in client.get(address, {"verdict": "gone"}).text
    servers["gone 404"].pages["/"] = page(FLOOD)
    with time_machine.travel(timezone.now() + timedelta(hours=3)):
        run_due_jobs()
    revived = LiveCheck.objects.get(site__producer__name="gone 404")
    assert revived.verdict == "live" and revived.site.events.filter(kind="live-check").count() == 2
    assert not LiveCheck.objects.exclude(due_at=None).exists()


def test_exploring_keeps_to_its_dates_to_robots_txt_and_to_exclusions(collection, cast, web):
    def dated(day, *links):
        return page(f'<meta name=date content="{day}"><title>Levee</title><p>{FLOOD}</p>{"".join(links)}')

    far, banned = web({"/": dated("2026-11-02")}), web()
    news = web({"/robots.txt": robots("Disallow: /private"), "/a.gif": page("")})
    news.pages["/old"] = dated("2019-01-01", link("/behind-old", "Flood"))
    news.pages["/new"] = dated("2026-11-03", link(far.url(), "Flood levee"), "<img src=/a.gif>")
    paths = ("/old", "/new", "/private", "/2019/01/flood")
    seed = web(
        {"/": page(f"<p>{FLOOD}</p>" + "".join(link(url, "Flood") for url in [*map(news.url, paths), banned.url()]))}
    )
    add_rules(collection, "exclude", "prefix", [banned.url()], None)
    update_collection(collection, None, default_profile=Profile(delay=0.05))
    client, address = cast.client("curator"), reverse("appraisal:explorations", args=["vote"])
    assert "nowhere to start" in client.post(address, {"budget": 20}).text
    make.approved_site(collection, seed.url())
    started = client.post(address, {"budget": 20, "published_from": "2026-11-01"})
    run_due_jobs()
    assert sorted(asked.target for asked in news.log) == ["/new", "/old", "/robots.txt"] and not banned.log
    assert all(later.began - earlier.ended >= 0.045 for earlier, later in pairwise(news.log))
    exploration = collection.explorations.get()
    assert (exploration.state, exploration.page_count, exploration.outside_window_count) == ("finished", 4, 1)
    assert far.url() in client.get(started.url).text
    assert {one.url for one in suggested(collection)} == {news.url(), far.url()}


def test_a_live_job_is_claimed_once_until_its_lease_lapses(collection):
    make.approved_site(collection, "http://127.0.0.1:1/")
    explorations.start(Exploration(collection=collection))
    lane = live_jobs.LANES[-1]
    stalled = live_jobs.claim(lane)
    assert not live_jobs.claim(lane)
    with time_machine.travel(timezone.now() + live_jobs.LEASE.duration * 2):
        assert live_jobs.claim(lane).ours().exists() and not stalled.ours().exists()


def test_a_live_job_that_keeps_failing_is_given_up_and_one_that_recurs_rests(collection):
    site = make.approved_site(collection, "http://127.0.0.1:1/")
    explorations.start(Exploration(collection=collection))
    archivability.ask_for(site)
    liveness.ask_for(collection.sites.all(), repeats=True)
    tried = []
    lanes = [lane._replace(run=lambda job, context: tried.append(job) or 1 / 0) for lane in live_jobs.LANES]
    with time_machine.travel(timezone.now()) as clock:
        for _hour in range(24):
            for lane in lanes:
                if job := live_jobs.claim(lane):
                    live_jobs.carry_out(lane, job, None)
            clock.shift(3601)
        assert LiveCheck.objects.get().due_at > timezone.now()
    assert len(tried) == 3 * live_jobs.RETRY.max_tries
    assert Exploration.objects.get().state == "failed" and "every time" in Examination.objects.get().problem


@pytest.mark.django_db(transaction=True)
def test_a_crawl_worker_runs_live_jobs_and_hands_back_what_it_cannot_finish(collection, web, settings, tmp_path):
    settings.DATA_DIR, release = tmp_path, threading.Event()
    make.approved_site(collection, web().url())
    liveness.ask_for(collection.sites.all())
    slow = web({"/": lambda request: release.wait(10) and page(FLOOD)})
    archivability.ask_for(make.nominated_site(collection, slow.url()))
    with Dispatcher("one") as worker:
        worker.start()
        eventually(lambda: len(slow.log) == 2 and LiveCheck.objects.get().verdict == "live", 20)
    release.set()
    eventually(lambda: Examination.objects.filter(lease_until=None).exists(), 20)
    assert Examination.objects.get().is_due
