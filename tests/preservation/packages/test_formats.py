import io
import json
import os
import subprocess
import sys
import zipfile
from datetime import timedelta

import bagit
import pytest
from django.conf import settings
from django.core.management import CommandError
from lxml import etree

from access.policy.takedowns import take_down
from access.policy.withholding import set_withheld
from access.replay.links import replay_path
from acquisition.models import Capture, WarcFile
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.nominations.decisions import approve
from core.atomic_write import draft_of
from preservation.packages import bags
from preservation.packages.request_keys import as_query
from tests.preservation.mets_checks import checked_tree, schema
from tests.preservation.packaging import all_text, exported, indexed_records, varied_site
from tests.support import make, warcs
from tests.support.needs import ROOT, shared
from tests.support.stored import stored_capture
from tests.testweb.casebook import page


@pytest.fixture
def twice(collection, web):
    """A public site's two captures, of which the second is revisits but for one page; and the site's server."""
    server = web(varied_site())
    first = make.public_capture(collection, server.url(), "Placeholder, Penny")
    server.pages["/deep"] = page("<title>Changed</title>")
    return first, make.capture(first.site), server


def checked_bag(folder):
    bagit.Bag(str(folder)).validate()
    return checked_tree(folder / "data/mets")


def test_a_second_capture_replays_whole_in_an_empty_archive(twice, replay, tmp_path):
    first, second, server = twice
    assert second.resources.exclude(original=None).count() >= 7
    wacz = exported("wacz", tmp_path / "second.wacz", capture=second.pk)
    assert b"<title>Deep</title>" not in all_text(wacz)  # the first capture's, which no revisit needs
    kinds = [kind for fields, kind, _payload in indexed_records(wacz) if fields["url"].endswith("/photo.jpg")]
    assert sorted(kinds) == ["response", "revisit"]

    confined = os.environ | {"PYTHONPATH": str(ROOT / "tests/support/confined")}
    judged = subprocess.run([sys.executable, "-m", "wacz", "validate", "-f", wacz], env=confined, capture_output=True)
    assert judged.returncode == 0 and b"Validation succeeded" in judged.stdout, judged

    for file in WarcFile.objects.all():  # nothing of the first archive can help from here on
        (settings.CAPTURES_DIR / file.name).unlink()
    Capture.objects.update(withheld=True)
    elsewhere = create_collection("elsewhere")
    own = make.nominated_site(elsewhere, first.site.url)
    approve(own.nominations.all(), None, apart=True)  # or the files would go to the first collection's site
    source = warcs.imported(elsewhere, wacz.read_bytes(), "second.wacz")
    assert source.problems == [] and not source.files.filter(resources__is_orphan=True)
    publish_collection(elsewhere, None)
    for path, reply in server.pages.items():
        at = second.resources.get(url=server.url(path)).at + timedelta(seconds=1)
        answer = replay.get(replay_path(at, server.url(path), "id_"))
        assert make.body(answer) == reply.body if reply.body else answer.status_code == 302, path
    assert first.site.events.filter(text="Packaged: WACZ").count() == 1


def test_a_bag_holds_the_files_untouched_with_all_that_describes_them(twice, collection, tmp_path):
    first, second, _server = twice
    uncaptured = make.approved_site(collection, "http://uncaptured.example/")
    bag = exported("bagit", tmp_path / "bag")
    assert {"by-site.xml", "by-crawl.xml", f"captures/{first.pk}.xml"} < set(checked_bag(bag))
    for file in WarcFile.objects.all():
        assert (bag / "data/warcs" / str(file)).read_bytes() == (settings.CAPTURES_DIR / file.name).read_bytes()
    assert len((bag / "data/index.cdxj").read_text().splitlines()) == first.resources.count() + second.resources.count()
    assert (bag / f"data/logs/{first.pk}/crawl.log").read_bytes() == (first.folder / "crawl.log").read_bytes()
    assert len(list(bag.glob("data/logs/*/*-report.txt"))) == 8
    assert {path.stem for path in bag.glob("data/mods/*")} == {str(first.site_id), str(uncaptured.pk)}
    schema().assertValid(etree.parse(bag / f"data/mods/{first.site_id}.xml"))

    alone = exported("bagit", tmp_path / "alone", capture=second.pk)
    assert list(checked_bag(alone)) == [f"captures/{second.pk}.xml"]
    assert len(list(alone.glob("data/warcs/*-extract.warc.gz"))) == 1


