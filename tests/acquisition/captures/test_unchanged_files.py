"""A file that its host calls unchanged, in the rest of the archive."""

import os
import pickle
import subprocess
import sys
from contextlib import closing

import pytest
from django.core.management import call_command

from access.policy.takedowns import take_down
from access.policy.withholding import set_withheld
from acquisition.captures.deletion import delete_captures
from acquisition.content import RecordReader, read_body
from acquisition.models import Capture, Resource
from acquisition.worker.main_store import open_in_main_store
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.sites.merge import merge_sites
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from qa.checks.comparison import compare
from tests.catalog.texts import answer
from tests.preservation.conftest import use_stores  # noqa: F401
from tests.preservation.packaging import exported, indexed_records
from tests.support import make
from tests.support.needs import ROOT
from tests.support.static_files import LONG_AGO, File, pdf_linking_to, without_spot_checks
from tests.support.warcs import imported
from tests.testweb.casebook import page

PDF = pdf_linking_to("/")


@pytest.fixture
def paper():
    return File(PDF, "application/pdf", modified=LONG_AGO)


@pytest.fixture
def server(web, paper, monkeypatch):
    without_spot_checks(monkeypatch)
    return web({"/": page("<a href=a.pdf>Minutes</a>"), "/a.pdf": paper})


@pytest.fixture
def site(collection, server):
    return make.approved_site(collection, server.url())


def row_in(capture):
    return capture.resources.filter(url__endswith=".pdf").latest("pk")


def facts(row):
    return row.status, row.mime, row.size, row.digest, read_body(row, 10_000)


@pytest.mark.both_databases
def test_it_is_the_unchanged_file_everywhere(collection, site, paper, replay, reader, tmp_path):
    first, second = make.capture(site), make.capture(site)
    row = row_in(second)
    assert paper.answers[-1] == "GET 304" and row.original == row_in(first)
    assert facts(row) == facts(row.original)
    assert {change for change, found in compare(first, second).items() if found} == {"unchanged"}
    with closing(RecordReader()) as records:
        reply = records.reply(records.locate(row), records.locate(row.original), 0)
    assert (reply.content_type, reply.last_modified, reply.address) == ("application/pdf", LONG_AGO, "127.0.0.1")
    held = [
        (kind, payload)
        for _fields, kind, payload in indexed_records(exported("wacz", tmp_path / "a", capture=second.pk))
    ]
    assert ("response", PDF) in held

    publish_collection(collection, None)
    set_withheld(first, True, "Asked for", None)
    shown = replay.get(f"/web/{row.at:%Y%m%d%H%M%S}id_/{row.url}")
    assert (shown.status_code, shown["Content-Type"], make.body(shown)) == (200, "application/pdf", PDF)
    assert make.body(replay.get("/cdx", {"url": row.url, "fl": "status,mime"})).split() == [b"200", b"warc/revisit"]
    assert row.url in str(answer(reader, "quagga"))

    expected = facts(row)
    Resource.objects.exclude(original=None).delete()
    Resource.objects.all().delete()
    call_command("rebuild_index", collection=collection.slug)
    assert facts(row_in(second)) == expected and row_in(second).original == row_in(first)


def test_it_gets_its_own_copy_when_its_original_is_erased(site, paper):
    first, second = make.capture(site), make.capture(site)
    expected = facts(row_in(first))
    Resource.objects.filter(capture=first).update(at="2002-11-05T12:00Z")
    orders.order_erasure(orders.draft([row_in(first).url], "Case 7", captured_until=row_in(first).at.date()), None)
    look_after_stores()
    assert not first.resources.filter(url__endswith=".pdf").exists()
    assert facts(row_in(second)) == expected and row_in(second).original is None
    assert row_in(make.capture(site)).original == row_in(second) and paper.answers[-1] == "GET 304"


