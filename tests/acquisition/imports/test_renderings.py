"""Texts and screenshots that other tools rendered."""

import io
import json

import pytest
from django.core.management import call_command
from PIL import Image

from access.models import Thumbnail
from access.policy.decision import PUBLIC
from access.policy.takedowns import take_down
from access.policy.withholding import set_withheld
from access.tasks import run_browser_jobs
from access.thumbnails import browser_jobs, images
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture, ImportedRendering, WarcFile
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from preservation.stores.rounds import look_after_stores
from tests.acquisition.imports.test_importer import package
from tests.catalog.texts import answer, paths
from tests.preservation.erasure.test_adoption import erase_and_go_back
from tests.preservation.erasure.test_execution import erase
from tests.preservation.packaging import all_text, exported
from tests.preservation.steps import files_holding, verify
from tests.preservation.test_wasapi import names
from tests.support.warcs import NOON, imported, record, response, warc

OLD, OTHER = "http://old.example/", "http://other.example/"
SOON = "2002-11-05T12:00:20Z"
SHELL = b"<title>Shell</title><div id=app></div><footer>Imprint</footer>"
PAGES = [
    response(OLD, SHELL),
    response(OLD + "news", SHELL),
    response(OLD + "data.json", b"{}", "application/json"),
    response(OLD + "moved", b"", status="301 Moved", more="Location: /landing\r\n"),
    response(OLD + "landing", SHELL),
    response(OTHER + "home", SHELL),
]


def long(*cases):
    return [pytest.param(case, marks=pytest.mark.long) for case in cases]


def picture(colour, kind="PNG"):
    """A long page, whose first screenful has this colour."""
    image = Image.new("RGB", (160, 600), "white")
    image.paste(colour, (0, 0, 160, 90))
    image.save(content := io.BytesIO(), kind)
    return content.getvalue()


def rendered(target, content, at=SOON):
    return record("resource", target, content, at)


RENDERINGS = [
    rendered("urn:text:" + OLD, b"Aardvark"),
    rendered("urn:textFinal:" + OLD + "news", b"Bilby"),
    rendered("urn:text:" + OLD + "moved", b"Coati"),
    rendered("urn:view:" + OLD, picture("red")),
    rendered("thumbnail:" + OLD + "news", b"Zorilla"),
    rendered("urn:text:" + OTHER + "home", b"Dingo"),
]


def found(reader):
    return [path for word in ("aardvark", "bilby", "coati", "dingo") for path in paths(reader, word)]


def colour_of(capture):
    """Make the thumbnail as the worker would, and return the colour at its top."""
    assert browser_jobs.do_one(Thumbnail.objects.filter(pk=capture.pk), images.make)
    job = Thumbnail.objects.get(pk=capture.pk)
    return tuple(round(value / 255) for value in Image.open(io.BytesIO(job.image)).convert("RGB").getpixel((240, 100)))


@pytest.mark.both_databases
@pytest.mark.parametrize("order", ["pages first", *long("together", "renderings first")])
def test_renderings_serve_search_and_thumbnails_whenever_they_come(collection, reader, order):
    files = {"together": [RENDERINGS + PAGES], "pages first": [PAGES, RENDERINGS]}
    for records in files.get(order, [RENDERINGS, PAGES]):
        assert imported(collection, warc(*records)).state == "finished"
        publish_collection(collection, None)
        found(reader)
    assert found(reader) == ["", "news", "landing", "home"]
    assert answer(reader, "bilby imprint")["results"][0]["title"] == "Shell"
    assert colour_of(Capture.objects.get(entry_url=OLD)) == (1, 0, 0)
    if order == "pages first":
        ImportedRendering.objects.all().delete()
        call_command("rebuild_index", collection="vote")
        assert ImportedRendering.objects.exclude(page=None).count() == len(RENDERINGS)


@pytest.mark.parametrize("kind", ["urn:thumbnail:", "urn:fullPage:", "screenshot:", "thumbnail:"])
def test_each_kind_of_screenshot_will_do_when_a_better_one_is_broken(collection, kind):
    pictures = [rendered("urn:view:" + OLD, picture("red")[:90]), rendered(kind + OLD, picture("blue", "JPEG"))]
    assert colour_of(imported(collection, warc(PAGES[0], *pictures)).captures.get()) == (0, 0, 1)


