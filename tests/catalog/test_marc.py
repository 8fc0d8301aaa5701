import re
import subprocess

import pymarc
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catalog.formats.marc import marc_bytes, marc_element
from catalog.formats.xml import document
from catalog.models import Record
from catalog.records.description import description_of
from catalog.records.edits import Edit, edit_record
from catalog.records.headings import KINDS, PARTS
from catalog.records.publication import publish, publish_collection, withdraw
from collection.lifecycle import create_collection
from collection.record_settings import set_active_site_unlinked
from tests.catalog.schemas import EAD, MARCXML, texts, valid
from tests.catalog.steps import candidate, described, exported, imported, mods
from tests.support import make
from tests.support.needs import program


@pytest.fixture
def record(collection):
    made = described(collection)
    publish_collection(collection, None)
    return Record.objects.get(pk=made.pk)


def read(content):
    records = list(pymarc.MARCReader(content))
    assert records and None not in records
    return records


def lines(marc):
    return [str(field)[1:].replace("\\", "#") for field in marc]


def test_a_site_is_catalogued_as_an_updating_web_site(record, reader, settings):
    settings.MARC_CODE = "XxPrL"
    (marc,) = read(reader.get(f"/records/{record.pk}/record.mrc").content)
    assert re.fullmatch(r"\d{5}nai a22\d{5}7c 4500", str(marc.leader))
    assert [line for line in lines(marc) if line[:3] not in ("005", "008")] == [
        f"001  record-{record.pk}",
        "003  XxPrL",
        "006  m#####o##d########",
        "007  cr#|||||||||||",
        "024  8#$a007",
        "024  8#$aMS 12/3",
        "033  20$a20021104$a20021105",
        f"035  ##$a(XxPrL)record-{record.pk}",
        "040  ##$aXxPrL$beng$cXxPrL",
        "041  ##$aeng",
        "100  1#$aPlaceholder, Penny$0http://id.example/authorities/n1",
        "245  14$aThe Penny & Friends <campaign>",
        "246  3#$a東京の選挙",
        "264  #1$a[Place of publication not identified]$b=Penny's Press$cMay 2002",
        "300  ##$a1 online resource",
        "336  ##$atext$btxt$2rdacontent",
        "337  ##$acomputer$bc$2rdamedia",
        "338  ##$aonline resource$bcr$2rdacarrier",
        "500  ##$aFirst note.",
        "500  ##$aSecond note.",
        "500  ##$aProducer type: Candidate",
        "500  ##$aOffice: Governor",
        "500  ##$aParty: Democratic",
        "500  ##$aState: Alaska",
        "500  ##$aFunder: main: Notional Fund",
        "506  0#$aNo restrictions on access",
        '520  ##$aShe said "vote". # Then, a second paragraph; with marks.',
        "540  ##$aCopyright the campaign.",
        "555  ##$aFinding aid available online$uhttps://aids.example/resources/12#tree",
        "600  17$aDoe, Jane$vInterviews$2fast",
        "650  #0$aFerries$zAlaska$y2002$0http://id.example/authorities/s1",
        "650  #4$aDashes--kept",
        "651  #4$aJuneau",
        "655  #7$aweb site$2marcgt",
        "710  2#$aFriends | Allies$esponsor$4spn$1http://viaf.org/viaf/0",
        "720  ##$aAnonymous$eeditor$4edt",
        "720  ##$aPretend Library$ecollector$4col",
        "773  0#$tTest Election$w(XxPrL)collection-vote",
        "856  40$3Archived site$uhttp://127.0.0.1:8000/web/*/http://penny.example/",
        f"856  42$3Web Archive Record$uhttp://localhost:8000/records/{record.pk}/",
        "856  41$3Active site$uhttp://penny.example/",
        "856  42$3Finding aid$uhttps://aids.example/resources/12#tree",
    ]
    assert marc["008"].data[6:] == "u2002uuuuxx uu w o    |0    2eng d"
    xml = valid(reader.get(f"/records/{record.pk}/marc.xml"), MARCXML)
    assert texts(xml, "*/marc:subfield") == [part.value for field in marc for part in field.subfields]


