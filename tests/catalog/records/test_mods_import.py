import io
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from acquisition.models import Capture, CrawlRequest
from catalog.formats.mods import NAMESPACE, collection_mods
from catalog.formats.mods_files import records_in
from catalog.formats.mods_reader import LABELS, addresses_in, other_details, values_in
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Site
from collection.sites.merge import merge_sites
from demo.catalog import leave_a_draft
from tests.catalog.schemas import texts, valid
from tests.catalog.steps import candidate, captured, imported, mods, refreshed
from tests.support import make
from tests.support.needs import shared


def exported(collection):
    return valid(b"".join(collection_mods(collection)))


def shape(element):
    return element.tag, dict(element.attrib), (element.text or "").strip(), list(map(shape, element.findall("*")))


def test_every_sample_is_imported_shown_and_given_back_whole(collection, reader, tmp_path, capsys):
    files = sorted(shared("samples/mods").rglob("*.xml"))
    call_command("import_mods", *files, collection="vote")
    assert (
        "51 records: 28 new, 0 added to sites that the collection had, 0 updated, 23 already" in capsys.readouterr().out
    )
    assert set(Site.objects.values_list("state", "record__state")) == {("inactive", "draft")}
    assert not Capture.objects.exists() and not CrawlRequest.objects.filter(stopped_at=None).exists()
    publish_collection(collection, None)
    call_command("export", "mods", collection="vote", out=tmp_path / "all.xml")
    ours = {
        texts(each, "m:recordInfo/m:recordIdentifier")[0]: each for each in valid((tmp_path / "all.xml").read_bytes())
    }
    shapes = {pk: list(map(shape, each.findall("*"))) for pk, each in ours.items()}
    pages = {pk: " ".join(LexborHTMLParser(reader.get(f"/records/{pk}/").text).body.text().split()) for pk in ours}
    for theirs in (each for file in files for each in etree.parse(file).iter("{*}mods")):
        parts = list(map(shape, theirs.findall("*")))
        (pk,) = (pk for pk in ours if all(part in shapes[pk] for part in parts))
        said = (" ".join((each.text or "").split()) for each in theirs.iter("*") if "languageTerm" not in each.tag)
        assert [text for text in said if text not in pages[pk]] == []
    valid(reader.get("/oai?verb=ListRecords&metadataPrefix=mods"))
    ulmer = Record.objects.get(site__url="http://www.franulmer.com/")
    assert (ulmer.name, ulmer.language, ulmer.subject_headings[1]) == (
        "Ulmer, Fran",
        "eng",
        "Governors--Alaska--Election",
    )
    assert Record.objects.get(site__url="http://nypl.org/").title == "The New York Public Library"


def test_a_cataloguers_change_replaces_only_its_own_element(collection):
    inside = (
        '<name valueURI="urn:x:1"><namePart type="given">Pe\u0301n</namePart>'
        '<namePart type="family">Holder</namePart></name>'
        "<subject><topic>Old</topic></subject><subject><cartographics><scale>1:5</scale></cartographics></subject>"
        "<originInfo><publisher>Press</publisher><edition>2nd</edition></originInfo><!-- a remark --><shelf>7</shelf>"
        '<language><languageTerm type="text">French</languageTerm></language>'
    )
    imported(collection, mods(inside))
    record = Record.objects.get()
    assert (record.name, record.language) == ("Holder, P\xe9n", "fre")
    captured(record.site, "The page's title")
    edit_record(refreshed(record.site), Edit({"publisher": "Ours", "subjects": []}), None)
    ours = exported(collection)[0]
    found = texts(ours, "m:titleInfo/m:title | m:name/@valueURI | .//m:publisher | .//m:topic | .//m:edition")
    assert found == ["Theirs", "urn:x:1", "Ours", "2nd"]
    assert texts(ours, ".//m:scale | m:extension/m:shelf | comment()") == ["1:5", " a remark ", "7"]


def test_a_later_edition_updates_all_but_the_cataloguers_work(collection):
    def edition(text):
        return mods(f"<identifier>x1</identifier><abstract>{text}</abstract>", text)

    imported(collection, edition("First"))
    edit_record(Record.objects.get(), Edit({"title": "Ours"}), None)
    assert imported(collection, edition("Second")).updated == 1
    assert Record.objects.values_list("title", "abstract").get() == ("Ours", "Second")


