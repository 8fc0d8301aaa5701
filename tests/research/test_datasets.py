"""What datasets hold, as DuckDB and networkx read them."""

import hashlib
import io
from datetime import UTC, datetime, timedelta

import duckdb
import networkx
import pytest
from django.core.management import CommandError, call_command

from access.policy.withholding import set_withheld
from catalog.fulltext.indexer import index_all
from collection.models import Contact, Site
from crawler.outlinks import Anchor, Document
from preservation.erasure import orders as erasures
from preservation.erasure.index_removal import hide
from research.datasets import page_links, writers
from research.datasets.files import type_of
from research.datasets.tasks import draw_links
from research.models import CaptureLinks
from tests.research.election import DAYS, PENNY, SAM, Election, built, downloaded
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply


@pytest.fixture
def election(collection, cast):
    return Election(collection, cast)


@pytest.fixture
def export(tmp_path):
    def run(kind, name, *flags):
        call_command("export", kind, "--collection", "vote", "--out", tmp_path / name, *flags, stdout=io.StringIO())
        return tmp_path / name

    return run


def select(columns, path, rest=""):
    return duckdb.sql(f"SELECT {columns} FROM '{path}' {rest}").fetchall()


def day(column):
    return f"epoch({column})::bigint // 86400 - {int(DAYS[0].timestamp()) // 86400}"


@pytest.mark.both_databases
def test_text_has_each_version_with_its_producers_fields_and_nothing_private(election, export, monkeypatch):
    Site.objects.update(notes="Zebra", tags=["Zebra"])
    Contact.objects.create(producer=election.penny.producer, address="zebra@penny.example")
    monkeypatch.setattr(writers, "GROUP_ROWS", 2)
    unindexed = export("text", "early.csv").read_bytes()
    index_all()
    for path in (export("text", "text.csv"), export("text", "text.parquet")):
        columns = f"producer, field_office, text, {day('first_captured')}, {day('last_captured')}, captures"
        assert select(columns, path, f"WHERE url = '{PENNY}issues'") == [
            ("Placeholder, Penny", "House", "I support the pipeline", 0, 1, 2),
            ("Placeholder, Penny", "House", "I oppose the pipeline", 2, 2, 1),
            ("Placeholder, Penny", "House", "I support the pipeline", 3, 3, 1),
        ]
        assert select("count(*)", path) == [(6,)] and "zebra" not in str(select("*", path, "")).lower()
    assert export("text", "text.txt").read_bytes() == unindexed


def test_text_stays_text(election, export):
    words = '=1+1, "quoted" & <b>Ünï</b>'
    stored_capture(election.sam, {SAM + "odd": words.replace("&", "&amp;").replace("<", "&lt;")})
    where = "WHERE url LIKE '%odd'"
    assert select("text", export("text", "text.PARQUET"), where) == [(words,)]
    assert select("text", export("text", "text.csv"), where) == [("'" + words,)]


@pytest.mark.both_databases
def test_links_are_counted_by_capture_and_merged_in_the_graph(election, export):
    columns = f"source, target, target_name, {day('captured')}, pages, links"
    for path in (export("links", "links.csv"), export("links", "links.parquet")):
        assert select(columns, path, f"WHERE {day('captured')} = 0") == [
            ("penny.example", "news.example", None, 0, 2, 3),
            ("penny.example", "sam.example", "Sample, <Sam>", 0, 1, 1),
            ("sam.example", "penny.example", "Placeholder, Penny", 0, 1, 1),
            ("sam.example", "unpublished.example", None, 0, 1, 1),
        ]
    graph = networkx.read_graphml(export("links", "links.graphml"))
    assert graph.is_directed() and len(graph.edges) == 4
    assert graph.edges["penny.example", "news.example"] == {
        "weight": 2,
        "links": 3,
        "captures": 4,
        "first_captured": "2002-11-01T12:00:00Z",
        "last_captured": "2002-11-04T12:00:00Z",
    }
    assert graph.nodes["penny.example"]["field_office"] == "House"
    assert graph.nodes["sam.example"]["label"] == "Sample, <Sam>"
    assert graph.nodes["unpublished.example"] == {"label": "unpublished.example"}


