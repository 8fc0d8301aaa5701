import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog.formats.dublin_core import dc_element
from catalog.formats.mods import mods_element, mods_of_site
from catalog.formats.xml import document
from catalog.models import Record
from catalog.records.description import description_of
from catalog.records.headings import PARTS
from catalog.records.publication import publish_collection
from dashboard.exports import FORMATS
from tests.catalog.schemas import texts, valid
from tests.catalog.steps import candidate, captured
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply


@pytest.fixture
def record(collection):
    site = candidate(collection)
    captured(site, "Penny for Governor", -1), captured(site, "Penny for Governor")
    publish_collection(collection, None)
    return Record.objects.get()


def test_a_record_maps_to_mods_and_dublin_core(record, reader):
    mods, dc = (valid(reader.get(f"/records/{record.pk}/{name}.xml")) for name in ("mods", "dc"))
    address = f"http://localhost:8000/records/{record.pk}/"
    expected = {
        "m:titleInfo[not(@type)]/m:title": ["Penny for Governor"],
        "m:titleInfo[@type='alternative']/m:title": [record.alternative_title],
        "m:name[@type='personal']/m:namePart": ["Placeholder, Penny"],
        "m:language/m:languageTerm[@authority='iso639-2b']": ["ger"],
        "m:subject[1]/m:topic | m:subject[1]/m:geographic": ["Elections", "Alaska"],
        "m:originInfo/m:dateCaptured": ["20021104", "20021105"],
        "m:note[@displayLabel='Party']": ["Democratic"],
        "m:accessCondition[@type='restrictionOnAccess']": ["None"],
        "m:relatedItem[@type='host']/m:titleInfo/m:title": ["Test Election"],
        "m:location/m:url[@displayLabel='Active site']": ["http://penny.example/"],
        "m:location/m:url[@displayLabel='Archived site']": ["http://127.0.0.1:8000/web/*/http://penny.example/"],
        "m:identifier": [address],
    }
    assert {path: texts(mods, path) for path in expected} == expected
    said = texts(dc, "dc:creator | dc:subject[1] | dc:date | dc:identifier[1]")
    assert said == ["Placeholder, Penny", "Elections--Alaska", "2002-11-04/2002-11-05", address]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(exclude_categories=())), path=st.text("a%[]|^?=&2#é"))
def test_the_xml_is_valid_whatever_the_text(record, text, path):
    about = description_of(record)
    record.title = record.alternative_title = record.abstract = record.publisher = text
    record.site.collection.title = about.access_condition = text
    record.names, record.places = [{"name": text, "kind": "", "role": text}], [text]
    record.subjects = [{"parts": [[kind, text] for kind in PARTS], "scheme": text}]
    record.site.url = about.archived_url = f"http://site.example/{path}"
    for field in about.values:
        field.label = text
    valid(document(mods_element(about))), valid(document(dc_element(about)))


@pytest.mark.both_databases
def test_a_mis_encoded_page_makes_valid_xml(collection, reader):
    site = make.approved_site(collection)
    page = b'<title>Caf\xe9 \xed\xa0\x80</title><meta name=description content="a\x00b\x0b&#1;&#xFFFF;c ]]> d">'
    stored_capture(site, {site.url: Reply(page, type="text/html; charset=utf-8")})
    publish_collection(collection, None)
    mods = valid(reader.get("/oai?verb=ListRecords&metadataPrefix=mods"))
    assert texts(mods, "//m:mods/m:titleInfo/m:title | //m:abstract") == ["site.example", "ab c ]]> d"]


def test_a_site_with_no_record_is_described_from_its_nomination(collection):
    mods = valid(document(mods_of_site(make.nominated_site(collection, name="Doe, Jane", kind="candidate"))))
    assert texts(mods, "m:name/m:namePart | m:identifier") == ["Doe, Jane"]


def test_exports_take_no_more_queries_for_more_records(record, collection):
    def export(name):
        with CaptureQueriesContext(connection) as queries:
            return list(FORMATS[name].content(collection)), len(queries)

    candidate(collection, "http://formula.example/", "=1+1")
    _parts, few = export("mods")
    for number in range(3):
        candidate(collection, f"http://{number}.example/")
    parts, more = export("mods")
    conditions = texts(valid(b"".join(parts)), "m:mods/m:accessCondition")
    assert (more, conditions) == (few, ["None", *["Not public yet"] * 4])
    rows = list(csv.reader(io.StringIO("".join(export("sites")[0]))))
    address = f"http://localhost:8000/records/{record.pk}/"
    assert rows[1] == ["Placeholder, Penny", "Candidate", address, "2002-11-04", "2002-11-05", "http://penny.example/"]
    assert (len(rows), rows[2][0], rows[2][3]) == (6, "'=1+1", "")


def test_an_empty_collections_export_is_valid(collection):
    assert texts(valid(b"".join(FORMATS["mods"].content(collection))), "//m:title") == ["Test Election"]
