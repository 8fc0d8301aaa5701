import zlib
from datetime import timedelta

import pytest
from django.conf import settings
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from acquisition.content import Reply as Read
from acquisition.models import Capture, CrawlEntry
from catalog.records import languages
from preservation.mets.descriptions import of_capture
from preservation.mets.markup import CLOSING, opening, section
from preservation.mets.technical import mix, text_md
from preservation.models import FileEvent
from preservation.packages.selection import ExportRow
from tests.preservation.mets_checks import NAMES, checked_tree, find, valid
from tests.preservation.packaging import exported, in_a_crawl, picture, varied_site
from tests.support import make, warcs
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.wire import Reply


def mets_of(cast, capture):
    return valid(make.body(cast.client("reviewer").get(f"/staff/captures/{capture.pk}/mets/")))


def file_of(root, ending):
    (found,) = [file for file in find(root, "//m:file[@BEGIN][@ADMID]") if file.get("OWNERID").endswith(ending)]
    return found


def about(root, ending, path):
    """Text from the sections that a file refers to."""
    ids = " ".join(file_of(root, ending).get(name, "") for name in ("ADMID", "DMDID"))
    return [text for name in ids.split() for text in find(root, f"//*[@ID=$id]//{path}/text()", id=name)]


def structure_of(root):
    """By the last part of their URLs: each page's files, and the links."""
    names = {file.get("ID"): file.get("OWNERID").rpartition("/")[2] for file in find(root, "//m:file")}
    divs = {d.get("ID"): [names[pk] for pk in find(d, "m:fptr/m:par/m:area/@FILEID")] for d in find(root, "//m:div")}
    links = {tuple(divs[end][0] for end in link.attrib.values()) for link in find(root, "//m:smLink")}
    return {parts[0]: set(parts[1:]) for parts in divs.values()}, links


STRUCTURE = (
    {
        "": {"site.css", "a.gif", "photo.jpg"},
        "news": {"site.css", "a.gif"},
        "secret": {"site.css", "a.gif"},
        "deep": set(),
    },
    {("", "news"), ("news", ""), ("news", "secret"), ("secret", "deep")},
)


def test_a_capture_is_described_in_full(collection, cast, web):
    server = web(varied_site())
    capture = make.capture(make.approved_site(collection, server.url(), "Placeholder, Penny"))
    FileEvent.objects.create(warc=capture.files.get(), kind="recovery", store="s3://private", detail="Restored.")
    root = mets_of(cast, capture)
    assert structure_of(root) == STRUCTURE
    assert find(root, "string(m:structMap/m:div/@LABEL)") == server.url()
    assert len(find(root, "//m:file[@BEGIN]")) == capture.resources.count()
    assert find(root, "m:dmdSec[@ID='site']//mods:namePart/text()") == ["Placeholder, Penny"]
    assert find(root, "m:dmdSec[@ID='site']//mods:dateCaptured/text()")[0] == f"{capture.started_at:%FT%TZ}"
    assert about(root, server.url(), "mods:title") == ["Front & <centre>"]
    assert about(root, server.url(), "mods:abstract") == ["A test site."]
    assert about(root, server.url(), "t:character_info/*") == ["UTF-8", "CR/LF"]
    assert about(root, "/news", "mods:title") == ["Wählen"]
    assert about(root, "/news", "mods:dateModified") == ["2003-01-26T04:05:37Z"]
    assert about(root, "/news", "t:textMD//*")[:3] == ["windows-1252", "ger", "SGML"]
    assert about(root, "/photo.jpg", "mix:BasicImageCharacteristics//*") == ["40", "30", "RGB"]
    assert about(root, "/photo.jpg", "mix:numerator") == ["300", "300"]
    assert not about(root, "/photo.jpg", "mods:note") and not about(root, "/a.gif", "mods:note")
    assert file_of(root, "/gone.gif").get("USE") == "response 404"
    assert "Host address: 127.0.0.1" in about(root, "/news", "p:eventDetail")
    assert about(root, "/news", "p:eventDateTime")[0].startswith(f"{capture.started_at:%F}")
    assert about(root, "/news", "p:linkingAgentIdentifierValue")[0].startswith("Gleanery/")
    assert "recovery" in find(root, "//p:eventType/text()") and not find(root, "//*[contains(., 's3://')]")


def test_aggregators_lead_to_every_capture_by_site_and_by_crawl(collection, cast, web, tmp_path):
    site = make.approved_site(collection, web(varied_site()).url(), "Placeholder, Penny")
    first, second = make.capture(site), make.capture(site)
    CrawlEntry.objects.all().delete()
    crawl = in_a_crawl(second)
    other = stored_capture(make.approved_site(collection, "http://other.example/"), {"http://other.example/": "Hello"})
    stored_capture(other.site, {"http://other.example/": "A test"}, is_test=True)
    api = cast.api("curator")
    roots = checked_tree(exported("mets", tmp_path / "mets"), lambda address: make.body(api.get(address)))

    def members(path):
        assert len(find(roots[path], "m:dmdSec")) == 1 and not find(roots[path], "m:amdSec | m:fileSec | m:structLink")
        return [each.removeprefix("../") for each in find(roots[path], "m:structMap/m:div/m:div/m:mptr/@xlink:href")]

    paths = [f"captures/{each.pk}.xml" for each in (first, second, other)]
    assert [members(each) for each in members("by-site.xml")] == [paths[2:], paths[:2]]
    assert [members(each) for each in members("by-crawl.xml")] == [[paths[2]], [paths[0]], [paths[1]]]
    assert members("by-crawl.xml")[-1] == f"crawls/{crawl.pk}.xml"
    again = roots[paths[1]]
    assert structure_of(again) == STRUCTURE and about(again, "/photo.jpg", "mix:imageWidth") == ["40"]
    group = file_of(again, "/photo.jpg").get("GROUPID")
    assert find(again, "//m:file[@GROUPID=$group]/@USE", group=group) == ["original", "revisit 200"]
    assert set(
        checked_tree(exported("mets", tmp_path / "site", site=other.site_id), lambda a: make.body(api.get(a)))
    ) == {
        f"sites/{other.site_id}.xml",
        paths[2],
    }


