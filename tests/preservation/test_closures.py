"""A restore leaves closed what was closed after the backup. tests/stateful tries it too, with a replica."""

import io
import shutil
import sys
from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from access.models import Level, Permission, Takedown
from access.policy import launches, permissions, takedowns
from access.policy.decision import PUBLIC, visible_resources
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture, Resource
from archive_site.management.commands import restore
from catalog.records import publication
from collection.lifecycle import create_collection
from collection.sites.merge import merge_sites
from dashboard.archive_now.batches import archive_now
from dashboard.archive_now.pasted import Pasted
from preservation.backups.restore_lock import hold_off_restores, restoring
from preservation.erasure import orders
from preservation.models import Erasure
from preservation.stores.rounds import look_after_stores
from preservation.tasks import write_closures
from preservation.todo import storage_todo_items
from tests.stateful.installation import Installation
from tests.support import make
from tests.support.cast import make_collection
from tests.testweb.casebook import page

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def installation(transactional_db, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(restore, "bring_database_up_to_date", lambda: None)  # the tests' tables have no migrations
    with Installation(tmp_path, settings).connected() as installation:
        settings.STORAGES = {name: settings.STORAGES[name] for name in ("default", "staticfiles")}  # no replica
        yield installation


@pytest.fixture
def site(installation, web):
    site = make.approved_site(make_collection(), web({"/": page("Quagga")}).url())
    Capture.objects.all().delete()
    make.capture(site)
    publication.publish_collection(site.collection, None)
    look_after_stores()
    site.collection.refresh_from_db()
    return site


def is_open(site):
    return visible_resources(PUBLIC).filter(url=site.url).exists()


def lose_the_disk_and_restore(installation):
    write_closures()
    connection.close()
    shutil.rmtree(installation.data)
    installation.data.mkdir()
    said = io.StringIO()
    call_command("restore", installation.live / "backup", stdout=said)
    return said.getvalue()


def restore_in_place(installation):
    connection.close()
    for path in installation.data.glob("gleanery.sqlite3*"):
        path.unlink()
    said = io.StringIO()
    call_command("restore", installation.live / "backup", stdout=said)
    return said.getvalue()


def refuse_in_a_new_collection(site):
    permissions.record_answer([make.approved_site(create_collection("later"), site.url).pk], "refused", None)


CLOSINGS = {
    "a takedown": lambda site: takedowns.take_down(create_collection("later"), None, url=site.url, reason="Libel"),
    "a refusal": lambda site: permissions.record_answer([site.pk], "refused", None),
    "a refusal for a newer site": refuse_in_a_new_collection,
    "an override": lambda site: permissions.set_override([site.pk], Level.STAFF, "Defaced", None),
    "a stricter policy": lambda site: permissions.set_policy(site.collection, None, "opt-in"),
    "a collection's embargo": lambda site: permissions.set_policy(site.collection, None, "open", embargo_days=9),
    "a launch undone": lambda site: launches.undo_launch(site.collection, None),
    "a deletion": lambda site: delete_captures(site.captures.all(), "Not ours", None),
}


@pytest.mark.parametrize("name", CLOSINGS)
def test_what_was_closed_after_the_backup_stays_closed_though_only_the_backup_is_left(name, site, installation):
    installation.back_up()
    assert is_open(site)
    CLOSINGS[name](site)
    assert lose_the_disk_and_restore(installation).count("Closed again: ") == 1
    assert not is_open(site)


def test_an_erasure_outlasts_the_data_folder(site, installation):
    installation.back_up()
    orders.order_erasure(orders.draft([site.url], "Case 7"), None)
    look_after_stores()
    lose_the_disk_and_restore(installation)
    assert not Resource.objects.filter(url=site.url).exists()


@pytest.mark.parametrize(
    ("policy", "give", "take_back"),
    [
        ("opt-in", {"answer": "granted"}, lambda ids: permissions.record_answer(ids, "", None)),
        ("opt-in", {"override": Level.PUBLIC}, lambda ids: permissions.set_override(ids, None, "", None)),
        ("opt-out", {"noticed_on": date(2020, 1, 1)}, lambda ids: permissions.record_notice(ids, None, None)),
        ("opt-out", {"noticed_on": date(2020, 1, 1)}, lambda ids: permissions.set_reply_waiting(ids, True, None)),
    ],
)
def test_leave_that_was_taken_back_does_not_return(policy, give, take_back, site, installation):
    permissions.set_policy(site.collection, None, policy)
    Permission.objects.update_or_create(give, site=site)
    installation.back_up()
    assert is_open(site)
    take_back([site.pk])
    lose_the_disk_and_restore(installation)
    assert not is_open(site)


def test_a_restore_opens_nothing_and_what_is_lifted_afterwards_stays_lifted(site, installation):
    takedown = takedowns.take_down(site.collection, None, url=site.url, reason="Libel")
    installation.back_up()
    takedowns.lift(takedown, None)
    assert "Closed again" not in lose_the_disk_and_restore(installation)
    assert not is_open(site)
    takedowns.lift(Takedown.objects.get(), None)
    look_after_stores()
    look_after_stores()
    assert is_open(site)


def test_a_rehearsal_at_the_same_path_spares_the_real_archives_list(site, installation):
    installation.back_up()
    CLOSINGS["a takedown"](site)
    lose_the_disk_and_restore(installation)  # the rehearsal, as in a second container
    takedowns.lift(Takedown.objects.get(), None)
    assert is_open(site)
    lose_the_disk_and_restore(installation)
    assert not is_open(site)


def erase(address, **details):
    orders.order_erasure(orders.draft([address], "Case 7", **details), None)
    look_after_stores()


@pytest.mark.parametrize("ending", ["", "*"])
def test_an_erasure_in_a_rehearsal_closes_but_destroys_nothing(ending, site, installation):
    installation.back_up()
    lose_the_disk_and_restore(installation)  # a rehearsal, or a real restore: the backup cannot tell
    erase(site.url + ending)
    for _again in range(2):  # nor does the first restore pass it on as its own
        said = lose_the_disk_and_restore(installation)
        look_after_stores()
        assert said.count("Closed again: Taken down") == 1
        assert not is_open(site) and not Erasure.objects.exists()
    takedowns.lift(Takedown.objects.get(), None)
    assert is_open(site)


def test_a_rehearsals_erasure_closes_identical_copies_too(site, installation, web):
    twin = make.approved_site(site.collection, web({"/": page("Quagga")}).url())
    Capture.objects.filter(site=twin).delete()
    make.capture(twin)
    publication.publish_collection(site.collection, None)
    installation.back_up()
    lose_the_disk_and_restore(installation)
    assert is_open(twin)
    erase(site.url, same_content=True)
    assert "order the erasure again" in lose_the_disk_and_restore(installation)
    assert not is_open(twin) and Resource.objects.filter(url=twin.url).exists()


@pytest.mark.parametrize("witness", ["a newer backup", "the data folder"])
def test_a_restored_archives_own_erasure_is_carried_out(witness, site, installation):
    installation.back_up()
    lose_the_disk_and_restore(installation)
    if witness == "a newer backup":
        installation.back_up()
    erase(site.url)
    (lose_the_disk_and_restore if witness == "a newer backup" else restore_in_place)(installation)
    assert not Resource.objects.filter(url=site.url).exists() and not Takedown.objects.exists()


def test_a_database_that_is_put_back_by_hand_catches_up_in_the_next_round(site, installation, tmp_path):
    connection.close()
    shutil.copy(installation.database, tmp_path / "earlier")
    permissions.record_answer([site.pk], "refused", None)
    write_closures()
    connection.close()
    shutil.copy(tmp_path / "earlier", installation.database)
    assert is_open(site)
    look_after_stores()
    assert not is_open(site)


def test_nothing_starts_until_a_restore_that_was_broken_off_is_finished(site, installation, monkeypatch):
    installation.back_up()
    CLOSINGS["a takedown"](site)
    with monkeypatch.context() as broken:
        broken.setattr(restore, "take_up_work", lambda *arguments: sys.exit("killed"))
        with pytest.raises(SystemExit):
            lose_the_disk_and_restore(installation)
    assert is_open(site)
    with pytest.raises(ValidationError, match="broken off"):
        hold_off_restores()
    (installation.data / "in-use.lock").unlink()  # as if that process had ended

    call_command("restore", installation.live / "backup")

    assert not is_open(site)
    hold_off_restores()
    with pytest.raises(CommandError, match="Gleanery is running in"):
        call_command("restore", installation.live / "backup")


def test_nothing_starts_during_a_restore(installation):
    with restoring(), pytest.raises(ValidationError, match="being restored"):
        hold_off_restores()


def test_a_restored_archive_knows_when_its_backup_was_made(site, installation, time_machine):
    time_machine.move_to(timezone.now() - timedelta(days=9, hours=1))
    installation.back_up()
    time_machine.shift(timedelta(days=9, hours=1))
    lose_the_disk_and_restore(installation)
    assert [item.text for item in storage_todo_items()] == ["The last backup was made 9 days ago"]


def test_a_page_that_a_merge_left_unlisted_stays_so_and_keeps_its_link(installation, site, web, reader):
    link = archive_now(Pasted([web().url("/news")], []), site.collection, None)
    capture = make.run_capture(link.pages.get().capture_id)
    look_after_stores()
    installation.back_up()
    merge_sites(capture.site, site, None)
    lose_the_disk_and_restore(installation)
    assert Capture.objects.get(pk=capture.pk).is_unlisted and "/news" in reader.get(link.address).text
