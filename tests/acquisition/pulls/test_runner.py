"""`gleanery pull` against servers that behave, and that do not. tests/journeys/test_moving_in.py kills one."""

import errno
import hashlib
from base64 import b32encode

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from access.policy.decision import PUBLIC, visible_resources
from acquisition.captures.deletion import delete_captures
from acquisition.imports import importer
from acquisition.models import Capture, Pull, PulledFile, Resource, WarcImport
from acquisition.pulls import downloads
from acquisition.pulls.listing import parse_entry
from acquisition.pulls.server import is_private, is_same_server, is_sibling
from catalog.records.publication import publish_collection
from crawler.guard import Guard
from preservation.erasure.orders import lift
from tests.acquisition.pulls.wasapi import BASIC, Wasapi, file_of, pull, ranged, site_url
from tests.crawler.test_fetcher import certified
from tests.preservation.erasure.test_execution import erase
from tests.preservation.stores.test_external import wacz_of
from tests.support import make
from tests.support.stored import moved
from tests.support.warcs import imported, response, warc
from tests.testweb.wire import Raw, Reply

ALL = [site_url(number) for number in range(3)]


def held():
    return sorted(Resource.objects.filter(capture__state="finished").values_list("url", flat=True))


@pytest.mark.both_databases
def test_a_pull_takes_every_page_of_files_and_then_only_the_new(server, settings, collection):
    server.add(b"an index", filename="a.cdx.gz", filetype="cdx")
    server.add(file_of(8), collection=13)
    imported(collection, file_of(2))
    said, is_well = pull(server, "--remote-collection=12")
    assert is_well and "Imported 2 new files; the collection has 3 of the server's 3." in said
    assert "2 listed files are no web archive files of this collection" in said
    assert held() == ALL and len(server.downloads()) == 2 and "collection=12" in server.log[1].target
    source = WarcImport.objects.get(name="ARCHIVEIT-12-1.warc.gz")
    assert source.crawl_number == "701" and (settings.CAPTURES_DIR / source.stored_as).read_bytes() == file_of(1)
    server.add(file_of(3))
    assert "Imported 1 new file;" in pull(server, "--remote-collection=12")[0]
    assert len(server.downloads()) == 3 and not list(downloads.downloads_folder().iterdir())
    assert Pull.objects.values_list("state", "sealed").get() == ("finished", "")


def test_the_servers_crawl_number_makes_one_capture(server):
    server.entries.clear()
    for hour, crawl in ((10, 7), (14, 7), (18, 8)):
        server.add(warc(response(f"{ALL[0]}{hour}", at=f"2002-11-05T{hour}:00:00Z")), crawl=crawl)
    assert pull(server)[1]
    assert [capture.url_count for capture in Capture.objects.order_by("started_at")] == [2, 1]


def test_several_collections_are_not_mixed_unasked(server):
    server.add(file_of(8), collection=13)
    said, is_well = pull(server)
    assert not is_well and "Choose one of these numbers: 12; 13." in said and not held()


def test_a_token_will_do_and_the_collection_can_be_made(server, monkeypatch):
    monkeypatch.setenv("GLEANERY_PULL_TOKEN", "secret-token")
    assert pull(server, "--collection=moved", "--create", user="")[1]
    assert Capture.objects.filter(site__collection__slug="moved").count() == 3


def test_a_pull_opens_nothing(server, collection):
    make.approved_site(collection, ALL[0])
    imported(collection, warc(response(f"{ALL[0]}open")))
    publish_collection(collection, None)
    assert "Withheld until you release them under Captures › Import: 1 capture." in pull(server)[0]
    assert [each.url for each in visible_resources(PUBLIC)] == [f"{ALL[0]}open"]


@pytest.mark.parametrize("name", ["ARCHIVEIT-12-1.warc.gz", "ARCHIVEIT-12-1-r1.warc.gz"])
def test_what_was_erased_or_deleted_here_stays_away(server, name):
    pull(server)
    lift(erase(ALL[0]), None)
    delete_captures(Capture.objects.filter(entry_url=ALL[1]), "Out of scope", None)
    del server.entries[1]
    server.add(file_of(1) + file_of(9), filename=name)
    server.add(file_of(0), filename="renamed.warc.gz", checksums={})
    said, is_well = pull(server)
    assert is_well and f"{name}: left out. The server has changed this file" in said
    assert pull(server, "--remote-collection=12")[1]  # the same files, by another address
    assert held() == ALL[2:]