def test_an_imported_capture_gets_its_structure_from_its_pages(collection, cast):
    replies = varied_site().items()
    info = warcs.record("warcinfo", "", b"software: Heritrix/3.4\r\n")
    records = [warcs.record("response", f"http://old.example{path}", reply.encode()) for path, reply in replies]
    root = mets_of(cast, warcs.imported(collection, warcs.warc(info, *records)).captures.get())
    assert structure_of(root) == STRUCTURE
    assert find(root, "//p:agentName/text()") == ["Gleanery", "Heritrix"]
    assert set(find(root, "//p:eventType/text()")) == {"capture", "ingestion"}


def test_broken_images_and_hostile_text_are_described_as_far_as_they_can_be(collection, cast):
    png, jpeg, url = picture("PNG"), picture("JPEG", (200, 100)), "http://odd.example/"
    header = b"IHDR" + (10**6).to_bytes(4) * 2 + png[24:29]
    pages = {
        url + "?a[]=%&b='\"><x>": "<html lang=ht><title>]]> \x08 </title><meta charset=gb18030>",
        url + "cut.png": Reply(png[:200], "image/png"),
        url + "cut.jpg": Reply(jpeg[:2000], "image/jpeg"),
        url + "huge.png": Reply(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:], "image/png"),
        url + "text.gif": Reply(b"<h1>Not found</h1>", "image/gif"),
        url + "empty.gif": Reply(b"", "image/gif"),
        url + "misnamed.gif": Reply(png, "image/gif"),
    }
    root = mets_of(cast, stored_capture(make.approved_site(collection, url, "<b>&"), pages))
    paths = ("mix:formatName", "mix:fileSize", "mix:imageWidth", "mods:note")
    found = {url[19:]: [text for path in paths for text in about(root, url, path)] for url in list(pages)[1:]}
    assert found == {
        "cut.png": ["image/png", "200", "40", "The image is damaged after its header."],
        "cut.jpg": ["image/jpeg", "2000", "200", "The image is cut short."],
        "huge.png": ["image/png", str(len(png)), "The image claims too many pixels to be opened safely."],
        "text.gif": ["image/gif", "18", "The image's header cannot be read."],
        "empty.gif": ["image/gif", "0", "The image's header cannot be read."],
        "misnamed.gif": ["image/png", str(len(png)), "40"],
    }


def test_a_capture_of_one_document_and_a_damaged_record_still_validate(collection, cast):
    url = "http://paper.example/a.pdf"
    site = make.approved_site(collection, url)
    root = mets_of(cast, stored_capture(site, {url: Reply(b"%PDF", "application/pdf")}))
    assert structure_of(root) == ({"a.pdf": set()}, set())
    broken = stored_capture(site, {url: "<title>Lost</title>"}, ELECTION_DAY + timedelta(1))
    (settings.CAPTURES_DIR / broken.files.get().name).write_bytes(b"\x1f\x8b\x08 not gzip at all")
    assert about(mets_of(cast, broken), "a.pdf", "t:textNote") == ["Its record is damaged."]


def test_a_captures_dates_replace_those_of_the_record_and_leave_the_rest():
    dates = "<originInfo><dateCaptured>2001</dateCaptured></originInfo>" * 2
    record = f'<mods xmlns="{NAMES["mods"]}"><originInfo><publisher>P</publisher></originInfo>{dates}</mods>'
    root = valid_around(of_capture(etree.fromstring(record), Capture(captured_at=ELECTION_DAY)))
    assert find(root, "//mods:originInfo/*/text()") == ["P", "2002-11-05T12:00:00Z", "2002-11-05T12:00:00Z"]


def valid_around(*records):
    sections = "".join(section("techMD", f"a{number}", "OTHER", each) for number, each in enumerate(records))
    document = f"<mets:amdSec>{sections}</mets:amdSec><mets:structMap><mets:div/></mets:structMap>"
    return valid((opening("x", "x", "x", "x") + document + CLOSING).encode())


IMAGES = [picture(kind, (8, 8)) for kind in ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")
@given(st.sampled_from(IMAGES), st.integers(0, 80), st.binary(max_size=4), st.text(max_size=12))
def test_any_damage_to_an_image_or_a_charset_gives_valid_metadata(image, place, noise, charset):
    row = ExportRow(*[0] * len(ExportRow._fields))._replace(url="http://a.example/", mime="image/png")
    reply = Read(content_type=f"text/html; charset={charset}", body=image[:place] + noise + image[place + len(noise) :])
    assert find(valid_around(mix(row, reply), text_md("text/html", reply)), "//mix:formatName")


def test_every_language_that_a_page_can_name_is_one_that_textmd_takes():
    described = (text_md("text/html", Read(), code) for code, _name in languages.choices())
    assert len(find(valid_around(*described), "//t:language | //t:alt_language")) == len(languages.choices())