@pytest.mark.parametrize("kind", ["wacz", "bagit"])
def test_a_partner_gets_nothing_that_is_closed(kind, twice, collection, tmp_path):
    _first, _second, server = twice
    take_down(collection, None, url=server.url("/secret"), reason="A court's order")
    shut = stored_capture(
        make.approved_site(collection, "http://shut.example/", "Okapi"), {"http://shut.example/": "x"}
    )
    package = exported(kind, tmp_path / "package", for_partners=True)
    text = all_text(package)
    assert b"Quagga" not in text and b"Okapi" not in text and shut.entry_url.encode() not in text
    assert server.url("/secret").encode() not in text and server.url("/deep").encode() in text
    if kind == "bagit":
        checked_bag(package)
        assert server.url("/news") in next(package.glob("data/logs/*/crawl.log")).read_text()
    else:
        assert len(list(indexed_records(package))) == 2 * (_first.resources.count() - 1)
    assert b"Quagga" in all_text(exported(kind, tmp_path / "for-staff"))


def test_a_revisit_of_a_withheld_capture_stands_alone_without_naming_it(twice, tmp_path):
    first, second, server = twice
    set_withheld(first, True, "Defaced", None)
    wacz = exported("wacz", tmp_path / "open.wacz", for_partners=True)
    held = {fields["url"]: (kind, payload) for fields, kind, payload in indexed_records(wacz)}
    assert {path: held[server.url(path)] for path in server.pages} == {
        path: ("response", reply.body) for path, reply in server.pages.items()
    }
    assert b"Refers-To" not in all_text(wacz) and str(first.files.get()).encode() not in all_text(wacz)
    assert f"captures/{first.pk}.xml" not in checked_bag(exported("bagit", tmp_path / "bag", for_partners=True))
    assert second.site.events.filter(text__startswith="Packaged for partners").count() == 2


@pytest.mark.parametrize("pack", [warcs.warc, lambda *records: b"".join(records)], ids=["gzipped", "plain"])
def test_one_site_is_cut_out_of_an_imported_file(pack, collection, tmp_path):
    ask = b"POST /find HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\nq=tea+pot"
    content = pack(
        warcs.request("http://one.example/", ""),
        warcs.response("http://one.example/", b"<title>One</title>"),
        warcs.request("http://two.example/", ""),
        warcs.response("http://two.example/", b"<title>Two</title>"),
        warcs.response("http://one.example/find", b"Found"),
        warcs.record("request", "http://one.example/find", ask),
    )
    site = warcs.imported(collection, content, "no ending").captures.get(entry_url="http://one.example/").site
    wacz = exported("wacz", tmp_path / "one.wacz", site=site.pk)
    assert b"two.example" not in all_text(wacz) and all_text(wacz).count(b"WARC-Type: request") == 2
    found = {fields["urlkey"]: payload for fields, _kind, payload in indexed_records(wacz)}
    assert found == {"example,one)/": b"<title>One</title>", "example,one)/find?__wb_method=post&q=tea%20pot": b"Found"}
    assert content in [path.read_bytes() for path in exported("bagit", tmp_path / "bag").glob("data/warcs/*")]


def test_other_tools_files_make_sound_packages(collection, tmp_path):
    for name in ("pywb/example.arc.gz", "pywb/post-test.warc.gz", "warcio/example.warc", "wget/IAH-urls-wget.warc.gz"):
        warcs.imported(collection, shared(f"samples/warcs/{name}").read_bytes(), name)
    total = sum(file.resources.count() for file in WarcFile.objects.all())
    assert len(list(indexed_records(wacz := exported("wacz", tmp_path / "all.wacz")))) == total
    assert not [name for name in zipfile.ZipFile(wacz).namelist() if ".arc" in name]
    assert checked_bag(bag := exported("bagit", tmp_path / "bag")) and list(bag.glob("data/warcs/*.arc.gz"))


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", json.dumps({"a": [1, {"a": "x y", "b": "é"}], "d": 1.5}).encode()),
        ("application/x-www-form-urlencoded", b"a=1&b=%C3%A9+x"),
        ("text/plain", b"not JSON"),
        ("application/octet-stream", b"\xff\x00"),
    ],
)
def test_posts_are_indexed_as_webrecorder_does(media_type, body):
    from cdxj_indexer.postquery import query_extract

    assert as_query(media_type, body) == query_extract(media_type, len(body), io.BytesIO(body), "")


