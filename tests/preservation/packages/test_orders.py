"""Packages as background work, through the pages and the API."""

import hashlib
import io
import zipfile
from datetime import timedelta

import bagit
import pytest
import time_machine
from django.conf import settings as live_settings
from django.utils import timezone

from access.policy.withholding import set_withheld
from acquisition import building
from acquisition.models import Capture
from acquisition.signals import content_erased
from preservation.models.packages import Package, packages_folder
from preservation.packages import builder, orders, tasks
from tests.access.scene import Scene
from tests.support import make
from tests.support.content_routes import URL
from tests.support.forms import confirm, question_of
from tests.support.stored import ELECTION_DAY, stored_capture

NEW = "/staff/collections/vote/exports/packages/new/"


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


def ordered(api, **order):
    return api.post("/api/v1/packages/", {"collection": "vote", "format": "wacz"} | order, "application/json")


def built(api, **order):
    pk = ordered(api, **order).json()["id"]
    tasks.build_packages()
    return api.get(f"/api/v1/packages/{pk}/").json()


def test_staff_build_a_bag_and_download_it(scene, cast, tmp_path, django_capture_on_commit_callbacks):
    staff = cast.client("reviewer")
    assert "as captured on 5 Nov 2002" in staff.get(f"{NEW}?capture={scene.capture.pk}").text
    address = staff.post(NEW, {"format": "bagit", "capture": scene.capture.pk})["Location"]
    assert staff.post(NEW, {"format": "bagit", "capture": scene.capture.pk})["Location"] == address
    assert "<progress" in staff.get(address).text and staff.get(f"{address}download/")["Location"] == address
    tasks.build_packages()
    assert "Ready" in staff.get("/staff/collections/vote/exports/").text
    content = make.body(staff.get(f"{address}download/"))
    assert hashlib.sha256(content).hexdigest() in staff.get(address).text
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path)
    bagit.Bag(str(tmp_path / f"vote-capture-{scene.capture.pk}-bagit")).validate()
    assert make.body(staff.get(f"{address}download/", headers={"range": "bytes=100-"})) == content[100:]
    with django_capture_on_commit_callbacks(execute=True):
        page = staff.post(f"{address}change/", {"action": "delete"})
        assert "Delete the package" in question_of(page) and staff.get(f"{address}download/").status_code == 200
        confirm(page)
    assert not list(packages_folder().iterdir())
    assert "Make them a bag" in staff.post(NEW, {"format": "mets", "for_partners": "on"}).text


def test_a_partner_cannot_ask_for_more_than_the_public_sees(scene, cast):
    partner = cast.api("partner")
    shut = stored_capture(scene.site, {URL: "Closed"}, withheld=True)
    assert ordered(partner, capture=shut.pk).json() == ordered(partner, capture=shut.pk + 9).json()
    for_staff, own = built(cast.api("curator")), built(partner, for_partners=False)
    assert (for_staff["capture_count"], own["capture_count"], own["for_partners"]) == (2, 1, True)
    assert partner.get(for_staff["download"]).status_code == 404
    assert [each["id"] for each in partner.get("/api/v1/packages/").json()["results"]] == [own["id"]]
    cast.user("partner").roles.all().delete()
    assert partner.get(own["download"]).status_code == 404


@pytest.mark.parametrize(
    "narrow",
    [
        lambda scene, capture: scene.take_down(URL + "b"),
        lambda scene, capture: set_withheld(capture, True, "Defaced", None),
        lambda scene, capture: Capture.objects.filter(pk=capture.pk).update(state="deleted"),
    ],
    ids=["one URL taken down", "withheld", "deleted"],
)
def test_a_partners_package_is_withdrawn_once_access_narrows(narrow, scene, cast, django_capture_on_commit_callbacks):
    capture = stored_capture(scene.site, {URL: "Front", URL + "a": "A", URL + "b": "B"}, ELECTION_DAY + timedelta(1))
    scene.take_down(URL + "a")
    partner, staff = cast.api("partner"), cast.api("curator")
    own, for_staff = built(partner), built(staff)
    assert partner.get(own["download"]).status_code == 200
    narrow(scene, capture)
    with django_capture_on_commit_callbacks(execute=True):
        refused = partner.get(own["download"], headers={"range": "bytes=10-"})
    assert refused.status_code == 409 and "closed to the public" in refused.json()["detail"]
    assert staff.get(for_staff["download"]).status_code == 200 and len(list(packages_folder().iterdir())) == 1


