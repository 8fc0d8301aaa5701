"""A month of buckets in New York, where the clocks go back on 1 November 2026."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from acquisition.models import Capture, Crawl
from acquisition.schedule.requests import start_requests
from collection.buckets import add_bucket
from tests.acquisition.schedule.steps import FRONT_PAGE, begin, bucket, end, just, outcomes, site_in

NEW_YORK = ZoneInfo("America/New_York")
HOUR = timedelta(hours=1)


def turns(slug):
    return list(Crawl.objects.filter(bucket__slug=slug).order_by("number").values_list("due_at", flat=True))


@pytest.mark.long
@pytest.mark.sqlite_only
def test_a_month_of_buckets_across_a_change_of_the_clocks(collection, clock):
    collection.time_zone = NEW_YORK.key
    collection.save()
    start, finish = (datetime(2026, month, 15, tzinfo=NEW_YORK).astimezone(UTC) for month in (10, 11))
    clock.set(start)
    add_bucket(collection, "Weekday noon", "0 12 * * MON-FRI")
    paper = site_in(collection, "weekly", url="http://paper.example/")
    start_requests(just(paper), bucket(collection, "hourly"), None, FRONT_PAGE)
    slow = site_in(collection, "daily", url="http://slow.example/")
    site_in(collection, "four-hour", "monthly", "quarterly", "yearly", "weekday-noon", url="http://quick.example/")

    beside_a_long_one = 0
    while (now := timezone.now()) < finish:
        clock.run()
        going = list(Capture.objects.filter(state__in=Capture.UNDER_WAY))
        whole = [c for c in going if c.site_id in (paper.pk, slow.pk) and c.crawl_settings["scope"] == "host"]
        for capture in going:
            if capture not in whole:
                long_ones = [other for other in whole if other.site_id == capture.site_id]
                assert all(capture.priority < other.priority for other in long_ones)
                beside_a_long_one += bool(long_ones)
                end(capture)
            elif not capture.started_at:
                begin(capture)
            elif now - capture.started_at >= 36 * HOUR:
                end(capture)
        clock.pass_time(hours=1)

    hours = 31 * 24 + 1
    assert outcomes("hourly") == [(number, "captured") for number in range(1, hours + 1)]
    assert {later - earlier for earlier, later in pairwise(turns("hourly"))} == {HOUR}
    assert beside_a_long_one == 4 * 37

    daily = [turn.astimezone(NEW_YORK) for turn in turns("daily")]
    assert len({turn.date() for turn in daily}) == len(daily) == 31  # though 1 November has one o'clock twice
    assert {turn.hour for turn in daily} == {1}
    assert Counter(later - earlier for earlier, later in pairwise(turns("daily"))) == {24 * HOUR: 29, 25 * HOUR: 1}
    assert [what for _number, what in outcomes("daily")] == ["captured", "still-running"] * 15 + ["pending"]

    assert [turn.astimezone(NEW_YORK).strftime("%a %d %H") for turn in turns("weekly")] == [
        f"Sun {day} 01" for day in ("18", "25", "01", "08")
    ]
    assert Counter(turn.astimezone(NEW_YORK).hour for turn in turns("four-hour")) == dict.fromkeys(range(0, 24, 4), 31)
    assert Counter(turn.hour for turn in turns("weekday-noon")) == {16: 12, 17: 10}
    assert turns("monthly") == [datetime(2026, 11, 1, 5, tzinfo=UTC)]
    assert turns("quarterly") == turns("yearly") == []
    assert not Crawl.objects.exclude(missed_turns=0)


def test_a_turn_in_the_hour_that_spring_skips_is_not_lost(collection, clock):
    collection.time_zone = "Europe/London"
    collection.save()
    clock.set(datetime(2027, 3, 27, 12, tzinfo=UTC))
    site_in(collection, "daily")
    for _hour in range(48):
        clock.run(hours=1)
    assert turns("daily") == [datetime(2027, 3, 28, 1, tzinfo=UTC), datetime(2027, 3, 29, 0, tzinfo=UTC)]