def test_such_a_thumbnail_needs_no_browser(collection, monkeypatch):
    monkeypatch.setenv("GLEANERY_BROWSERS", "0")
    imported(collection, warc(*PAGES, *RENDERINGS))
    run_browser_jobs()
    assert [each.capture.entry_url for each in Thumbnail.objects.exclude(image=None)] == [OLD]


def wacz():
    pages = [{"format": "json-pages-1.0"}, {"url": OLD, "ts": NOON, "title": "Front", "text": "Aardvark"}]
    extra = [{"url": OLD + "news#top", "text": "Bilby"}, {"url": OLD, "text": 7}, ["text"]]
    return package(
        {
            "archive/data.warc.gz": warc(*PAGES),
            "archive/text.warc.gz": warc(*RENDERINGS[2:]),
            "pages/pages.jsonl": "\n".join(map(json.dumps, pages)),
            "pages/extraPages.jsonl": '{"text": broken\n' + "\n".join(map(json.dumps, extra)),
        }
    )


def test_they_obey_the_access_to_their_page(collection, reader, cast):
    source = imported(collection, wacz(), "site.wacz")
    publish_collection(collection, None)
    capture = source.captures.get(entry_url=OLD)
    assert not source.problems and found(reader) == ["", "news", "landing", "home"]
    assert answer(reader, "aardvark")["results"][0]["title"] == "Front"
    assert colour_of(capture) and images.of_captures(PUBLIC, [capture.pk])
    set_withheld(capture, True, "Defaced", None)
    assert found(reader) == ["home"] and not images.of_captures(PUBLIC, [capture.pk])
    set_withheld(capture, False, "", None)
    take_down(collection, None, url=OLD + "data.json", reason="Any page may show it")
    assert found(reader) == ["home"] and not images.of_captures(PUBLIC, [capture.pk])


def test_a_partner_gets_no_file_that_shows_a_closed_page_of_another_file(collection, cast):
    first = imported(collection, warc(PAGES[0]), "first.warc.gz")
    imported(collection, warc(RENDERINGS[3], PAGES[-1]), "second.warc.gz")
    publish_collection(collection, None)
    assert len(names(cast.api("partner"))) == 2
    set_withheld(first.captures.get(), True, "Defaced", None)
    assert not names(cast.api("partner"))


@pytest.mark.parametrize("how", ["wacz", *long("one file")])
def test_a_package_takes_those_of_its_own_pages_and_no_others(collection, tmp_path, how):
    source = imported(collection, wacz() if how == "wacz" else warc(*RENDERINGS, *PAGES))
    publish_collection(collection, None)
    old = source.captures.get(entry_url=OLD)

    def words(kind="wacz", **options):
        text = all_text(exported(kind, tmp_path / f"{len(list(tmp_path.iterdir()))}.zip", **options))
        return "".join(word[0] * text.count(word.encode()) for word in ("Aardvark", "Bilby", "Coati", "Dingo"))

    assert words() == words(for_partners=True) == words("bagit") == "ABCD"
    assert words(capture=old.pk) == "ABC"
    take_down(collection, None, url=OLD + "data.json", reason="Any page may show it")
    assert words(for_partners=True) == ""
    delete_captures(Capture.objects.filter(pk=old.pk), "Defaced", None)
    assert words() == "D"
    again = imported(create_collection("again"), (tmp_path / "0.zip").read_bytes())
    assert ImportedRendering.objects.filter(file__source=again).exclude(page=None).count() == len(RENDERINGS)


@pytest.mark.parametrize("how", ["wacz", "after the erasure", *long("own file", "before the pages", "restored")])
def test_they_go_with_their_page_in_an_erasure(collection, reader, settings, how):
    contents = {"wacz": [wacz()], "before the pages": [warc(*RENDERINGS)], "after the erasure": [warc(*PAGES)]}
    for content in contents.get(how, [warc(*PAGES), warc(*RENDERINGS)]):
        imported(collection, content)
    publish_collection(collection, None)
    found(reader)
    look_after_stores()
    (erase_and_go_back if how == "restored" else erase)(OLD + "news")
    if how in ("before the pages", "after the erasure"):
        imported(collection, warc(*(PAGES if how == "before the pages" else RENDERINGS)))
        publish_collection(collection, None)
        assert found(reader) in ([], ["home"])
    look_after_stores()
    look_after_stores()
    for word in (b"Bilby", b"Zorilla", b"Aardvark"):
        assert not files_holding(word, settings.CAPTURES_DIR)
    assert found(reader) == ["home"] or how == "before the pages"
    assert not WarcFile.objects.filter(awaits_erasure=True).exists() and not verify()[1]
