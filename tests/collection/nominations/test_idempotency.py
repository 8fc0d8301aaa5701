from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from collection import lifecycle
from collection.models import Contact, Nomination, Producer, Site
from collection.nominations import decisions
from tests.support import make

QUILL = {"url": "quill.example", "name": "Quill, Quinn", "producer_type": "candidate", "values": {"office": "House"}}


def one(api, **given):
    return api.post("/api/v1/nominations/", {"collection": "vote", **given}, "application/json")


def many(api, items):
    return api.post("/api/v1/nominations/bulk/", {"collection": "vote", "nominations": items}, "application/json")


def outcomes(reply):
    return [result["outcome"] for result in reply.json()["results"]]


def test_a_repeat_gives_the_nomination_that_stands_and_changes_nothing(cast):
    api, given = cast.api("partner"), QUILL | {"contacts": [{"address": "a@quill.example"}]}
    first, again = one(api, **given), one(api, **given | {"url": "https://WWW.quill.example/", "reason": "New"})
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json()["is_new"] and again.json() == first.json() | {"is_new": False}
    assert [model.objects.count() for model in (Nomination, Site, Producer, Contact)] == [1, 1, 1, 1]


@pytest.mark.parametrize("since", ["corrected", "merged", "rejected", "closed"])
def test_a_late_repeat_finds_it_whatever_staff_have_done(cast, collection, since):
    api = cast.api("partner")
    nomination = Nomination.objects.get(pk=one(api, **QUILL).json()["id"])
    kept, chosen = make.approved_site(collection, "http://kept.example/"), nomination.site.nominations.all()
    {
        "corrected": lambda: decisions.adjust(nomination, None, "http://quinn.example/", None, None),
        "merged": lambda: decisions.merge(chosen, kept, None),
        "rejected": lambda: decisions.reject(chosen, None, "Not a candidate"),
        "closed": lambda: lifecycle.close(collection, None),
    }[since]()
    again = one(api, **QUILL)
    assert (again.status_code, again.json()["id"], Site.objects.count()) == (200, nomination.pk, 2)


def test_a_closed_collection_refuses_what_is_new(cast, collection):
    lifecycle.close(collection, None)
    assert "closed" in one(api := cast.api("partner"), **QUILL).json()["detail"]
    assert outcomes(many(api, [QUILL])) == ["refused"] and not Site.objects.exists()


def test_a_partner_learns_only_that_someone_else_nominated_it(cast, collection):
    site = make.nominated_site(collection, "http://quill.example/", "Secret Name", by=cast.user("nominator"))
    single, bulk = one(cast.api("partner"), **QUILL), many(cast.api("partner"), [QUILL])
    assert (single.status_code, single.json()["code"]) == (409, "nominated-by-another") and outcomes(bulk) == [
        "existing"
    ]
    assert bulk.json()["results"][0]["nomination"] is None and "Secret" not in single.text + bulk.text
    assert one(cast.api("curator"), **QUILL).json()["site"] == site.pk


def test_each_item_has_a_result_and_bad_ones_hold_up_nothing(cast):
    bad = {
        "url": {"url": "x y"},
        "producer_type": {"url": "a.example", "producer_type": "wizard"},
        "values": QUILL | {"url": "b.example", "values": {"office": "Wizard"}},
        "bucket": {"url": "c.example", "bucket": "never"},
        "profile": {"url": "d.example", "profile": {"delay": 0}},
    }
    items = [QUILL, *bad.values(), None, "e.example", QUILL, {"url": "f.example", "bucket": "weekly"}]
    first, again = (many(cast.api("partner"), items) for _ in range(2))
    assert outcomes(first) == ["created", *["refused"] * 7, "existing", "created"]
    results = first.json()["results"]
    assert [list(each["error"]["fields"]) for each in results[1:6]] == [[name] for name in bad]
    assert (
        all(each["error"]["detail"] for each in results[1:8]) and results[0]["nomination"] == results[8]["nomination"]
    )
    assert [again.json()[name] for name in ("created", "existing", "refused")] == [0, 3, 7]
    assert [each["nomination"] for each in again.json()["results"]] == [each["nomination"] for each in results]
    assert Site.objects.count() == 2


def test_a_thousand_take_few_queries_and_more_are_refused_whole(cast):
    api, items = cast.api("partner"), [QUILL | {"url": f"{n}.example", "bucket": "weekly"} for n in range(1001)]
    assert "1000" in many(api, items).json()["fields"]["nominations"][0] and not Site.objects.exists()
    with CaptureQueriesContext(connection) as queries:
        assert many(api, items[:1000]).json()["created"] == 1000
        assert len(queries) < 150


@pytest.mark.both_databases
@pytest.mark.django_db(transaction=True)
def test_repeats_at_the_same_moment_make_each_site_once(cast):
    at_once = 1 if connection.vendor == "sqlite" else 4  # in memory it waits for no lock; the journey tries it on disk
    clients, start = [cast.api("partner") for _ in range(4)], Barrier(at_once)

    def send(api):
        start.wait()
        try:
            return many(api, [{"url": f"{n}.example"} for n in range(20)]).json(), one(api, **QUILL).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(at_once) as pool:
        bulks, statuses = zip(*pool.map(send, clients), strict=True)
    assert sorted(reply["created"] for reply in bulks) == [0, 0, 0, 20] and sorted(statuses) == [200, 200, 200, 201]
    assert len({str(reply["results"][-1]["nomination"]) for reply in bulks}) == 1 and Nomination.objects.count() == 21
