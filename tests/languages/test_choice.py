"""Which language a page is in."""

from datetime import date

import pytest

from catalog.fulltext.query import Period
from core.languages.catalogues import speaking
from core.languages.formats import date_format
from tests.access.scene import Scene, follow_preview
from tests.support.content_routes import STAMP, URL

APP, REPLAY = "http://localhost:8000", "http://127.0.0.1:8000"


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("fr-CA", "fr"),
        ("es-419,es;q=0.9", "es"),
        ("de, en;q=0.3, ES;q=0.8", "es"),
        ("en-US,fr;q=0.9", "en"),
        ("fr;q=0", "en"),
        ("de", "en"),
        ("*", "en"),
        (";;;", "en"),
    ],
)
def test_the_browser_chooses(reader, header, language):
    page = reader.get("/", headers={"accept-language": header})
    assert page["Content-Language"] == language and f'<html lang="{language}' in page.text
    assert {"Accept-Language", "Cookie"} <= set(page["Vary"].split(", "))
    assert ("Traducción automática" in page.text) == (language == "es")
    assert ("automatique" in page.text) == (language == "fr")


def test_a_browser_that_wants_none_of_ours_gets_the_archives_language(reader, settings):
    settings.ARCHIVE_LANGUAGE = "fr-CA"
    assert reader.get("/", headers={"accept-language": "de"})["Content-Language"] == "fr"
    assert reader.get("/", headers={"accept-language": "en"})["Content-Language"] == "en"


@pytest.mark.parametrize("start", [f"{APP}/search/?q=a+b", f"{REPLAY}/web/"])
def test_the_switch_sets_both_hosts_and_comes_back(french, french_replay, start):
    first, second = (french, french_replay) if start.startswith(APP) else (french_replay, french)
    assert 'href="/language?to=es"' in first.get(start).text
    onward = first.get("/language?to=es", headers={"referer": start})["Location"]
    assert second.get(onward)["Location"] == start
    assert french.get("/")["Content-Language"] == french_replay.get("/web/")["Content-Language"] == "es"


def test_the_switch_leads_nowhere_else(reader):
    for back in ("http://elsewhere.example/", f"{APP}.example/", "//elsewhere.example/", APP):
        assert reader.get("/language", {"to": "fr", "back": back})["Location"] == f"{APP}/"
    assert not reader.get("/language", {"to": "xx"}).cookies


def test_staff_pages_stay_english(collection, cast, french, french_replay):
    scene = Scene(collection, cast)
    staff = cast.client("curator")
    staff.defaults["HTTP_ACCEPT_LANGUAGE"] = "fr"
    _client, address = follow_preview(staff, scene.capture, client=french_replay)
    pages = [staff.get("/staff/"), staff.get("/staff/nothing/"), french.get("/staff/sign-in/"), french.get("/api/")]
    for page in [*pages, french_replay.get(address)]:
        assert '<html lang="en-gb">' in page.text and "/language?" not in page.text


def test_what_programs_read_is_the_same_for_every_browser(collection, cast, french, french_replay, reader, replay):
    Scene(collection, cast)
    assert "Vous consultez une copie archivée" in french_replay.get(f"/web/{STAMP}/{URL}").text
    assert "Absent des archives" in french_replay.get(f"/web/{STAMP}rec_/{URL}nothing").text
    same = [f"/web/{STAMP}id_/{URL}", f"/web/{STAMP}id_/{URL}nothing", f"/web/{STAMP}rec_/{URL}", f"/web/{URL}"]
    same += [f"/web/timemap/link/{URL}", f"/cdx?url={URL}", f"/cite/ris/{STAMP}/{URL}"]
    asked = [(french_replay, replay, address) for address in same]
    asked += [(french, reader, address) for address in ("/collections/?format=csv", "/search/?q=a&format=csv")]
    for theirs, ours, address in asked:
        one, other = theirs.get(address), ours.get(address)
        assert one.getvalue() == other.getvalue() and one.headers == other.headers, address


def test_dates_are_written_as_the_language_writes_them():
    with speaking("es"):
        assert date_format(date(2026, 3, 3), "j F Y") == "3 de marzo de 2026"
        assert date_format(date(2026, 3, 3), "Y-m-d") == "2026-03-03"
    with speaking("fr"):
        assert date_format(date(2026, 2, 3), "M Y") == "févr. 2026"
        assert [date_format(date(2026, 3, day), "j F") for day in (1, 11)] == ["1er mars", "11 mars"]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_a_searchs_dates_mean_the_same_to_everyone(language):
    typed = {
        "mars 2026": date(2026, 3, 1),
        "March 2026": date(2026, 3, 1),
        "1er août 2026": date(2026, 8, 1),
        "3 de diciembre de 2026": date(2026, 12, 3),
        "3 de mayo de 2026": date(2026, 5, 3),
        "3 de mar. de 2026": date(2026, 3, 3),
    }
    with speaking(language):
        assert {text: Period("", is_end=False).clean(text) for text in typed} == typed
