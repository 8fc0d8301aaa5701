"""What appraisal has read and advises."""

from datetime import timedelta

from appraisal.models import Examination, LiveCheck, Mention, Reading, SharedLink, SiteLinks, Suggestion, Survey
from benchmarks.scale_data.captures import URL_COUNT, Made
from benchmarks.scale_data.rows import NOW, chance, fill, mixed, numbers, pks, some, spread, word
from collection.models import Site

_RARELY = {False: 95, True: 5}


def add_advice(sites: list[Site], made: list[Made]) -> None:
    made = [one for one in made if one.state in ("finished", "failed")]
    fill(
        Reading.objects.earliest("pk"),
        capture=pks(made),
        url_count=[URL_COUNT] * len(made),
        at=[one.at for one in made],
        stored_bytes=numbers(made, 500_000),
        is_redundant=mixed(made, {False: 85, True: 15}),
        is_off_topic=mixed(made, {False: 98, True: 2}),
    )
    failing = mixed(sites, _RARELY)
    buckets = {site.collection_id: pks(site.collection.buckets.all()[3:]) for site in (sites[0], sites[-1])}
    fill(
        Survey(compared=4, watched=timedelta(200), changed_bytes=200_000, unchanged_bytes=9000),
        site=pks(sites),
        pace=mixed(sites, {"never": 1, "measured": 2, "always": 1}),
        changes=numbers(sites, 4),
        interval=[timedelta(1 + days) for days in numbers(sites, 200)],
        advised=[chance.choice(buckets[site.collection_id]) for site in sites],
        signs=[{"errors": "Its last capture failed."} if fails else {} for fails in failing],
        sign_count=map(int, failing),
        has_new_signs=failing,
    )
    fill(SiteLinks.objects.earliest("pk"), site=pks(sites))
    verdicts = mixed(sites, {"live": 80, "gone": 8, "moved": 5, "silent": 4, "replaced": 3})
    fill(LiveCheck(since=NOW), site=pks(sites), verdict=verdicts, checked_at=spread(sites, 30))
    fill(Examination(examined_at=NOW), site=pks(some(sites, 0.05)))
    _add_finds(len(sites) // 10)


def _add_finds(count: int) -> None:
    keys = [f"{word()}{n}.example" for n in range(count)]
    found = {"key": keys, "url": [f"http://{key}/" for key in keys], "state": mixed(keys, {"open": 9, "dismissed": 1})}
    fill(Suggestion.objects.earliest("pk"), score=numbers(keys, 100), **found)
    links = fill(SharedLink.objects.earliest("pk"), heat=numbers(keys, 100), author_count=numbers(keys, 9), **found) * 3
    fill(Mention.objects.earliest("pk"), link=links, post=[f"{n:016}" for n in range(len(links))], at=spread(links, 30))