@pytest.fixture
def stored(collection):
    return stored_capture(make.approved_site(collection, "http://a.example/"), {"http://a.example/": "Hello"})


@pytest.mark.parametrize(
    ("fault", "message"),
    [(OSError(28, "No space left on device"), "The disk is full"), (KeyboardInterrupt(), "Interrupted")],
)
def test_an_export_that_breaks_off_leaves_nothing(fault, message, stored, tmp_path, monkeypatch):
    def break_off(*_arguments):
        assert list(tmp_path.rglob("*.warc.gz")) and not (tmp_path / "bag").exists()
        raise fault

    log_files, said = bags.log_files, io.StringIO()
    monkeypatch.setattr(bags, "log_files", break_off)
    with pytest.raises(CommandError, match=message):
        exported("bagit", tmp_path / "bag", tries=1)
    assert not list(tmp_path.iterdir())
    if isinstance(fault, OSError):  # room is made during the pause
        monkeypatch.setattr("time.sleep", lambda seconds: monkeypatch.setattr(bags, "log_files", log_files))
        bagit.Bag(str(exported("bagit", tmp_path / "bag", stderr=said))).validate()
        assert said.getvalue() == "The disk is full, or nearly. Trying again in 2 seconds.\n"


def test_what_a_killed_export_left_is_cleared_but_a_running_one_is_not_disturbed(stored, tmp_path):
    (tmp_path / ".bag.part/work/draft").mkdir(parents=True)
    exported("bagit", tmp_path / "bag")
    assert [path.name for path in tmp_path.iterdir()] == ["bag"]
    with draft_of(tmp_path / "a.wacz") as draft:
        draft.write_text("first")
        with pytest.raises(CommandError, match="Another export"):
            exported("wacz", tmp_path / "a.wacz")
    assert (tmp_path / "a.wacz").read_text() == "first"


def test_a_damaged_or_missing_file_is_named_and_never_packaged(twice, tmp_path):
    first, second, _server = twice
    path = settings.CAPTURES_DIR / first.files.get().name
    content = bytearray(path.read_bytes())
    content[first.resources.get(url__endswith="photo.jpg").offset + 500] ^= 1
    path.write_bytes(content)
    for capture in (first, second):  # whole, and as an extract
        with pytest.raises(CommandError, match=f"{path.name} is damaged"):
            exported("wacz", tmp_path / "a.wacz", capture=capture.pk)
    path.unlink()
    with pytest.raises(CommandError, match=f"{path.name}.*missing from its store"):
        exported("wacz", tmp_path / "a.wacz")
    assert not list(tmp_path.iterdir())


def test_bad_orders_get_a_clear_line(stored, tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    create_collection("empty")
    for kind, out, options, message in [
        ("bagit", tmp_path, {}, "new or empty"),
        ("wacz", tmp_path, {}, "is a folder"),
        ("wacz", tmp_path / "no/such.wacz", {}, "cannot be written"),
        ("wacz", tmp_path / "x", {"site": 10**30}, "has no site"),
        ("wacz", tmp_path / "x", {"collection": "empty", "capture": stored.pk}, "has no capture"),
        ("wacz", tmp_path / "x", {"collection": "empty"}, "no finished capture"),
        ("wacz", tmp_path / "x", {"for_partners": True}, "None of it is open"),
        ("mets", tmp_path / "x", {"for_partners": True}, "Make them a bag"),
        ("seeds", tmp_path / "x", {"site": stored.site_id}, "not with seeds"),
    ]:
        with pytest.raises(CommandError, match=message):
            exported(kind, out, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
    (tmp_path / "empty").mkdir()
    assert set(checked_tree(exported("mets", tmp_path / "empty", "empty"))) == {"by-site.xml", "by-crawl.xml"}
