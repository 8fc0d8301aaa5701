"""Many rows at once, which PostgreSQL takes by COPY, are stored just as a few are."""

from datetime import UTC, date, datetime

import pytest
from django.db import IntegrityError, transaction

from collection.models import Nomination, Seed
from core.db.writers import insert_rows
from tests.support import make

pytestmark = pytest.mark.both_databases

TEXTS = ["", "plain", "\\N", "\\.", "a\tb", "a\nb\r\n", "\n\\.\n", "back\\", "'\"%s", "\x08\x0b\u2028", "Zoë 選挙 🗳"]


@pytest.fixture
def site(collection):
    return make.approved_site(collection, "http://one.example/")


@pytest.mark.parametrize("copies", [1, 20])
def test_values_come_back_whole_under_their_ids(site, copies):
    times = [None, datetime(2026, 11, 3, 20, 0, 0, 123456, UTC)]
    rows = [(text, [{"name": text}, None, 1.5], times[len(text) % 2]) for text in TEXTS] * copies
    names = ("reason", "held_contacts", "decided_at")
    ids = insert_rows(Nomination(site=site, state=Nomination.State.APPROVED), names, rows)
    stored = Nomination.objects.filter(pk__in=ids, state="approved").order_by("pk")
    assert list(stored.values_list("pk", *names)) == [(pk, *row) for pk, row in zip(ids, rows, strict=True)]
    assert site.nominations.create().pk > max(ids)


def test_a_conflict_among_many_rows_stores_none(site):
    rows = [(f"key{number % 150}", date(2026, 1, 1)) for number in range(151)]
    with pytest.raises(IntegrityError), transaction.atomic():
        insert_rows(Seed(collection=site.collection, site=site), ("key", "starts_on"), rows)
    assert site.seeds.count() == 1
