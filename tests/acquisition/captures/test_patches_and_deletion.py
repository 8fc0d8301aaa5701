"""Patching and deleting captures."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from access.policy.decision import visible_resources
from access.policy.viewers import staff_viewer
from acquisition.captures import deletion
from acquisition.captures.on_demand import capture_now
from acquisition.content import Archived
from acquisition.index import indexer
from acquisition.models import Capture, Deletion, Patch, Resource
from acquisition.patches.indexer import index_waiting
from acquisition.patches.orders import request_patch
from acquisition.worker.capture_thread import Run
from acquisition.worker.dedup import recent_originals
from catalog.records.publication import publish_collection
from crawler.patching import Wanted
from tests.support import make
from tests.support.forms import confirm
from tests.support.needs import eventually
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.casebook import css


def delete(*captures, days_ago=0):
    deletion.delete_captures(Capture.objects.filter(pk__in=[each.pk for each in captures]), "Not the site", None)
    Deletion.objects.filter(capture__in=captures).update(deleted_at=F("deleted_at") - timedelta(days_ago))


def stylesheet(capture):
    archived = Archived(capture.resources.get(url__endswith=".css", status=200))
    try:
        return b"".join(archived)
    finally:
        archived.close()


def test_a_deleted_capture_vanishes_at_once_and_comes_back_for_30_days(collection, cast, web, replay):
    capture = make.public_capture(collection, web().url())
    curator, raw = cast.client("curator"), f"/web/2030id_/{capture.entry_url}"
    asking = f"{reverse('qa:delete', args=[collection.slug])}?id={capture.pk}"
    assert replay.get(raw).status_code == 200 and "no capture at all" in curator.get(asking).text
    for incomplete in ({"reason": "Spam"}, {"despite_gap": "on"}):
        assert curator.post(asking, incomplete).context["form"].errors
    assert "Restore it" in curator.post(asking, {"reason": "Spam", "despite_gap": "on"}, follow=True).text

    assert replay.get(raw).status_code == 404 and not make.body(replay.get(f"/cdx?url={capture.entry_url}"))
    assert not visible_resources(staff_viewer(cast.user("curator"))).exists()
    assert not curator.get(reverse("access:look_up"), {"url": capture.entry_url}).context["copies"]
    deletion.purge_expired()
    confirm(curator.post(reverse("qa:deleted", args=[collection.slug]), {"id": capture.pk}))
    assert replay.get(raw).status_code == 200

    delete(capture, days_ago=30)
    with pytest.raises(ValidationError, match="30 days"):
        deletion.undo_deletion(capture, None)


def test_a_gap_is_a_day_or_more_without_another_capture(collection):
    site = make.approved_site(collection, "http://penny.example/")
    hours = (0, 5, 500, 1000)
    made = [stored_capture(site, {site.url: "Hi"}, ELECTION_DAY + timedelta(hours=n)) for n in hours]

    def gaps(*places):
        return [gap[1:] for gap in deletion.gaps_left(site.captures.filter(pk__in=[made[n].pk for n in places]))]

    assert gaps(0) == [] and gaps(2) == [(made[1].at, made[3].at)] and gaps(0, 1) == [(None, made[2].at)]


def test_files_stay_while_a_revisit_refers_to_them(collection, cast, web, settings, django_capture_on_commit_callbacks):
    site = make.approved_site(collection, web().url())
    first, second = make.capture(site), make.capture(site)
    assert (
        second.resources.exclude(original=None).exists()
        and deletion.bytes_freed(site.captures.filter(pk=first.pk)) == 0
    )
    delete(first, days_ago=31)
    deletion.purge_expired()
    third = make.capture(site)
    Resource.objects.exclude(original=None).delete()
    Resource.objects.all().delete()
    call_command("rebuild_index", collection=collection.slug)
    assert b"rgb(1, 2, 3)" in stylesheet(second) == stylesheet(third)
    assert not visible_resources(staff_viewer(cast.user("curator"))).filter(capture=first).exists()

    assert deletion.bytes_freed(site.captures.all()) > 0
    delete(second, third, days_ago=31)
    with django_capture_on_commit_callbacks(execute=True):
        deletion.purge_expired()
    assert not Resource.objects.exists() and not [path for path in settings.CAPTURES_DIR.rglob("*") if path.is_file()]


def test_deleting_does_not_break_a_capture_that_is_under_way(collection, web):
    site = make.approved_site(collection, web().url())
    first = make.capture(site)
    (pk,) = capture_now(collection.sites.all(), None, delay=0)
    Capture.objects.filter(pk=pk).update(state="running", attempt=1, started_at=timezone.now() - timedelta(40))
    running = Capture.objects.get(pk=pk)
    run = Run(running, lambda: None, originals=recent_originals(running))
    delete(first, days_ago=31)
    deletion.purge_expired()
    run.run()
    run.hand_on()
    indexer.index_waiting()
    assert running.resources.count() == first.resources.count() and b"rgb" in stylesheet(running)


def test_the_crawl_worker_takes_up_a_patch_that_another_left_and_the_index_keeps_it(collection, web, workers, replay):
    server = web()
    del server.pages["/site.css"]
    capture = make.capture(make.approved_site(collection, server.url()))
    server.pages["/site.css"] = css("h1 { color: red }")
    wanted = [Wanted(server.url("/site.css"), server.url())]
    request_patch(capture, wanted, None)
    with pytest.raises(ValidationError, match="under way"):
        request_patch(capture, wanted, None)
    Patch.objects.update(state="running", attempt=1, lease_until=timezone.now())
    worker = workers()
    eventually(lambda: worker.turn() or Patch.objects.get().state == "indexing", 30)
    index_waiting()

    Resource.objects.all().delete()
    call_command("rebuild_index", collection=collection.slug)
    publish_collection(collection, None)
    assert make.body(replay.get(f"/web/2001id_/{server.url('/site.css')}")) == b"h1 { color: red }"