def test_a_wrong_password_is_tried_once(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GLEANERY_PULL_PASSWORD", "mistyped")
        said, is_well = pull(server)
    assert not is_well and "did not accept the user name and password" in said and "mistyped" not in said
    assert sum("authorization" in each.headers for each in server.log) == 1
    assert pull(server)[1] and held() == ALL


def test_other_hosts_serve_files_and_never_get_the_password(server, web):
    other = web({f"/{number}": lambda request, n=number: ranged(request, file_of(n)) for number in range(3)})
    server.entries[0]["locations"] = ["ftp://old.example/0", other.url("/gone"), other.url("/0")]
    server.send_file = lambda request, _: Reply(
        status="302 Found", headers={"Location": other.url(request.target[-2:])}
    )
    server.edit_page = lambda page, _: page | {"next": page["next"] and other.url("/inner/webdata?page=2")}
    said, is_well = pull(server)
    assert is_well and held() == ALL and "They were read from the server itself" in said
    assert len(other.log) == 4 and not any("authorization" in each.headers for each in other.log)


@pytest.mark.parametrize(
    ("url", "is_trusted"),
    [
        ("https://partner.archive.example/a", True),
        ("https://warcs.archive.example/a", True),
        ("http://partner.archive.example/a", False),
        ("https://warcs.archive.example:8443/a", False),
        ("https://archive.example.evil.example/a", False),
        ("https://another-archive.example/a", False),
    ],
)
def test_which_listed_hosts_get_the_password(url, is_trusted):
    server = "https://partner.archive.example/wasapi/v1/webdata"
    assert (is_same_server(server, url) or is_sibling(server, url)) == is_trusted


def test_no_password_goes_an_unsafe_way(server, settings, tmp_path, monkeypatch):
    assert is_private("10.1.2.3") and not is_private("93.184.216.34") and not is_private("")
    with Wasapi(tls=certified(tmp_path, "localhost", 30)) as impostor:
        assert "certificate" in pull(impostor)[0]
    monkeypatch.setattr("acquisition.pulls.server.is_private", lambda address: False)
    assert "unencrypted" in pull(server)[0]
    assert not any("authorization" in each.headers for each in server.log + impostor.log)
    server.log.clear()
    settings.NETWORK_GUARD = Guard()
    assert "is a private address" in pull(server)[0] and not server.log


ODD_PAGES = {
    "relative": (lambda page, n: page | {"next": "?page=2" if n == 1 else None}, 3, True, "Imported 3"),
    "repeats": (lambda page, n: page | {"files": page["files"] * 2}, 3, True, "Imported 3"),
    "loop at the end": (lambda page, n: page | {"next": "?page=2"}, 3, True, "circle, but all"),
    "loop": (lambda page, n: page | {"next": "?page=1"}, 2, False, "circle after 2 files"),
    "endless": (lambda page, n: {"files": page["files"], "next": f"?page={n + 1}"}, 3, False, "circle after 3"),
    "count too high": (lambda page, n: page | {"count": 9}, 3, False, "as 9, but lists 3"),
    "count too low": (lambda page, n: page | {"count": "1"}, 3, True, "as 1, but lists 3"),
    "unusable next": (lambda page, n: page | {"next": "file:///etc/passwd"}, 2, False, "no web address"),
    "nameless": (lambda page, n: page | {"files": [*page["files"], None]}, 3, False, "name no file"),
    "breaks": (lambda page, n: page if n == 1 else Reply(status="502 Bad Gateway"), 2, False, "status 502"),
    "sign-in page": (lambda page, n: Reply(b"<h1>Sign in</h1>"), 0, False, "not answer with a WASAPI list"),
    "empty": (lambda page, n: {"count": 0, "files": []}, 0, False, "lists no web archive files"),
}


@pytest.mark.parametrize("case", ODD_PAGES)
def test_odd_paging_gets_a_line_and_the_next_run_carries_on(server, case):
    server.edit_page, count, should_end_well, line = ODD_PAGES[case]
    said, is_well = pull(server)
    assert line in said and (len(held()), is_well) == (count, should_end_well)
    if count == 2:
        server.edit_page = lambda page, number: page
        assert pull(server)[1] and held() == ALL and len(server.downloads()) == 3


def test_a_file_name_is_never_a_path(server, settings):
    for entry, name in zip(server.entries, ["../../x.warc.gz", "/tmp/\0\x1b[2J\ud800\n", "é" * 900], strict=True):
        entry["filename"] = name
    said, is_well = pull(server)
    assert is_well and held() == ALL and "\x1b" not in said
    assert {len(path.relative_to(settings.CAPTURES_DIR).parts) for path in settings.CAPTURES_DIR.rglob("*.gz")} == {3}


def cut_short(request, content, *after):
    return Raw([ranged(request, content).encode()[:-100], *after] if "=0-" in request.headers["range"] else after)


BAD_FILES = {
    "checksum": (lambda request, content: ranged(request, content[::-1]), "does not match the listed SHA1"),
    "size": (lambda request, content: ranged(request, content + b"more"), "another size"),
    "error page": (lambda request, content: Reply(b"Sorry"), "another size"),
    "gone": (lambda request, content: Reply(status="404 Not Found"), "status 404"),
    "wrong part": (lambda request, content: Reply(content, status="206 Partial Content"), "another part"),
    "circle": (lambda request, _: moved(request.target), "without end"),
    "breaks": (cut_short, "broke off"),
    "stalls": (lambda request, content: cut_short(request, content, 5.0), "stalled"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_costs_only_itself(server, case, monkeypatch):
    spoil, line = BAD_FILES[case]
    with monkeypatch.context() as patch:
        if case == "stalls":
            patch.setattr("acquisition.pulls.server.STALL_SECONDS", 0.5)
        server.send_file = lambda request, content: (spoil if content == file_of(0) else ranged)(request, content)
        said, is_well = pull(server)
    assert not is_well and "ARCHIVEIT-12-0.warc.gz: not copied." in said and line in said and held() == ALL[1:]
    server.send_file = ranged
    assert pull(server)[1] and held() == ALL
    start = len(file_of(0)) - 100 if case in ("breaks", "stalls") else 0
    assert server.downloads()[-1][1].startswith(f"bytes={start}-")


def test_pieces_are_joined_and_a_damaged_start_is_fetched_again(server, monkeypatch):
    monkeypatch.setattr(downloads, "PIECE_BYTES", 200)
    server.send_file = lambda request, content: (
        ranged(request, content[::-1]) if "=0-" in request.headers["range"] else None
    )
    assert "Several files in a row" in pull(server)[0] and not held()
    server.send_file = ranged
    assert pull(server)[1] and held() == ALL


def test_a_server_may_know_no_ranges_sizes_or_objects_of_checksums(server):
    sha1 = b32encode(hashlib.sha1(file_of(0)).digest()).decode()
    server.entries[0] |= {"size": None, "checksums": None, "checksum": f"sha1:{sha1}; crc:1"}
    server.entries[1]["checksums"] = {}
    server.send_file = lambda request, content: Reply(content, chunked=True)
    said, is_well = pull(server)
    assert is_well and held() == ALL and said.count("gave no checksum") == 1


def test_a_file_with_nothing_to_import_is_fetched_once(server):
    server.add(b"not a WARC file")
    server.add(wacz_of(file_of(0)), filetype="wacz")
    said = pull(server)[0]
    assert "ARCHIVEIT-12-3.warc.gz: refused." in said and "has all of it already" in said
    assert pull(server)[1] and len(server.downloads()) == 5


@pytest.mark.parametrize("when", ["foreseen", "downloading", "importing"])
def test_a_full_disk_ends_the_run_and_the_next_carries_on(server, monkeypatch, when):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        if when == "foreseen":
            patch.setattr(downloads, "free_bytes", lambda: 1000)
        else:
            patch.setattr(
                *((downloads.shutil, "copyfileobj") if when == "downloading" else (importer._Run, "run")), full
            )
        said, is_well = pull(server)
    assert not is_well and "The disk is full" in said and not held()
    assert pull(server)[1] and held() == ALL


def test_an_import_that_died_is_taken_up_at_once(server, monkeypatch):
    def die(run):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(importer._Run, "run", die)
        pull(server)
    assert WarcImport.objects.get().lease_until and PulledFile.objects.filter(state="indexing").exists()
    assert pull(server)[1] and held() == ALL and len(server.downloads()) == 3
    assert all(each.headers["authorization"] == BASIC for each in server.log if each.target != "/robots.txt")


KEYS = st.sampled_from(["filename", "size", "checksums", "sha1", "md5", "locations", "crawl", "collection"])
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)


@examples(max_examples=30)
@given(st.dictionaries(KEYS, VALUES))
def test_any_entry_gives_a_file_that_can_be_stored_or_none(entry):
    file = parse_entry({"filename": "a.warc"} | entry, "https://server.example/list")
    if file:
        assert (file.name + file.checksum + file.crawl).isprintable() and len(file.checksum) <= 80
        assert 0 <= (file.size or 0) < 2**63 and all(url.startswith("http") for url in file.locations)
