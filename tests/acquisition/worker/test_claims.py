from datetime import timedelta

from django.utils import timezone

from acquisition.captures import control
from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, build_capture
from acquisition.tasks import take_back_captures
from acquisition.worker import claims
from acquisition.worker.fairness import PER_HOST, Contender, choose
from crawler.engine import Progress
from crawler.settings import Settings
from tests.acquisition.dispatching import ask, let_leases_lapse
from tests.support import make


def many(collection, urls, priority):
    site = collection.sites.first() or make.approved_site(collection)
    return Capture.objects.bulk_create(build_capture(site, Settings([url]), None, priority=priority) for url in urls)


def running():
    return set(Capture.objects.filter(state="running"))


def test_a_capture_is_claimed_once_and_not_before_its_time(collection):
    now = ask(collection, "http://now.example/")
    ask(collection, "http://later.example/", not_before=timezone.now() + timedelta(minutes=5))
    assert (claims.claim("one"), claims.claim("two")) == (1, 0)
    assert list(claims.held_by("one")) == [now]


def test_a_thousand_seeds_on_one_host_leave_room_for_the_hourly_bucket(collection, settings):
    settings.CAPTURES_AT_ONCE = 20
    many(collection, [f"http://platform.example/{n}" for n in range(1000)], 50)
    others = many(collection, ["http://other.example/"], 50)
    assert claims.claim("one") + claims.claim("two") == PER_HOST + 1
    hourly = many(collection, ["http://platform.example/front", "http://news.example/"], 10)
    claims.claim("one")
    assert running() >= {*others, *hourly}


def test_a_worker_full_of_long_captures_still_takes_each_more_urgent_one(collection, settings):
    settings.CAPTURES_AT_ONCE = 10
    for priority, expected in ((70, 10), (40, 2), (10, 2)):
        many(collection, [f"http://{priority}-{n}.example/" for n in range(30)], priority)
        assert claims.claim("one") == expected
        assert claims.claim("one") == 0


def test_captures_that_wait_only_for_a_browser_leave_their_places_up_to_a_limit(collection, settings):
    settings.CAPTURES_AT_ONCE = 2
    many(collection, [f"http://{n}.example/" for n in range(20)], 50)
    taken = [claims.claim("one", rendering=[capture.pk for capture in running()]) for _turn in range(6)]
    assert taken == [2, 2, 2, 0, 0, 0]


def test_captures_that_wait_for_a_host_leave_their_places_but_count_at_their_own(collection, settings, monkeypatch):
    settings.CAPTURES_AT_ONCE = 4
    monkeypatch.setattr(claims, "MAX_AWAITING_HOSTS", PER_HOST + 4)
    many(collection, [f"http://platform.example/{n}" for n in range(20)], 50)
    many(collection, [f"http://{n}.example/" for n in range(20)], 50)
    taken = [claims.claim("one", awaiting_hosts=[capture.pk for capture in running()]) for _turn in range(5)]
    assert taken == [4, 4, 4, 4, 0]
    assert sum(capture.host == "platform.example" for capture in running()) == PER_HOST


def test_workers_share_what_is_waiting(collection):
    many(collection, [f"http://{n}.example/" for n in range(10)], 50)
    assert claims.claim("one", among=2) == 5


def test_a_renewed_lease_holds_and_a_lapsed_one_is_taken_back_with_no_crawl_worker(collection):
    ask(collection, "http://site.example/")
    claims.claim("one")
    let_leases_lapse()
    claims.renew("one")
    take_back_captures()
    assert Capture.objects.get().state == "running"
    let_leases_lapse()
    take_back_captures()
    assert Capture.objects.get().state == "waiting"


def test_what_a_stalled_worker_writes_is_ignored(collection):
    ask(collection, "http://site.example/")
    claims.claim("stalled")
    stale = Capture.objects.get()
    let_leases_lapse()
    claims.take_back_lapsed()
    claims.claim("stalled")
    for write in (claims.report, claims.put_down, claims.hand_to_indexer):
        write(stale, Progress(urls=7))
    assert Capture.objects.values_list("state", "attempt", "url_count").get() == ("running", 2, 0)


def test_a_pause_outlives_the_worker_that_it_was_meant_for(collection):
    ask(collection, "http://site.example/")
    claims.claim("one")
    control.pause(Capture.objects.all(), None)
    let_leases_lapse()
    claims.take_back_lapsed()
    assert Capture.objects.get().state == "paused"


def test_a_capture_that_kills_every_worker_fails_alone(collection, endings):
    captures = many(collection, [f"http://{n}.example/" for n in range(60)], 50)
    guilty = captures[20]
    for _turn in range(100):
        claims.claim("one")
        if guilty in running():  # at once, before the others get anywhere
            let_leases_lapse()
            claims.take_back_lapsed()
            index_waiting()
        else:
            Capture.objects.filter(state="running").update(state="finished")
    guilty.refresh_from_db()
    assert (guilty.state, guilty.attempt, endings) == ("failed", claims.RETRY.max_tries, ["failed"])
    assert "worker crashed" in guilty.message
    assert Capture.objects.filter(state="finished").count() == 59


def test_getting_further_clears_a_suspect(collection):
    ask(collection, "http://site.example/")
    Capture.objects.update(deaths=3, url_count=100)
    claims.claim("one")
    claimed = Capture.objects.get()
    for urls, expected in ((40, (3, 100)), (102, (3, 102)), (110, (0, 110))):
        claims.report(claimed, Progress(urls=urls))
        assert Capture.objects.values_list("deaths", "url_count").get() == expected


def test_suspects_do_not_hold_up_the_others():
    waiting = [Contender(n, f"host{n}", 50, 4 if n < 3 else 0, "") for n in range(5)]
    assert choose(waiting, [], "one", 100) == [0, 3, 4]