def test_imported_elsewhere_it_waits_for_the_very_version_that_it_names(site, paper, settings):
    old = make.capture(site)
    paper.body += b"\n"
    first, second = make.capture(site), make.capture(site)
    other = create_collection("other", "Other")
    make.approved_site(other, site.url)  # of its own, as in another archive
    for capture, is_orphan in ((old, False), (second, True)):
        imported(other, (settings.CAPTURES_DIR / capture.files.get().name).read_bytes())
        row = Resource.objects.filter(capture__site__collection=other, url__endswith=".pdf").latest("pk")
        assert (row.is_orphan, row.mime) == (is_orphan, "application/pdf")
    imported(other, (settings.CAPTURES_DIR / first.files.get().name).read_bytes())
    row.refresh_from_db()
    assert facts(row) == facts(row_in(first))


CLOSURES = {
    "deleted": lambda first: delete_captures(Capture.objects.filter(pk=first.pk), "Wrong", None),
    "withheld": lambda first: set_withheld(first, True, "Asked for", None),
    "taken down": lambda first: take_down(first.site.collection, None, url=row_in(first).url, reason="Libel"),
    "being erased": lambda first: first.files.update(awaits_erasure=True),
    "of another site": lambda first: Capture.objects.filter(pk=first.pk).update(
        site=make.approved_site(first.site.collection)
    ),
}


@pytest.mark.both_databases
@pytest.mark.parametrize("closure", CLOSURES)
def test_a_closed_original_is_not_relied_on(site, paper, closure):
    first = make.capture(site)
    make.capture(site)
    CLOSURES[closure](first)
    paper.answers.clear()
    make.capture(site)
    assert paper.answers == ["GET 200"]


def test_a_merged_sites_files_serve_the_site_that_is_kept(collection, site, server, paper):
    first = make.capture(site)
    kept = make.approved_site(collection, server.url("/a.pdf"))
    merge_sites(site, kept, None)
    assert row_in(make.capture(kept)).original == row_in(first) and paper.answers[-1] == "GET 304"


def test_the_original_may_be_in_a_main_store_elsewhere(site, paper, use_stores, settings, tmp_path):  # noqa: F811
    use_stores(main=tmp_path / "main")
    first = make.capture(site)
    look_after_stores()
    assert not (settings.CAPTURES_DIR / first.files.get().name).exists()
    assert row_in(make.capture(site)).original == row_in(first) and paper.answers[-1] == "GET 304"


def test_a_crawl_process_can_open_the_main_store(tmp_path):
    (tmp_path / "a.warc").write_text("Quagga")
    environment = os.environ | {"GLEANERY_STORE": str(tmp_path), "GLEANERY_DATA": str(tmp_path.parent / "other")}
    environment["DJANGO_SETTINGS_MODULE"] = "archive_site.settings"
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('a.warc').read().decode())"
    sent = pickle.dumps(open_in_main_store)
    done = subprocess.run([sys.executable, "-c", code], input=sent, env=environment, capture_output=True, cwd=ROOT)
    assert done.stdout == b"Quagga\n", done.stderr


def test_a_file_that_was_wrongly_called_unchanged_is_replayed_as_it_was(collection, site, server, paper, replay):
    paper.etag = '"1"'
    server.pages["/"] = page("<a href=a.pdf>Minutes</a><a href=news>News</a>")
    news = server.pages["/news"] = File(b"Old", "text/html", etag='"1"')
    make.capture(site)
    paper.body, news.body = PDF.replace(b"quagga", b"wombat"), b"New"
    second = make.capture(site)
    assert paper.answers[-2:] == ["GET 304", "GET 200"]
    publish_collection(collection, None)
    set_withheld(site.captures.earliest("pk"), True, "Asked for", None)
    assert make.body(replay.get(f"/web/2002id_/{row_in(second).url}")) == paper.body
    assert [each.url for each in compare(site.captures.earliest("pk"), second)["changed"]] == [
        *(server.url("/a.pdf"), server.url("/news"))
    ]
    paper.answers.clear()
    make.capture(site)
    assert paper.answers == ["GET 200"]