def test_an_export_begins_with_the_collection_and_satisfies_two_outside_validators(record, collection, tmp_path):
    candidate(collection, "http://draft.example/", "Draft")
    gone = candidate(collection, "http://gone.example/", "Gone")
    withdraw(Record.objects.filter(site=gone), None, drafts_too=True)
    for name in ("marc", "marcxml"):
        call_command("export", name, collection="vote", out=tmp_path / name)
    whole, site, draft = read((tmp_path / "marc").read_bytes())
    assert (whole.leader[5:9], whole["008"].data[6:]) == ("npca", "i20022002xx      o           eng d")
    assert (whole["300"]["a"], whole["035"]["a"]) == ("1 online resource (2 archived web sites)", site["773"]["w"])
    assert (draft.leader[17], str(draft["506"]), len(draft["008"].data)) == ("5", "=506  1\\$aNot public yet", 40)
    assert len(valid((tmp_path / "marcxml").read_bytes(), MARCXML)) == 3

    def complaints(*command):
        said = subprocess.run([program(command[0]), *command[1:], tmp_path / "marc"], capture_output=True, check=True)
        return said.stdout.decode(errors="replace").splitlines()

    # Their rules are older than $1 and than records without punctuation.
    assert {line for line in complaints("marclint", "--nostats") if re.match(r"\d{3}: ", line)} <= {
        "245: Must end with . (period).",
        "710: Subfield _1 is not allowed.",
    }
    assert [line for line in complaints("marcvalidate") if not line.endswith("710\tunknown subfield\t1")] == []


@pytest.mark.both_databases
def test_a_file_for_a_public_catalogue_holds_only_what_readers_can_open(collection, cast, capsys, tmp_path):
    def numbers(name):
        return [marc["001"].data for marc in pymarc.MARCReader(exported(collection, name))]

    def page():
        return cast.client("cataloguer").get("/staff/collections/vote/records/import/").text

    record = candidate(collection).record
    publish(collection, Record.objects.all(), None, launching=False)
    assert numbers("marc-public") == [] and not len(valid(exported(collection, "marcxml-public"), MARCXML))
    assert "No record is public yet" in page() and "marc-public" not in page()
    dark = read(exported(collection, "marc"))
    assert [marc.leader[17] for marc in dark] == ["5", "5"]
    assert [field["u"] for marc in dark for field in marc.get_fields("856")] == ["http://penny.example/"]
    gone = candidate(collection, "http://gone.example/")
    publish_collection(collection, None)
    withdraw(Record.objects.filter(site=gone), None)
    draft = candidate(collection, "http://draft.example/").record
    assert numbers("marc-public") == ["collection-vote", f"record-{record.pk}"]
    assert numbers("marc") == ["collection-vote", f"record-{record.pk}", f"record-{draft.pk}"]
    assert set(texts(valid(exported(collection, "ead-public"), EAD), "//@audience")) == {"external"}
    assert "its 1 public record" in page() and "exports/marc-public/" in page()
    call_command("export", "marcxml", collection="vote", out=tmp_path / "all")
    assert "1 record that the public cannot see yet" in capsys.readouterr().err


def test_an_imported_record_keeps_its_link_to_the_other_archives_copy(collection):
    copy = "https://archive.example/2002/http://penny.example/"
    imported(collection, mods(f'<location><url displayLabel="Archived site">{copy}</url></location>'))
    assert f"856  41$3Copy in another archive$u{copy}" in lines(read(exported(collection, "marc"))[1])