def test_a_record_that_is_worked_on_keeps_theirs_as_another_version_even_through_a_merge(collection):
    site, kept = candidate(collection), candidate(collection, "http://kept.example/")
    edit_record(site.record, Edit({"title": "Ours"}), None)
    assert imported(collection, mods('<note ID="n">A</note>'), mods('<note ID="n">B</note>')).added == 2
    assert refreshed(site).title == "Ours"
    merge_sites(site, kept, None)
    assert texts(exported(collection), "m:mods/m:relatedItem[@type='otherVersion']/m:note") == ["A", "B"]


def test_another_gleanery_archives_export_can_be_imported(collection):
    record = candidate(collection).record
    edit_record(record, Edit({"names": [{"name": "Club", "kind": "corporate", "role": "sponsor"}]}), None)
    as_from_elsewhere = b"".join(collection_mods(collection)).replace(b'"version">v', b'"version">v0')
    imported(other := create_collection("other"), as_from_elsewhere)
    copy = Record.objects.get(site__collection=other)
    assert [getattr(copy, name) for name in Record.DESCRIPTIVE] == [
        getattr(record, name) for name in Record.DESCRIPTIVE
    ]
    assert len(texts(exported(other), "//m:genre | //m:url[@displayLabel='Active site']")) == 2


def test_the_page_takes_files_and_says_what_it_rejected(cast, collection):
    make.nominated_site(collection, "http://waiting.example/")
    places = [
        "<location><url>https://archive.example/web/2002/http://replayed.example/</url></location>",
        "",
        "<location><url>mailto:someone</url></location>",
        "<location><url>waiting.example</url></location>",
    ]
    bundle = f"<all>{''.join(mods(place=place) for place in places)}</all>".replace(f' xmlns="{NAMESPACE}"', "")
    data = {
        "files": SimpleUploadedFile("some.xml", bundle.encode("utf-16")),
        "type": collection.producer_types.first().pk,
    }
    page = cast.client("cataloguer").post("/staff/collections/vote/records/import/", data, follow=True).text
    assert all(said in page for said in ("1 new", "gives no address", "is not a web address", "but not approved"))
    assert Record.objects.values_list("site__url", "site__producer__type__slug").get() == (
        *("http://replayed.example/", "candidate"),
    )


def test_entities_are_never_resolved(collection, tmp_path, web):
    (secret := tmp_path / "secret.txt").write_text("Okapi")
    server = web()
    for doctype in (
        f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]',
        f'[<!ENTITY % p SYSTEM "{server.url()}"> %p;]',
        f'SYSTEM "{server.url()}"',
        '[<!ENTITY d "ha"><!ENTITY e "&d;&d;&d;">]',
    ):
        with pytest.raises(ValidationError, match="uses entities"):
            imported(collection, f"<!DOCTYPE mods {doctype}>{mods(title='&e;')}")
    assert not server.log and not Site.objects.exists()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (mods()[:-9], "bad.xml: It is not well-formed XML.*line 1"),
        ("", "not well-formed"),
        ("<a>" * 9999, "not well-formed"),
        ("<html/>", "no MODS record"),
        (None, "bad.xml cannot be read"),
    ],
    ids=["cut short", "empty", "too deep", "not MODS", "missing"],
)
def test_one_bad_file_stops_the_import_before_it_begins(collection, tmp_path, content, said):
    (tmp_path / "good.xml").write_text(mods())
    if content is not None:
        (tmp_path / "bad.xml").write_text(content)
    with pytest.raises(CommandError, match=said):
        call_command("import_mods", tmp_path / "good.xml", tmp_path / "bad.xml", collection="vote")
    assert not Site.objects.exists()


TAGS = st.sampled_from([*LABELS, "title", "namePart", "topic", "url", "languageTerm", "publisher", "role", "roleTerm"])
TREES = st.recursive(
    st.sampled_from(["", " ", "eng", "a--b", "<!--c-->", "&", "http://a.example/"]),
    lambda inner: st.builds(lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag}>", TAGS, st.lists(inner, max_size=3)),
    max_leaves=8,
)


@given(st.lists(TREES, max_size=4))
def test_any_arrangement_of_elements_is_read_or_refused(parts):
    with suppress(ValidationError):
        for element in records_in(io.BytesIO(f"<mods>{''.join(parts)}</mods>".encode())):
            assert all([*values_in(element).values(), *addresses_in(element), *other_details(element, True).values()])


def test_the_demo_leaves_its_cataloguer_one_draft_to_finish(collection, cast, django_user_model):
    django_user_model.objects.create(username="cato")
    for _ in range(2):  # an interrupted demo carries on
        leave_a_draft(collection)
    assert Record.objects.get().language == ""
    assert "1 record is still a draft" in cast.client("cataloguer").get("/staff/").text
