"""Files that are indexed where they lie."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.urls import reverse

from acquisition.external import files
from acquisition.models import Resource, WarcFile, WarcImport
from archive_site import stores
from archive_site.environment import SetupError
from catalog.records.publication import publish_collection
from preservation.models import Copy, Store
from preservation.stores.removal import forget_store
from preservation.stores.rounds import look_after_stores
from tests.preservation.erasure.test_execution import erase
from tests.preservation.packaging import exported
from tests.preservation.steps import files_holding, verify
from tests.support import make
from tests.support.warcs import response, warc

BODIES = {f"http://{name}.example/": f"The words of {name}".encode() for name in "abcd"}
A, B, C, D = BODIES


def warc_of(*urls):
    return warc(*(response(url, BODIES[url]) for url in urls))


def wacz_of(*contents, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(package := io.BytesIO(), "w", method) as zipped:
        for number, content in enumerate(contents):
            ending = "wacz" if content.startswith(b"PK") else "warc.gz"
            zipped.writestr(zipfile.ZipInfo(f"archive/{number}.{ending}"), content, method)
    return package.getvalue()


FILES = {"2002/one.warc.gz": warc_of(A, B), "two.wacz": wacz_of(warc_of(C), wacz_of(warc_of(D))), "notes.txt": b"Notes"}


@pytest.fixture
def disk(tmp_path, collection, use_stores):
    for name, content in FILES.items():
        (tmp_path / "disk" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "disk" / name).write_bytes(content)
    use_stores(external=f"old={tmp_path / 'disk'}")
    return tmp_path / "disk"


def index(where="old"):
    said = io.StringIO()
    try:
        call_command("index_warcs", str(where), collection="vote", stdout=said, stderr=said)
    except CommandError as error:
        said.write(str(error))
    return said.getvalue()


def replayed(replay):
    answers = {url: replay.get(f"/web/2002id_/{url}") for url in BODIES}
    return [url for url, answer in answers.items() if answer.status_code == 200 and make.body(answer) == BODIES[url]]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def archives_in(folder):
    return [name for name in contents(folder) if name.startswith("imports/")]


@pytest.mark.both_databases
def test_they_replay_and_are_handed_on_with_no_second_copy(disk, collection, cast, replay, settings, tmp_path):
    assert "Indexed 1 new file in place." in index(disk / "2002")
    assert "Indexed 1 new file in place; the collection had 1 already." in index()
    assert not archives_in(settings.CAPTURES_DIR) and not replayed(replay)
    publish_collection(collection, None)
    look_after_stores()
    assert verify() == ("Checked 4 copies of 4 files: none is damaged.\n", False)
    call_command("rebuild_index", collection="vote", stdout=io.StringIO())
    assert replayed(replay) == [A, B, C, D]
    api = cast.api("partner")
    listed = api.get("/wasapi/v1/webdata").json()["files"]
    assert [make.body(api.get(each["locations"][0])) for each in listed] == [warc_of(A, B), warc_of(C), warc_of(D)]
    assert make.body(api.get(listed[2]["locations"][0], headers={"range": "bytes=9-"})) == warc_of(D)[9:]
    with zipfile.ZipFile(exported("wacz", tmp_path / "all.wacz")) as package:
        packed = b"".join(gzip.decompress(package.read(name)) for name in package.namelist() if ".warc" in name)
    assert all(body in packed for body in BODIES.values())
    assert "at old/two.wacz" in cast.client("curator").get(WarcImport.objects.latest("pk").get_absolute_url()).text
    assert not archives_in(settings.CAPTURES_DIR) and contents(disk) == FILES


def test_replicas_get_copies_and_stand_in_but_nothing_is_repaired_in_place(disk, collection, replay, use_stores):
    main, replica = disk.with_name("main"), disk.with_name("replica")
    index("old/two.wacz")
    look_after_stores()
    use_stores(replica, main=main, external=f"old={disk}")
    index()
    publish_collection(collection, None)
    look_after_stores()
    assert (len(archives_in(main)), len(archives_in(replica))) == (0, 4)
    damaged = FILES["2002/one.warc.gz"].replace(warc_of(B), bytes(len(warc_of(B))))
    (disk / "2002/one.warc.gz").write_bytes(damaged)
    assert replayed(replay) == [A, B, C, D]
    said, has_failed = verify()
    assert has_failed and "put the file old/2002/one.warc.gz back as it was" in said
    assert (disk / "2002/one.warc.gz").read_bytes() == damaged


def test_a_missing_mount_is_no_loss_and_may_come_back_elsewhere(disk, collection, replay, cast, use_stores):
    index()
    publish_collection(collection, None)
    look_after_stores()
    moved = disk.rename(disk.with_name("moved"))
    disk.mkdir()
    assert replay.get(f"/web/2002id_/{A}").status_code == 503
    assert "Is the disk mounted" in verify()[0] and "Is the disk mounted" in index()
    assert "Is the disk mounted" in cast.client("administrator").get(reverse("preservation:storage")).text
    assert not Copy.objects.exclude(state="good").exists() and not list(disk.iterdir())
    with pytest.raises(ValidationError):
        forget_store(Store.objects.get(address="external:old"), None)
    assert not erase(A).finished_at and replay.get(f"/web/2002id_/{A}").status_code == 404
    use_stores(external=f"old={moved}")
    assert not verify()[1] and replayed(replay) == [B, C, D]


@pytest.mark.parametrize(
    "has_main", [False, pytest.param(True, marks=pytest.mark.long)], ids=["data folder", "main store"]
)
def test_an_erasure_keeps_the_rest_and_names_the_files_that_it_may_not_touch(
    disk, collection, replay, settings, use_stores, has_main
):
    main = disk.with_name("main")
    use_stores(main=main if has_main else "", external=f"old={disk}")
    index()
    publish_collection(collection, None)
    erasure = erase(A, C)
    assert erasure.finished_at and contents(disk) == FILES
    assert [remark.split()[3] for remark in erasure.remarks] == ["old/2002/one.warc.gz", "old/two.wacz"]
    assert not files_holding(BODIES[A], settings.CAPTURES_DIR, main) + files_holding(BODIES[C], main)
    assert "the collection had 2 already" in index()
    assert "old/2002/one.warc.gz still holds" in erase(B).remarks[0]
    for name in ("2002/one.warc.gz", "two.wacz"):
        (disk / name).unlink()
    assert not verify()[1] and replayed(replay) == [D]


def test_only_a_named_place_is_read(disk, tmp_path):
    (tmp_path / "private.warc.gz").write_bytes(warc_of(A))
    (disk / "2002/one.warc.gz").unlink()
    (disk / "2002/link.warc.gz").symlink_to(tmp_path / "private.warc.gz")
    for where in (tmp_path, "old/../private.warc.gz", disk / "..", "new"):
        assert "is not in a place that GLEANERY_EXTERNAL names (old)" in index(where)
    assert "leads out of its place" in index("old/2002") and "cannot be read" in index("old/2003")
    assert not WarcImport.objects.exists()


@pytest.mark.long
def test_what_cannot_be_replayed_as_it_lies_is_copied_and_a_refused_file_stays(disk, collection, replay, settings):
    odd = {
        "whole.warc.gz": gzip.compress(response(A, BODIES[A]) + response(B, BODIES[B])),
        "deflated.wacz": wacz_of(warc_of(C), method=zipfile.ZIP_DEFLATED),
        "broken.wacz": b"PK and no more",
    }
    (disk / "odd").mkdir()
    for name, content in odd.items():
        (disk / "odd" / name).write_bytes(content)
    said = index("old/odd")
    assert said.count("were copied here") == 2 and "1 file refused" in said
    publish_collection(collection, None)
    assert not verify()[1] and replayed(replay) == [A, B, C]
    assert len(archives_in(settings.CAPTURES_DIR)) == 2 and contents(disk / "odd") == odd


def test_a_round_clears_what_a_killed_import_left(disk, settings, monkeypatch):
    monkeypatch.setattr(files, "drop_working_copies", lambda source: None)
    index()
    assert len(archives_in(settings.CAPTURES_DIR)) == 4
    look_after_stores()
    assert not archives_in(settings.CAPTURES_DIR) and contents(disk) == FILES


@pytest.mark.long
def test_in_a_bucket(collection, replay, s3, use_stores, settings):
    address = s3.new_address()
    bucket = address.partition("@")[2].partition("/")[0]
    for name, content in FILES.items():
        s3.client.put_object(Bucket=bucket, Key=f"archive/{name}", Body=content)
    before = s3.client.list_objects_v2(Bucket=bucket)["Contents"]
    use_stores(external=f"old={address}")
    assert "Indexed 1 new file" in index("old/2002") and "Indexed 1 new file" in index()
    publish_collection(collection, None)
    assert not verify()[1] and replayed(replay) == [A, B, C, D] and not archives_in(settings.CAPTURES_DIR)
    assert erase(C).finished_at and replayed(replay) == [A, B, D]
    assert s3.client.list_objects_v2(Bucket=bucket)["Contents"] == before
    assert Resource.objects.count() == WarcFile.objects.count() == 3


@pytest.mark.parametrize("text", ["/mnt/warcs", "a=/one, a=/two", "a=relative", "a=/data", "a=/replica/old"])
def test_a_wrong_setting_is_refused(text):
    with pytest.raises(SetupError):
        stores.configured(Path("/data/captures"), {stores.EXTERNAL: text, stores.REPLICAS: "/replica"})
