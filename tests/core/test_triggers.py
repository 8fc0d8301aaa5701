"""`changed_at` moves whichever way a row, or something that its API item shows, is written."""

import time

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError, connection
from django.utils import timezone

from appraisal.models import Source
from collection.models import FieldValue, Producer, Seed, Site, Term
from core.db import triggers
from core.db.writers import insert_rows
from tests.support import make

pytestmark = pytest.mark.both_databases


def changed_by(act, model=Site, field="changed_at"):
    time.sleep(0.002)  # SQLite's stamps are rounded up to a millisecond
    before = timezone.now()
    act()
    return set(model.objects.filter(**{f"{field}__gte": before}))


def test_a_site_changes_with_its_row_and_its_parts_however_they_are_written(collection):
    site = make.approved_site(collection, "http://one.example/", "One", "candidate", office="House")
    other = make.approved_site(collection, "http://two.example/", "Two", "candidate", office="Senate")
    row, cursor = Site.objects.filter(pk=site.pk), connection.cursor()
    site.notes = "in bulk"
    ways = {
        "update": lambda: row.update(tags=["a"]),
        "bulk_update": lambda: Site.objects.bulk_update([site], ["notes"]),
        "SQL": lambda: cursor.execute(f"UPDATE {Site._meta.db_table} SET notes = 'x' WHERE id = {site.pk}"),
        "update_fields": lambda: site.save(update_fields=["notes"]),
        "new seed": lambda: insert_rows(Seed(collection=collection, site=site), ["key"], [["three"]]),
        "changed seed": lambda: Seed.objects.filter(key="three").update(url="http://three.example/"),
        "removed seed": lambda: Seed.objects.filter(key="three").delete(),
        "producer": lambda: Producer.objects.filter(sites=site).update(name="Uno"),
        "term": lambda: Term.objects.filter(label="House").update(label="Lower house"),
        "value": lambda: FieldValue.objects.filter(producer=site.producer).delete(),
    }
    assert {way: changed_by(act) for way, act in ways.items()} == {way: {site} for way in ways}
    assert changed_by(lambda: site.seeds.update(site=other)) == {site, other}
    assert changed_by(lambda: Site.objects.update(high_priority=False)) == set()


def test_a_lease_is_no_change(collection):
    source = Source.objects.create(collection=collection)
    assert changed_by(lambda: Source.objects.update(lease_until=timezone.now()), Source) == set()
    assert changed_by(lambda: Source.objects.update(is_paused=True), Source) == {source}


def test_people_are_stamped_and_the_triggers_step_aside_for_a_migration(db):
    user = User.objects.create(username="penny")

    def rename(name):
        return changed_by(lambda: User.objects.update(first_name=name), User, "stamp__changed_at")

    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    triggers.remove(plan=["a migration"])
    assert rename("Penny") == set()
    triggers.install()
    assert rename("Pen") == {user}


def test_stamping_once_still_stamps_older_rows_and_ends_with_its_block(collection):
    site = make.approved_site(collection, "http://one.example/")

    def add_seed(key):
        insert_rows(Seed(collection=collection, site=site), ["key"], [[key]])

    assert changed_by(triggers.stamping_once()(lambda: add_seed("two"))) == {site}
    assert changed_by(lambda: add_seed("three")) == {site}
    with pytest.raises(IntegrityError), triggers.stamping_once():
        add_seed("three")
    assert changed_by(lambda: add_seed("four")) == changed_by(lambda: add_seed("five")) == {site}
