"""A folder as a crawler leaves it, by the command and by the page."""

import io
import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from urllib3.response import zstd

from acquisition.models import Resource, WarcImport
from acquisition.tasks import run_imports
from tests.support.browser import assert_accessible, chromium, new_visitor
from tests.support.small_files import zipped
from tests.support.warcs import response, warc

OLD = "http://old.example/"
PAGE = "/staff/collections/vote/imported-files/"
ARCHIVES = {
    "archive/a.warc.gz": warc(response(f"{OLD}a")),
    "crawl.wacz": zipped({"archive/a.warc.gz": warc(response(f"{OLD}a"))}),
    "deep/er/B.WARC": response(f"{OLD}b"),
    "deep/a.warc.zst": zstd.compress(response(f"{OLD}c")),
}
STRAYS = {
    "a.warc.gz.cdx": b"CDX",
    "logs/crawl.log": b"Log",
    "archive/b.warc.gz.open": warc(response(f"{OLD}open")),
    "._a.warc.gz": b"Mac",
    ".Trash/old.warc": response(f"{OLD}binned"),
}


@pytest.fixture
def folder(tmp_path):
    for name, content in (ARCHIVES | STRAYS).items():
        path = tmp_path / "crawl" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / "crawl"


def run(*paths):
    said = io.StringIO()
    call_command("import_warcs", *paths, collection="vote", stdout=said, stderr=said)
    return said.getvalue()


def pages():
    return sorted(row.url.removeprefix(OLD) for row in Resource.objects.all())


def test_each_archive_in_a_folder_is_imported_once(collection, folder, tmp_path, settings):
    (tmp_path / "neighbour.warc").write_bytes(response(f"{OLD}neighbour"))
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk/d.warc").write_bytes(response(f"{OLD}d"))
    (settings.CAPTURES_DIR / "closed.warc").write_bytes(response(f"{OLD}closed"))
    links = {"more": tmp_path / "disk", "deep/loop": folder, "up": tmp_path, "self": "self", "b.warc": "deep/er/B.WARC"}
    for name, target in (links | {"data": settings.CAPTURES_DIR}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe.warc")
    said = run(folder)
    assert pages() == ["a", "b", "c", "d"]
    assert "found 5 archive files, and passed over 4 other files" in said and "b.warc.gz.open is left out" in said
    assert "Imported 0 records from 5 files" in run(folder)
    run(folder / "archive/b.warc.gz.open")
    assert "open" in pages()


def test_a_bad_file_or_an_empty_folder_is_reported_and_the_rest_is_imported(collection, folder):
    (folder / "a.warc").write_bytes(b"Not one")
    (folder / "gone.warc").symlink_to("nowhere")
    with pytest.raises(CommandError, match="2 files refused; nothing came from 1 folder"):
        run(folder, folder / "logs")
    assert pages() == ["a", "b", "c"]


def test_the_page_passes_over_other_files_and_says_when_there_are_too_many(cast, collection):
    def send(files):
        return cast.client("curator").post(PAGE, {"folder": [SimpleUploadedFile(*each) for each in files]})

    assert "a folder that holds WARC" in send([("crawl.log", b"Log"), ("._a.warc", b"Mac")]).text
    assert "at most 100 files" in send([("a.warc", b"")] * 101).text
    assert not WarcImport.objects.exists()


def test_a_curator_chooses_a_folder_in_the_browser(live_server, collection, cast, folder):
    for number in range(120):
        (folder / f"logs/{number}.log").write_text("More files than an upload may hold")
    session = cast.client("curator").cookies["sessionid"].value
    with chromium() as browser:
        page = new_visitor(browser)
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.goto(live_server.url + PAGE)
        page.get_by_label("Or a whole folder").set_input_files(folder)
        page.get_by_role("button", name="Import", exact=True).click()
        page.get_by_role("link", name="crawl.wacz").wait_for()
        assert_accessible(page)
    run_imports()
    assert (WarcImport.objects.count(), pages()) == (4, ["a", "b", "c"])
