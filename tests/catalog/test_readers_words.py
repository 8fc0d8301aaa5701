"""Readers meet none of the staff's words, and no empty row."""

import re
from urllib.parse import urljoin, urlsplit

from lxml import html

from catalog.fulltext.indexer import index_all
from catalog.models import Record
from collection.models import Collection
from tests.support import make
from tests.support.web import small_site

STAFF_WORDS = re.compile(
    r"\b(producers?|buckets?|crawls?|drill|seeds?|captures|(?<!we choose them by theme, )capture|profiles?|scope"
    r"|launch\w*|patch\w*|rounds?|universe|curators?|cataloguers?|facets?|opt-(in|out)|replay\w*|requisites?|slug)\b",
    re.IGNORECASE,
)
EMPTY = {"", "None", "Not recorded", "Not known", "Not shown"}
APP, REPLAY = "http://localhost:8000", "http://127.0.0.1:8000"


def kind_of(url):
    """One page of each kind is enough."""
    parts = urlsplit(url)
    return parts.netloc, re.sub(r"\d+", "", parts.path)


def readers_pages(reader, replay, starts):
    waiting, seen = list(starts), set()
    while waiting:
        url = waiting.pop()
        response = (reader if url.startswith(APP) else replay).get(url)
        if not response.get("Content-Type", "").startswith("text/html") or response.streaming or not response.content:
            continue
        page = html.fromstring(response.text)
        yield url, page
        for link in (urljoin(url, href) for href in page.xpath("//a/@href")):
            is_ours = link.startswith((APP, REPLAY)) and not re.search("/staff/|/api/|id_/|/language", link)
            if is_ours and kind_of(link) not in seen:
                seen.add(kind_of(link))
                waiting.append(link)


def test_public_pages_have_no_staff_word_and_no_empty_row(collection, reader, replay, web):
    capture = make.public_capture(collection, web(small_site()).url(), "Sample, Sam", "candidate")
    make.capture(capture.site)
    Record.objects.update(alternative_title="", abstract="", names=[], subjects=[], language="")
    collection.producer_types.update(definition="", source="", sampling_statement="")  # the library's own texts
    collection.information_pages.all().delete()
    starts = [f"{APP}/", f"{APP}/nothing/", f"{APP}/search/?q=news", f"{REPLAY}/web/2002/http://missing.example/"]
    pages = dict(readers_pages(reader, replay, starts))
    assert len(pages) > 15
    Collection.objects.update(policy="opt-out")
    about = f"{APP}/collections/vote/about/"
    pages["opt-out"] = html.fromstring(reader.get(about).text)
    found = []
    for url, page in pages.items():
        words = page.xpath(
            "//text()[not(ancestor::script | ancestor::pre)] | //@aria-label | //@title | //@placeholder"
        )
        found += [(url, text.strip()) for text in words if STAFF_WORDS.search(text)]
        found += [(url, row.getprevious().text) for row in page.iter("dd") if row.text_content().strip() in EMPTY]
    assert not found


def test_files_and_the_api_keep_the_names_that_programs_know(collection, reader, web):
    make.public_capture(collection, web(small_site()).url(), "Sample, Sam", "candidate")
    index_all()
    assert "Kind of site" in reader.get("/collections/vote/").text
    assert "Name,Producer type," in reader.get("/collections/vote/?format=csv").getvalue().decode()
    for route in ("collections/vote/drill/", "search/pages/?q=news"):
        answer = reader.get(f"/api/v1/{route}").text
        assert '"Producer type"' in answer and "Kind of site" not in answer