def test_an_erasure_withdraws_ready_packages_and_restarts_the_one_being_built(
    scene, cast, monkeypatch, django_capture_on_commit_callbacks
):
    staff = cast.api("curator")
    ready, written = built(staff), builder.write_package

    def erase_meanwhile(*arguments, **options):
        written(*arguments, **options)
        monkeypatch.undo()
        with django_capture_on_commit_callbacks(execute=True):
            content_erased.send(Capture, resources=list(scene.capture.resources.all()), capture_ids={scene.capture.pk})
        assert not list(packages_folder().iterdir())

    monkeypatch.setattr(builder, "write_package", erase_meanwhile)
    second = built(staff, format="bagit")
    assert "erased" in staff.get(ready["download"]).json()["detail"]
    assert (second["state"], Package.objects.get(pk=second["id"]).attempt) == ("finished", 2)


def test_a_full_disk_and_a_missing_file_are_reported_and_retried(scene, cast, settings):
    staff, path = cast.api("curator"), live_settings.CAPTURES_DIR / scene.capture.files.get().name
    settings.MIN_FREE_BYTES = 10**18
    waiting = built(staff)
    assert (waiting["state"], waiting["message"]) == ("waiting", "The disk is full, or nearly.")
    assert "It will be tried again" in cast.client("curator").get(Package.objects.get().get_absolute_url()).text
    settings.MIN_FREE_BYTES = 0
    away = path.rename(path.with_name("away"))
    for day in range(1, building.RETRY.max_tries):
        with time_machine.travel(timezone.now() + timedelta(day / 2)):
            tasks.build_packages()
    failed = Package.objects.get()
    assert failed.state == "failed" and "missing from its store" in failed.message
    assert not list(packages_folder().iterdir())
    away.rename(path)
    cast.client("curator").post(f"{failed.get_absolute_url()}change/", {"action": "again"})
    tasks.build_packages()
    assert Package.objects.get().state == "finished"


def test_progress_is_recorded_and_a_dead_workers_package_is_taken_over(scene, cast, monkeypatch):
    pk = ordered(cast.api("curator"), format="bagit").json()["id"]
    Package.objects.update(state="running", attempt=1, failures=1, held_until=timezone.now() + building.LEASE.duration)
    (Package.objects.get().folder / "scratch").mkdir(parents=True)
    tasks.build_packages()
    assert Package.objects.get().attempt == 1
    seen = []
    monkeypatch.setattr(building, "HEARTBEAT_SECONDS", 0)
    monkeypatch.setattr(building, "free_bytes", lambda: seen.append(Package.objects.get().percent) or 10**18)
    with time_machine.travel(timezone.now() + 2 * building.LEASE.duration):
        tasks.build_packages()
    assert seen == sorted(seen) and (seen[0], seen[-1]) == (0, 99)
    tasks.tidy_packages()
    assert [path.name for path in packages_folder().iterdir()] == [f"{pk}-2"]
    with time_machine.travel(timezone.now() + timedelta(8)):
        tasks.tidy_packages()
    assert not Package.objects.exists() and not list(packages_folder().iterdir())


def test_one_user_cannot_fill_the_disk(scene, cast, monkeypatch):
    monkeypatch.setattr(orders, "MAX_EACH", 1)
    built(partner := cast.api("partner"))
    assert "Delete those" in ordered(partner).json()["detail"]