def test_a_crawls_links_come_from_its_list_and_are_read_once(collection, web, export, monkeypatch):
    front = Reply(b"<a href='http://friend.example/a'>A</a> <a href='/b'>B</a>")
    site = web({"/": front, "/b": Reply(b"<a href='/'>Home</a>")})
    make.public_capture(collection, site.url())
    monkeypatch.setattr(page_links, "read_body", None)
    first = export("links", "first.csv")
    monkeypatch.setattr(page_links, "listed_documents", None)
    assert select("target, pages, links", first) == [("friend.example", 1, 1)]
    assert export("links", "again.csv").read_bytes() == first.read_bytes() and CaptureLinks.objects.count() == 1


@pytest.mark.both_databases
@pytest.mark.parametrize("is_erased", [False, True], ids=["taken down", "erased"])
def test_links_that_a_browser_made_of_closed_data_are_left_out(
    election, export, reader, monkeypatch, time_machine, is_erased
):
    def drawn():
        drawing = reader.get("/collections/vote/").context["drawing"]
        return {line.target.name for line in drawing.lines} & {"sent.example", "secret.example"} if drawing else set()

    pages = {PENNY: "<script></script><a href=http://sent.example/>A</a>", PENNY + "data": Reply(b"{}", "text/json")}
    capture = stored_capture(election.penny, pages, DAYS[-1] + timedelta(1), has_renderings=True)
    shown = Document(PENNY, "text/html", [Anchor("http://sent.example/"), Anchor("http://secret.example/")], [], [])
    monkeypatch.setattr(page_links, "listed_documents", lambda each: [shown] if each == capture else [])
    assert "secret.example" in export("links", "before.csv").read_text()
    draw_links()
    assert drawn() == {"sent.example", "secret.example"}
    if is_erased:
        hide(erasures.order_erasure(erasures.draft([PENNY + "data"], "Case 7"), None))
        assert "secret.example" not in export("links", "all.csv", "--with-closed").read_text()
    else:
        election.take_down(PENNY + "data")
    assert "secret.example" not in drawn()
    after = export("links", "after.csv").read_text()
    assert "sent.example" in after and "secret.example" not in after
    time_machine.move_to(datetime.now(UTC) + timedelta(hours=1))
    draw_links()
    assert drawn() == {"sent.example"}


@pytest.mark.both_databases
def test_changes_say_what_came_and_went(election, export):
    columns = f"url, change, {day('captured')}, text_removed, text_added, field_office"
    assert select(columns, export("changes", "changes.parquet")) == [
        (PENNY + "issues", "rewritten", 2, "I support the pipeline", "I oppose the pipeline", "House"),
        (PENNY + "issues", "rewritten", 3, "I oppose the pipeline", "I support the pipeline", "House"),
    ]
    assert select("count(*)", export("changes", "found.csv", "--search", "oppose")) == [(2,)]
    assert select("count(*)", export("changes", "none.csv", "--search", "Welcome")) == [(0,)]
    set_withheld(election.captures[2], True, "Defaced", None)
    assert "oppose" not in export("changes", "changes.csv").read_text()


def test_files_are_listed_by_type(election, export):
    stored_capture(election.sam, {SAM + "plan.pdf": Reply(b"%PDF-1.4", type="application/pdf")})
    listed = select("file_type, count(*), max(bytes)", export("files", "files.parquet"), "GROUP BY 1 ORDER BY 1")
    assert [row[:2] for row in listed] == [("html", 10), ("image", 1), ("pdf", 1)] and listed[2][2] == 8
    office = "application/vnd.openxmlformats-officedocument."
    types = (office + "spreadsheetml.sheet", office + "wordprocessingml.document", "image/svg+xml", "")
    assert list(map(type_of, types)) == ["spreadsheet", "document", "image", "other"]


