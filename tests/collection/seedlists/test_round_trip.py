"""`export seeds` imports again unchanged, and properties that hold for any list."""

from contextlib import contextmanager, suppress
from datetime import date

from django.core.exceptions import ValidationError
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from collection.lifecycle import create_collection
from collection.models import Contact, FieldValue, Seed
from collection.profiles import Profile
from collection.seedlists.cells import guarded, unguarded
from collection.sites.seeds import add_seed
from core.text import printable
from crawler.rules import make_rule
from tests.support import make
from tests.support.lists import exported, imported, listed, text, verdicts

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
any_text = st.text(max_size=20) | st.text("'\"=+-@,;#/ \n01e", max_size=6)
stored_text = any_text.map(lambda value: printable(value).strip().strip("\u200b\ufeff").strip())


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def contents(collection):
    """Read from the tables, so that what the export forgets is missed."""
    sites = collection.sites.order_by("url")
    values = FieldValue.objects.filter(field__producer_type__collection=collection)
    queries = [
        collection.producers.values_list("name", "type__slug", "sites__url"),
        sites.values_list("url", "profile", "bucket__slug", "tags", "notes", "high_priority", "nominations__reason"),
        Seed.objects.filter(collection=collection).values_list("site__url", "url", "starts_on", "ends_on"),
        values.values_list("producer__name", "site__url", "field__key", "term__label", "text"),
        Contact.objects.filter(producer__collection=collection).values_list(
            "producer__name", "kind", "address", "name", "source"
        ),
    ]
    return collection.producers.count(), [sorted(map(repr, query)) for query in queries]


def assert_round_trip(collection, other):
    content = exported(collection)
    assert set(verdicts(imported(other, content))) == {"new"}
    assert contents(other) == contents(collection)
    assert exported(other) == content
    assert set(verdicts(imported(collection, content, update=True))) == {"duplicate"}


def test_everything_comes_back(collection):
    other = create_collection("other", template="election")
    for one in (collection, other):
        one.producer_types.get(slug="candidate").fields.create(key="tags", label="Tags", kind="number")
    details = {"party": "Green; Reform", "district": "07", "site-features": "Biography", "tags": "-3"}
    site = make.nominated_site(collection, "https://a.example/", "=Ann()", "candidate", **details)
    site.profile = Profile(
        "domain", 3, True, [make_rule("exclude", "pattern", "a|b,c")], "ignore", "Asked", 9, 10, 1.5, 0.0
    )
    site.bucket, site.high_priority = collection.buckets.get(slug="four-hour"), True
    site.tags, site.notes = ["@home", "x"], 'One "line"\n# and another'
    site.save()
    add_seed(site, "old.example", None, date(2001, 1, 1), date(2002, 2, 2))
    site.producer.contacts.create(kind="phone", address="+1 555 0100", name="Pat", source="Asked")
    site.producer.contacts.create(kind="post", address="The Lodge\nExampleton")
    for url in ("http://twin.example/", "http://other-twin.example/"):
        make.nominated_site(collection, url, "Twin")
    imported(collection, "Name,URL,Other site,Email\n,b.example,c.example,\n#Listed,,,l@l.example\n")
    collection.producers.create(name="#Listed")
    assert_round_trip(collection, other)
    assert listed(collection, "Name", "District", "Tags")[0] == ("'=Ann()", "'07", "'@home; x")


def test_any_text_comes_back(collection):
    other = create_collection("other", template="election")

    @seeded
    @given(district=stored_text, notes=stored_text, source=stored_text)
    def check(district, notes, source):
        with undone():
            site = make.nominated_site(collection, "http://a.example/", "Ann", "candidate", district=district)
            site.notes = notes
            site.save()
            site.producer.contacts.create(address="ann@a.example", source=source)
            assert_round_trip(collection, other)

    check()


@settings(seeded, max_examples=300)
@given(any_text)
def test_guarded_text_is_no_formula_and_comes_back(value):
    assert not guarded(value).startswith(tuple("=+-@"))
    assert unguarded(guarded(value)) == value


def test_importing_twice_changes_nothing(collection):
    row = st.tuples(
        st.sampled_from(["", "n/a", "a.example", "www.a.example", "b.example", "c.example b.example", "oops"]),
        st.sampled_from(["", "Ann Ant", "Ant, Ann", "Bo"]),
        st.sampled_from(["", "Candidate", "Press"]),
        st.sampled_from(["", "Ohio", "Iowa"]),
        st.sampled_from(["", "ann@a.example", "bo@b.example"]),
    )

    @settings(seeded, max_examples=50)
    @given(st.lists(row.filter(any), min_size=1, max_size=7), st.sampled_from(",;\t"))
    def check(rows, separator):
        content = text([("URL", "Name", "Producer type", "State", "Email"), *rows], delimiter=separator)
        with undone():
            foreseen = imported(collection, content, dry_run=True).outcomes
            assert imported(collection, content).outcomes == foreseen
            assert [outcome.row for outcome in foreseen] == list(range(2, len(rows) + 2))
            once = contents(collection)
            assert "new" not in verdicts(imported(collection, content))
            assert contents(collection) == once

    check()


def test_any_bytes_give_a_report_or_a_refusal(collection):
    words = ["URL", "Name", "Email", "Tags", "Party", "a.example", "http://", *'",;\t\n\r#\0<(@', "\n", "é"]

    @settings(seeded, max_examples=150)
    @given(st.binary(max_size=60) | st.lists(st.sampled_from(words), max_size=25).map("".join))
    def check(content):
        with undone(), suppress(ValidationError):
            report = imported(collection, content).to_json()
            assert report["rows"] == report["new"] + report["duplicates"] + len(report["rejected"])

    check()