@pytest.mark.parametrize(
    ("title", "language", "skipped"),
    [
        ("“The vote”", "", "5"),
        ("L'élection", "fre", "2"),
        ("Die Wahl", "ger", "4"),
        ("Die hard", "eng", "0"),
        ("A votar", "spa", "0"),
        ("Theatre", "eng", "0"),
        ("The", "eng", "0"),
    ],
)
def test_a_first_article_is_not_filed(collection, title, language, skipped):
    record = Record(site=make.nominated_site(collection), title=title, language=language)
    assert read(marc_bytes(description_of(record)))[0]["245"].indicator2 == skipped


def test_the_binary_form_keeps_within_its_limits_and_says_so(record):
    abstract = "選挙" * 10_000
    edit_record(record, Edit({"abstract": abstract, "rights": "word " * 3999}), None)
    (marc,) = read(marc_bytes(description_of(record)))
    assert "".join(field["a"] for field in marc.get_fields("520")) == abstract
    assert (len(marc.get_fields("540")), marc["008"].data[38]) == (3, " ")
    heading = {"parts": [["topic", "長" * 500]] * 8, "scheme": ""}
    edit_record(
        record, Edit({"notes": [f"{number} {abstract[:9000]}" for number in range(9)], "subjects": [heading]}), None
    )
    about = description_of(record)
    content = marc_bytes(about)
    (marc,) = read(content)
    assert int(content[:5]) == len(content) > 90_000 and marc["008"].data[38] == "s"
    assert marc.get_fields("500")[-1]["a"] == f"This record is shortened. The whole of it is at {about.identifier}"
    assert "650" not in marc and all(tag in marc for tag in ("245", "506", "520", "773", "856"))
    assert len(texts(valid(document(marc_element(about)), MARCXML), "*[@tag='650']/*")) == 8


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(text=st.text(st.sampled_from("a \x00\x1d\x1e\x1f\x85\r\n<&é𝄞\ud800\uffff")))
def test_both_forms_can_be_read_whatever_the_text(record, text):
    about = description_of(record)
    record.title = record.abstract = record.publisher = record.date = record.site.collection.title = text
    record.names = [{"name": text, "kind": kind, "role": text} for kind in KINDS]
    record.subjects = [{"parts": [[kind, text], ["place", text]], "scheme": text} for kind in PARTS]
    (marc,) = read(marc_bytes(about))
    xml = valid(document(marc_element(about)), MARCXML)
    assert texts(xml, "*/marc:subfield") == [part.value for field in marc for part in field.subfields]


def test_no_format_links_to_an_address_that_is_in_other_hands(record, collection):
    set_active_site_unlinked(record.site, True, None)
    site = read(exported(collection, "marc"))[1]
    assert "http://penny.example/" not in [field["u"] for field in site.get_fields("856")]
    assert "500  ##$aFormer address: http://penny.example/" in lines(site)
    assert "http://penny.example/" not in texts(valid(exported(collection, "ead"), EAD), "//@xlink:href")


@pytest.mark.both_databases
def test_a_listed_site_is_exported_with_both_its_collections_once_it_is_public_in_both(record, collection):
    other = create_collection("other", title="Other")
    make.listing(record.site, other)
    make.listing(candidate(collection, "http://draft.example/"), other)
    assert [field["t"] for field in read(exported(collection, "marc"))[1].get_fields("773")] == ["Test Election"]
    assert set(texts(valid(exported(other, "ead"), EAD), "//@audience")) == {"internal"}
    publish_collection(other, None)
    _whole, site = read(exported(other, "marc"))
    assert [field["t"] for field in site.get_fields("773")] == ["Test Election", "Other"]
    assert texts(valid(exported(other, "mods")), "//m:relatedItem[@type='host']//m:title") == ["Test Election", "Other"]
    assert texts(valid(exported(other, "ead"), EAD), "//e:c/@id") == [f"record-{record.pk}"]


def test_exports_take_no_more_queries_for_more_records(record, collection):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for name in ("marc", "marcxml", "ead", "records", "records-xlsx"):
                exported(collection, name)
        return len(made)

    candidate(collection, "http://second.example/")
    few = queries()
    for number in range(3):
        candidate(collection, f"http://{number}.example/")
    assert queries() == few
