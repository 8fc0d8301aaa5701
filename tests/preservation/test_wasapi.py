import base64
import hashlib
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from django.conf import settings as live_settings

from acquisition.models import WarcFile
from catalog.records.publication import publish_collection
from collection.accounts.tokens import create_token
from tests.access.scene import Scene
from tests.preservation.packaging import in_a_crawl
from tests.support import make, warcs
from tests.support.content_routes import URL
from tests.support.needs import ROOT
from tests.support.stored import stored_capture

WEBDATA = "/wasapi/v1/webdata"


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


def names(client, query=""):
    return [file["filename"] for file in client.get(f"{WEBDATA}?{query}").json()["files"]]


def name_of(capture):
    return str(capture.files.get())


@pytest.mark.parametrize("few", [0, 10], ids=["many files", "few files"])
def test_the_parameters_narrow_the_list(scene, cast, collection, monkeypatch, few):
    monkeypatch.setattr("preservation.wasapi.query._FEW", few)
    later = stored_capture(scene.site, {URL: "Later"}, datetime(2003, 2, 1, 8, tzinfo=UTC))
    trial = stored_capture(scene.site, {URL: "A test"}, is_test=True)
    crawl = in_a_crawl(later)
    stored_capture(scene.twin(), {URL: "Another collection's"})
    api, old, new = cast.api("curator"), name_of(scene.capture), name_of(later)
    for query, expected in {
        "": [old, new],
        f"collection=other&collection={collection.pk}": [old, new],
        "collection=vote&filetype=warc": [old, new],
        "collection=twin": [],
        "filetype=wat": [],
        f"filename={new}": [new],
        f"filename={name_of(trial)}": [name_of(trial)],
        f"crawl={crawl.pk}": [new],
        "crawl-time-after=2003": [new],
        "crawl-time-before=2003-02": [old],
        "crawl-time-after=2002-11-05&crawl-time-before=2002-11-06": [old],
        "crawl-time-after=2003-02-01T09:00:00+01:00": [new],
        "crawl-time-after=2003-02-01 08:00:01": [],
        "crawl-start-after=2004": [new],
        "crawl-start-before=2004": [old],
        "page_size=1&page=2": [new],
    }.items():
        assert names(api, query) == expected, query
    first = api.get(f"{WEBDATA}?page_size=1").json()
    assert (first["count"], first["previous"], first["includes-extra"]) == (2, None, False)
    (file,) = api.get(first["next"]).json()["files"]
    assert (file["collection"], file["crawl"], file["crawl-time"]) == (collection.pk, crawl.pk, "2003-02-01T08:00:00Z")
    for query, status in {"crawl-time-after=soon": 400, "crawl=x": 400, "page=0": 400, "page=9": 404}.items():
        assert api.get(f"{WEBDATA}?{query}").status_code == status


def test_a_partner_is_offered_a_file_only_if_all_in_it_is_open(scene, cast, collection):
    mixed = stored_capture(scene.site, {URL: "Front", URL + "secret": "Closed"})
    two_sites = warcs.warc(warcs.response("http://one.example/"), warcs.response("http://two.example/"))
    source = warcs.imported(collection, two_sites)
    warcs.imported(collection, warcs.warc(warcs.response("http://three.example/"))[:-9] + two_sites, "damaged.warc.gz")
    publish_collection(collection, None)
    partner, staff = cast.api("partner"), cast.api("curator")
    offered = {file["filename"]: file["locations"][0] for file in partner.get(WEBDATA).json()["files"]}
    assert list(offered) == [name_of(scene.capture), name_of(mixed), f"{source.files.get().pk}-old.warc.gz"]
    scene.take_down(URL + "secret")
    scene.answer("refused", source.captures.get(entry_url="http://two.example/").site)
    assert names(partner) == [name_of(scene.capture)] and len(names(staff)) == 4
    assert [partner.get(address).status_code for address in offered.values()] == [200, 404, 404]
    other = mixed.files.create(name="other.warc.gz", size=0)  # the first may still have a screenshot of it
    mixed.resources.filter(url=URL + "secret").update(file=other)
    source.files.get().resources.all().delete()
    assert names(partner) == [name_of(scene.capture)]
    WarcFile.objects.update(awaits_erasure=True)
    assert names(staff) == names(partner) == []


def test_a_download_can_be_resumed(scene, cast):
    api, path = cast.api("partner"), live_settings.CAPTURES_DIR / scene.capture.files.get().name
    (file,) = api.get(WEBDATA).json()["files"]
    address, content = file["locations"][0], path.read_bytes()
    head = api.head(address, headers={"accept": "application/warc"})
    assert (head["Accept-Ranges"], int(head["Content-Length"])) == ("bytes", file["size"])
    rest = api.get(address, headers={"range": "bytes=50-", "if-range": head["ETag"]})
    assert (rest.status_code, rest["Content-Range"]) == (206, f"bytes 50-{len(content) - 1}/{len(content)}")
    assert hashlib.md5(content[:50] + make.body(rest)).hexdigest() == file["checksums"]["md5"]
    assert make.body(api.get(address, headers={"range": "bytes=50-", "if-range": '"another"'})) == content
    assert api.get(address, headers={"range": f"bytes={len(content)}-"}).status_code == 416
    path.unlink()
    assert api.get(address).status_code == 503


def test_a_password_serves_as_well_as_a_token_until_it_is_guessed_at(scene, cast, reader):
    (user := cast.user("partner")).set_password("right")
    user.save()

    def status(password):
        basic = base64.b64encode(f"partner:{password}".encode()).decode()
        return reader.get(WEBDATA, headers={"authorization": f"Basic {basic}"}).status_code

    assert reader.get(WEBDATA)["WWW-Authenticate"].startswith("Basic")
    assert [status("right"), status("wrong")] == [200, 403]
    assert {status(password) for password in ("a", "b", "c", "d", "right")} <= {403, 429}


@pytest.mark.sqlite_only
def test_py_wasapi_client_downloads_and_verifies_a_collection(live_server, settings, scene, cast, tmp_path):
    settings.APP_URL = live_server.url
    for text in ("One", "Two"):
        warcs.imported(scene.collection, warcs.warc(warcs.response(URL, text.encode())), "data.warc.gz")
    command = [sys.executable, "-m", "wasapi_client", "-b", f"{live_server.url}{WEBDATA}", "--collection", "vote"]
    command += ["-t", create_token(cast.user("partner"), "Harvest"), "-d", tmp_path, "-p", "1"]
    confined = os.environ | {"PYTHONPATH": str(ROOT / "tests/support/confined")}
    report = subprocess.run(command, env=confined, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "Successful downloads: 3\nFailed downloads: 0" in report
    fetched = {hashlib.sha256(path.read_bytes()).hexdigest() for path in tmp_path.glob("*.warc.gz")}
    assert fetched == set(WarcFile.objects.values_list("sha256", flat=True))
