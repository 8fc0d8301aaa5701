"""What appraisal has read and advises."""

from datetime import timedelta

from appraisal.models import Examination, LiveCheck, Mention, Reading, SharedLink, Suggestion, Survey
from appraisal.resource_samples import draw_resources
from benchmarks.scale_data.captures import Made
from benchmarks.scale_data.rows import NOW, chance, fill, mixed, numbers, pks, some, spread, word
from collection.models import Collection, Site

_RARELY = {False: 95, True: 5}


def add_advice(collection: Collection, sites: list[Site], made: list[Made]) -> None:
    fill(
        Reading.objects.earliest("pk"),
        capture=pks(made),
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
    verdicts = mixed(sites, {"live": 80, "gone": 8, "moved": 5, "silent": 4, "replaced": 3})
    fill(LiveCheck(since=NOW), site=pks(sites), verdict=verdicts, checked_at=spread(sites, 30))
    fill(Examination(examined_at=NOW), site=pks(some(sites, 0.05)))
    _add_finds(len(sites) // 10)
    draw_resources(collection, None, 1000, "type", seed=1)


def _add_finds(count: int) -> None:
    keys = [f"{word()}{n}.example" for n in range(count)]
    found = {"key": keys, "url": [f"http://{key}/" for key in keys], "state": mixed(keys, {"open": 9, "dismissed": 1})}
    fill(Suggestion.objects.earliest("pk"), score=numbers(keys, 100), **found)
    links = fill(SharedLink.objects.earliest("pk"), heat=numbers(keys, 100), author_count=numbers(keys, 9), **found) * 3
    fill(Mention.objects.earliest("pk"), link=links, post=[f"{n:016}" for n in range(len(links))], at=spread(links, 30))
