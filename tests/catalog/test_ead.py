import re
from datetime import date
from xml.sax.saxutils import escape

from lxml import etree

from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection
from tests.catalog.schemas import EAD, PREFIXES, texts, valid
from tests.catalog.steps import candidate, described, exported
from tests.support import make

TERMS = "unitid unitdate eadid persname corpname famname subject geogname genreform"
NOTES = "scopecontent odd userestrict accessrestrict appraisal prefercite otherfindaid originalsloc"


def importable(collection):
    """The finding aid, checked against its schema and against what ArchivesSpace's converter and schemas require."""
    ead = valid(exported(collection, "ead"), EAD)

    def every(names):
        return ead.iter(*(f"{{*}}{name}" for name in names.split()))

    def stored(text):
        return escape(text).replace("&", "&amp;")

    (did,) = ead.xpath("e:archdesc[@level='collection']/e:did", namespaces=PREFIXES)
    assert all(texts(did, path)[0] for path in ("e:unittitle", "e:unitid", "e:unitdate", "e:langmaterial/*/@langcode"))
    assert re.fullmatch(r"[0-9.]+ \S.*", texts(did, "e:physdesc/e:extent")[0])
    assert texts(ead, "//e:langusage/e:language/@*") == ["eng", "Latn"]
    assert ead.nsmap["xlink"] == PREFIXES["xlink"]
    for component in every("c"):
        assert component.get("level") in ("series", "file") and re.fullmatch(r"[\w:.-]{1,255}", component.get("id"))
        assert 0 < len(stored(texts(component, "e:did/e:unittitle")[0])) <= 8192
    for unit in every("unitdate"):
        days = [date.fromisoformat(day) for day in unit.get("normal", "").split("/") if day]
        assert days == sorted(days) and unit.get("type") == ("inclusive" if days[1:] else None)
    for term in every(TERMS):
        assert 0 < len(stored(term.text)) <= 255 and len(term.get("authfilenumber", "")) <= 255
        assert term.get("source") or not term.get("authfilenumber")
    for note in every(NOTES):
        assert 0 < len(stored("\n\n".join(texts(note, "e:p//text()")))) <= 65_000
    assert all(texts(link, "@xlink:title") and texts(link, "@xlink:href") for link in every("dao"))
    return ead


def test_a_site_is_a_file_in_the_series_of_its_type(collection):
    record = described(collection)
    loose = make.approved_site(collection, "http://loose.example/", "Loose")
    publish_collection(collection, None)
    draft = candidate(collection, "http://draft.example/", "Draft")
    ead = importable(collection)
    assert texts(ead, "e:archdesc/e:did/e:unitdate/@normal | //e:extent") == ["2002-11-04/2002-11-05", "3 websites"]
    assert texts(ead, "//e:dsc/e:c/e:did/e:unittitle") == ["Candidate", loose.record.title]
    assert texts(ead, "//*[@level][@audience='internal']/@id") == [f"record-{draft.record.pk}"]
    (file,) = ead.xpath(f"//e:c[@level='series']/e:c[@id='record-{record.pk}']", namespaces=PREFIXES)
    expected = {
        "e:did/e:unittitle": ["The Penny & Friends <campaign>"],
        "e:did/e:unitid": ["007", "MS 12/3"],
        "e:did/e:unitdate": ["Captured 2002-11-04 to 2002-11-05", "May 2002"],
        "e:did/e:origination/e:persname/@authfilenumber": ["http://id.example/authorities/n1"],
        "e:did/e:origination/e:corpname[@role='spn']": ["Friends | Allies"],
        "e:did/e:dao/@xlink:href": ["http://127.0.0.1:8000/web/*/http://penny.example/"],
        "e:scopecontent/e:p": ['She said "vote".', "# Then, a second paragraph; with marks."],
        "e:userestrict/e:p": ["Copyright the campaign."],
        "e:odd[not(e:head)]/e:p | e:odd[e:head='Name']/e:p": ["First note.", "Second note.", "Anonymous"],
        "e:otherfindaid[e:head='Finding aid']//@xlink:href": ["https://aids.example/resources/12#tree"],
        "e:controlaccess/e:subject[@source='lcsh'][@authfilenumber]": ["Ferries--Alaska--2002"],
        "e:controlaccess/e:geogname": ["Juneau"],
    }
    assert {path: texts(file, path) for path in expected} == expected


def test_an_empty_collection_that_is_not_launched_is_importable_and_internal(collection):
    assert texts(importable(collection), "e:archdesc/@audience") == ["internal"]


def test_what_archivesspace_cannot_hold_is_cut(collection):
    line, uri = "R&D " * 125, "https://id.example/" + "a" * 300
    values = dict.fromkeys(("title", "date"), line) | {"identifiers": [line], "abstract": "&\n" * 10_000}
    values["names"] = [{"name": line, "kind": "family", "role": "a role & more", "uri": uri}]
    values["subjects"] = [{"parts": [["form", line]], "scheme": "our own, é", "uri": uri}]
    edit_record(candidate(collection).record, Edit(values), None)
    collection.title = collection.description = "Odd \x01<!--gap--> | ]]>"
    ead = importable(collection)
    assert texts(ead, "//e:famname")[0].endswith("…") and uri.encode() not in etree.tostring(ead)