@pytest.mark.both_databases
def test_a_search_of_pages_or_of_sites_narrows_a_dataset(election, reader, tmp_path):
    index_all()
    election.offer("everyone")
    path = tmp_path / "found.csv"
    for query, columns, rows in [
        ({"search": "q=support"}, f"{day('first_captured')}, captures", [(0, 2), (3, 1)]),
        ({"search": "q=support&since=2002-11-02&page=3"}, f"{day('first_captured')}, captures", [(1, 1), (3, 1)]),
        ({"sites": "type=press"}, "DISTINCT site_url", [(SAM,)]),
    ]:
        path.write_bytes(downloaded(reader, built(reader, **query)))
        assert select(columns, path) == rows
    for page in ("/search/?q=support", "/collections/vote/?type=press", "/collections/?q=sample"):
        address = reader.get(page).text.partition('" rel="nofollow">Datasets')[0].rpartition('href="')[2]
        assert "that a search finds" in reader.get(address).text, page


def test_the_page_describes_the_file(election, cast):
    client = cast.client("curator")
    asked = client.post("/collections/vote/datasets/", {"dataset": "links.parquet"}, follow=True)
    assert "built in the background" in asked.text
    dataset = built(cast.api("curator"), kind="links", format="parquet")
    page = client.get(asked.request["PATH_INFO"]).text
    content = make.body(client.get(asked.request["PATH_INFO"] + "download/"))
    assert hashlib.sha256(content).hexdigest() == dataset["sha256"] and dataset["sha256"] in page
    assert f"{datetime.now(UTC):%B %Y}" in page and "Rows</dt><dd>10<" in page and "<code>target_id</code>" in page
    assert dataset["filename"] in client.get("/collections/vote/datasets/").text


def test_the_command_holds_only_what_is_public_unless_told(election, export):
    election.take_down(PENNY + "issues")
    for kind, secret in (("text", "pipeline"), ("text", "Draft"), ("files", "/issues"), ("changes", "oppose")):
        assert secret not in export(kind, "public.csv").read_text()
        assert secret in export(kind, "all.csv", "--with-closed").read_text()
    assert select("max(pages)", export("links", "links.csv")) == [(1,)]
    for arguments, message in [
        (("text", "text.graphml"), "Only the links"),
        (("text", "text.csv", "--narrow", "since=whenever"), "Give a year"),
        (("sites", "sites.csv", "--with-closed"), "go with text"),
    ]:
        with pytest.raises(CommandError, match=message):
            export(*arguments)


def test_a_page_that_cannot_be_read_is_counted(election, cast, settings):
    (settings.CAPTURES_DIR / election.captures[2].files.get().name).unlink()
    dataset = built(cast.api("curator"))
    assert (dataset["state"], dataset["unread_count"]) == ("finished", 2)
    assert "2 pages could not be read" in cast.client("curator").get(f"/datasets/{dataset['key']}/").text


@pytest.mark.both_databases
def test_the_picture_counts_only_what_is_open_now(election, reader, time_machine):
    def lines():
        drawing = reader.get("/collections/vote/").context["drawing"]
        return {(line.source.name, line.target.name): line.pages for line in drawing.lines} if drawing else {}

    draw_links()
    penny, sam = "Placeholder, Penny", "Sample, <Sam>"
    from_sam = {(sam, penny): 1, (sam, "unpublished.example"): 1}
    assert lines() == {(penny, "news.example"): 2, (penny, sam): 1, **from_sam}
    assert "<Sam>" not in reader.get("/collections/vote/").text
    election.take_down(PENNY + "issues")
    assert lines() == {(penny, "news.example"): 1, (penny, sam): 1, **from_sam}
    election.answer("refused")
    stored_capture(election.sam, {SAM: "<a href='http://later.example/'>Later</a>"})
    assert lines() == from_sam
    time_machine.move_to(datetime.now(UTC) + timedelta(hours=1))
    draw_links()
    assert lines() == {**from_sam, (sam, "later.example"): 1}
