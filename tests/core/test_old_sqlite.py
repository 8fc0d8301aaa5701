"""SQLite 3.34 has no RETURNING. These tests forbid it; CONTRIBUTING.md says how to run any test on that library."""

import sqlite3

import pytest
from django.db import connection, connections
from django.utils import timezone

from acquisition.models import CrawlRequest
from archive_site import services
from archive_site.environment import SetupError
from collection.models import Term, Vocabulary
from core.db.old_sqlite.base import DatabaseFeatures, DatabaseOperations
from core.db.writers import insert_for_each, insert_rows
from notification.models import Progress
from tests.support import make

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def old_sqlite(db, monkeypatch):
    def refuse_returning(execute, sql, *details):
        assert "RETURNING" not in sql
        return execute(sql, *details)

    database = connections["default"]
    monkeypatch.setattr(database, "features", DatabaseFeatures(database))
    monkeypatch.setattr(database, "ops", DatabaseOperations(database))
    with connection.execute_wrapper(refuse_returning):
        yield


def test_new_rows_get_their_own_ids(old_sqlite, collection):
    vocabulary = Vocabulary.objects.create(collection=collection, name="Numbers")
    Term.objects.create(vocabulary=vocabulary, label="deleted").delete()
    terms = Term.objects.bulk_create(Term(vocabulary=vocabulary, label=f"a{number}") for number in range(700))
    labels = [f"b{number}" for number in range(700)]
    ids = insert_rows(Term(vocabulary=vocabulary), ["label", "key"], [(label, label) for label in labels])
    stored = {term.pk: term.label for term in terms} | dict(zip(ids, labels, strict=True))
    assert dict(vocabulary.terms.values_list("pk", "label")) == stored


def test_given_ids_and_skipped_rows_are_told_right(old_sqlite, collection):
    sites = [make.approved_site(collection, f"http://{name}.example/").pk for name in "abc"]
    Progress.objects.all().delete()
    assert insert_rows(Progress(), ["site"], [(sites[2],), (sites[0],)]) == [sites[2], sites[0]]
    CrawlRequest.objects.all().delete()
    pattern = CrawlRequest(bucket=collection.buckets.get(slug="daily"), started_at=timezone.now())
    assert insert_for_each(pattern, "site", sites[1:2]) == sites[1:2]
    assert insert_for_each(pattern, "site", sites) == [sites[0], sites[2]]
    assert insert_for_each(pattern, "site", sites) == []


def test_a_site_is_captured_and_published(old_sqlite, collection, web):
    capture = make.public_capture(collection, web().url(), "Sample, Sam", "candidate")
    assert capture.resources.filter(file__capture=capture, status=200).exists()


def test_the_backend_follows_the_version_and_an_older_one_is_refused(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    services.require_usable_sqlite()
    assert services.sqlite_engine() == "core.db.old_sqlite"
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(SetupError, match=r"3.34 or later.*DATABASE_URL"):
        services.require_usable_sqlite()
