"""Pages that do not shift, and filters that are never passed over."""

from datetime import timedelta

import pytest
from django.utils import timezone

from appraisal.models import Suggestion
from collection.models import Event, Term
from collection.sites.seed_keys import seed_key
from tests.archive_site.operations import walked
from tests.support import make


@pytest.mark.both_databases
def test_a_walk_misses_and_repeats_nothing_while_the_list_changes(cast):
    api, terms = cast.api("curator"), Term.objects.order_by("pk")
    first, doomed = list(terms.values_list("pk", flat=True)), []

    def meddle():
        if len(doomed) < 3:
            doomed.append(terms.first().pk)
            terms.filter(pk=doomed[-1]).delete()
            terms.create(vocabulary=terms.last().vocabulary, label=f"Added {len(doomed)}")
            terms.filter(pk=first[-len(doomed)]).update(label=f"Aardvark {len(doomed)}")

    seen = [term["id"] for term in walked(api, "/api/v1/terms/", between=meddle, page_size=10)]
    assert seen == [*doomed, *terms.values_list("pk", flat=True)]


@pytest.mark.both_databases
def test_a_walk_goes_both_ways_through_ties(cast, collection):
    api, site, now = cast.api("curator"), make.approved_site(collection), timezone.now()
    Event.objects.bulk_create(Event(site=site, at=now - timedelta(days=number % 2)) for number in range(7))
    expected, page = (
        list(site.events.values_list("pk", flat=True)),
        {"next": f"/api/v1/sites/{site.pk}/timeline/?page_size=2"},
    )
    assert [event["id"] for event in walked(api, page["next"])] == expected
    while page["next"]:
        page = api.get(page["next"]).json()
    backwards = page["results"]
    while page["previous"]:
        page = api.get(page["previous"]).json()
        backwards = page["results"] + backwards
    assert [event["id"] for event in backwards] == expected
    assert api.get(page["next"].replace(f"sites/{site.pk}/timeline", "sites")).status_code == 400


@pytest.mark.parametrize(
    "query",
    [
        *("sites/?state=", "sites/?state=approved&state=merged", "sites/?type=candidate", "sites/?cursor=x"),
        *("sites/?changed_since=yesterday", "sites/?changed_since=0001-01-01T00:00:00%2B14:00", "sites/?page_size=0"),
        "search/pages/?qq=a",
        "search/pages/?page=last&q=a",
        "search/drill/?page_size=many",
        *("misses/?is_page=perhaps", "captures/?site=1.5", "captures/?site=99999999999999999999"),
    ],
)
def test_a_filter_that_cannot_be_applied_is_refused(query, cast):
    answer = cast.api("curator").get(f"/api/v1/{query}")
    assert (answer.status_code, list(answer.json()["fields"])) == (400, [query.partition("?")[2].partition("=")[0]])


def test_a_change_is_found_by_the_time_that_its_answer_gave(cast, collection):
    api, site = cast.api("curator"), make.approved_site(collection, "http://one.example/", "One", "candidate")
    make.approved_site(collection, "http://two.example/")
    changed = api.patch(f"/api/v1/sites/{site.pk}/", {"name": "Uno"}, content_type="application/json").json()
    unescaped = changed["changed_at"].replace("Z", "+00:00")
    assert [each["id"] for each in walked(api, f"/api/v1/sites/?changed_since={unescaped}")] == [site.pk]
    assert [each["id"] for each in walked(api, "/api/v1/sites/", producer_type="candidate")] == [site.pk]


def test_suggestions_come_by_rank_and_without_what_the_collection_has(cast, collection):
    for score, url in enumerate(("http://worse.example/", "http://better.example/", "http://held.example/")):
        Suggestion.objects.create(collection=collection, url=url, key=seed_key(url), score=score / 3)
    make.nominated_site(collection, "http://held.example/")
    ranked = walked(cast.api("curator"), "/api/v1/suggestions/", sort="rank", page_size=1)
    assert [each["url"] for each in ranked] == ["http://better.example/", "http://worse.example/"]


@pytest.mark.both_databases
@pytest.mark.parametrize("address", ["/api/v1/buckets/?changed_since=", "/wasapi/v1/webdata?crawl-time-after="])
def test_a_time_with_a_huge_offset_is_read(cast, address):
    assert cast.api("curator").get(address + "1994-09-04T06:36:01-23:01").status_code == 200
