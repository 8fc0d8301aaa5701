"""Citing an archived page or a record."""

import csv
import re
from datetime import timedelta

import pytest
from selectolax.lexbor import LexborHTMLParser

from access.citations import Author, Citation, bibtex, csl_json, ris
from access.policy.withholding import set_withheld
from tests.support.content_routes import STAMP, URL
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, stored_capture

LATER = "20021115120000"
PAGE = URL + "plan?a=1&b=%2F"
TITLE = 'Tax} 50% \\input{x} & "more" <script> ER - é'


@pytest.fixture
def later(scene):
    html = '<meta charset=utf-8><title>Tax} 50% \\input{x} &amp; "more" <script>\nER  - \u2028é</title>'
    return stored_capture(scene.site, {URL: "<title>Later</title>", PAGE: html}, ELECTION_DAY + timedelta(10))


def tags_in(response):
    return {tag.attrs["name"]: tag.attrs["content"] for tag in LexborHTMLParser(response.text).css("head meta[name]")}


def test_the_banner_leads_to_a_citation_in_which_the_title_is_only_text(later, replay):
    link = LexborHTMLParser(replay.get(f"/web/2020/{PAGE}").text).css_first("#cite").attrs["href"]
    shown = replay.get(link)
    address = f"http://127.0.0.1:8000/web/{LATER}/{PAGE}"
    wanted = {"DC.title": TITLE, "DC.date": "2002-11-15", "citation_public_url": address, "z:itemType": "webpage"}
    assert tags_in(shown).items() >= wanted.items() and "<script> ER" not in shown.text
    files = {a.text(): replay.get(a.attrs["href"]) for a in LexborHTMLParser(shown.text).css("a[href^='/cite/']")}

    lines = files["RIS"].text.splitlines()
    assert lines[:2] == ["TY  - ELEC", f"TI  - {TITLE}"] and f"UR  - {address}" in lines
    assert [line for line in lines if line.startswith("ER")] == ["ER  - "] and "DA  - 2002/11/15" in lines
    escaped = r"{{Tax\textbraceright{} 50\% \textbackslash{}input\textbraceleft{}x\textbraceright{} \& "
    assert f"title = {escaped}" in files["BibTeX"].text and f"url = {{{address}}}" in files["BibTeX"].text
    (item,) = files["CSL-JSON"].json()
    assert (item["title"], item["URL"], item["issued"]) == (TITLE, address, {"date-parts": [[2002, 11, 15]]})
    assert item["note"] == f"Archived copy of {PAGE}, captured 15 November 2002, 12:00:00 UTC"


def test_a_closed_version_is_not_cited_and_no_other_passes_for_it(later, replay):
    assert "TI  - Later" in replay.get(f"/cite/ris/{LATER}/{URL}").text
    set_withheld(later, True, "Defaced", None)
    assert replay.get(f"/cite/ris/{LATER}/{URL}").status_code == replay.get(f"/cite/{LATER}/{PAGE}").status_code == 404
    shown = replay.get(f"/cite/{LATER}/{URL}").text
    assert "the copy nearest to 15 November" in shown and f"/web/{STAMP}/" in shown and "Later" not in shown


def test_a_record_is_cited_and_listed_with_whole_dates(scene, later, reader):
    record = f"/records/{scene.site.record.pk}/"
    assert tags_in(reader.get(record))["citation_public_url"] == f"http://localhost:8000{record}"
    (item,) = reader.get(record + "citation.json").json()
    assert item["issued"] == {"date-parts": [[2002, 11, 5], [2002, 11, 15]]}
    assert "date = {2002-11-05/2002-11-15}" in reader.get(record + "citation.bib").text
    assert reader.get(record + "citation.doc").status_code == 404

    def listed():
        (row,) = csv.DictReader(body(reader.get("/collections/?format=csv")).decode("utf-8-sig").splitlines())
        return row["First captured"], row["Last captured"], row["Replay"].removeprefix("http://127.0.0.1:8000")

    assert listed() == ("2002-11-05", "2002-11-15", f"/web/{LATER}/{URL}")
    set_withheld(later, True, "Defaced", None)
    assert listed() == ("2002-11-05", "2002-11-05", f"/web/{STAMP}/{URL}")


def test_people_and_organisations_keep_their_names():
    authors = [Author("Doe, Jane", True), Author("Smith and Sons, Inc.", False)]
    citation = Citation("k", "T", "http://a.example/{x}\\", "", "C", "", [], authors)
    assert re.findall("AU  - (.*)\r", ris(citation)) == ["Doe, Jane", "Smith and Sons Inc."]
    assert "author = {{Doe}, {Jane} and {Smith and Sons, Inc.}}" in bibtex(citation)
    assert "url = {http://a.example/%7Bx%7D%5C}" in bibtex(citation)
    assert '"given": "Jane"' in csl_json(citation) and '"literal": "Smith and Sons, Inc."' in csl_json(citation)


def test_the_banner_says_when_the_day_is_another(scene, replay, settings):
    def notice(address, **headers):
        mark = LexborHTMLParser(replay.get(f"/web/{address}/{URL}", headers=headers).text).css_first("mark")
        return mark and mark.text()

    assert notice("20021106010000") == "Not the date asked for (the nearest to 6 November 2002)"
    assert "1 January 2020" in notice(f"static/banner/{STAMP}", x_gleanery_asked="2020")
    assert notice("20021105") is notice("20021105230000") is notice("static/banner/2002", x_gleanery_asked="x") is None
    settings.TIME_ZONE = "America/New_York"
    assert notice("20021105") is notice("20021106010000") is None
