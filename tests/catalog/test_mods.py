from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from catalog.description import description_of
from catalog.mods import NAMESPACE, mods_document
from tests.support import make
from tests.support.needs import shared


class LocalCopies(etree.Resolver):
    """The schemas import one another by their addresses on the web."""

    def resolve(self, url, public_id, context):
        return self.resolve_filename(str(shared("samples/schemas") / url.rpartition("/")[2]), context)


@pytest.fixture(scope="module")
def schema():
    parser = etree.XMLParser(no_network=True)
    parser.resolvers.add(LocalCopies())
    return etree.XMLSchema(etree.parse(shared("samples/schemas/mods-3-8.xsd"), parser))


@pytest.fixture
def record(collection, web):
    return make.public_capture(collection, web().url(), "Placeholder, Penny", "candidate", state="AK").site.record


def test_a_record_maps_to_mods(record, reader):
    mods = etree.fromstring(reader.get(f"/records/{record.pk}/mods.xml").content)

    def text(path):
        return mods.xpath(f"string({path})", namespaces={"m": NAMESPACE})

    assert text("m:titleInfo/m:title") == "Penny Placeholder for Governor"
    assert text("m:name[@type='personal']/m:namePart") == "Placeholder, Penny"
    assert text("m:language/m:languageTerm[@authority='iso639-2b']") == "ger"
    assert text("m:subject/m:topic") == "Alaska"
    assert text("m:originInfo/m:dateCaptured[@point='end']") == f"{record.site.captures.get().captured_at:%Y%m%d}"
    assert text("m:relatedItem[@type='host']/m:titleInfo/m:title") == "Test Election"
    assert text("m:location/m:url[@displayLabel='Active site']") == record.site.url
    assert text("m:location/m:url[@displayLabel='Archived site']") == f"http://127.0.0.1:8000/web/*/{record.site.url}"
    assert text("m:identifier") == f"http://localhost:8000/records/{record.pk}/"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters()), path=st.text("a%[]|^?=&2"))
def test_mods_is_valid_whatever_the_text(schema, record, text, path):
    about = description_of(record)
    record.title = record.alternative_title = record.abstract = record.site.producer.name = text
    record.site.url = f"http://site.example/{path}"
    schema.assertValid(etree.fromstring(mods_document(replace(about, subjects=[text]))))
