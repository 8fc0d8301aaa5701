from datetime import timedelta

import pytest
from requests.utils import parse_header_links
from selectolax.lexbor import LexborHTMLParser

from access.models import Miss
from tests.access.scene import follow_preview
from tests.support.content_routes import STAMP, URL, WORD
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.wire import NOT_FOUND

WEB = "http://127.0.0.1:8000/web"
MARCH, MAY = "20030305120000", "20030504120000"


@pytest.fixture
def later(scene):
    """Two more captures; the first of them has a stylesheet and a further page."""
    extra = {URL + "site.css": "styled", URL + "news/": "news"}
    march = stored_capture(scene.site, {URL: "March"} | extra, ELECTION_DAY + timedelta(120))
    return march, stored_capture(scene.site, {URL: "May"}, ELECTION_DAY + timedelta(180))


def links(text):
    return {link["rel"]: link for link in parse_header_links(text.replace("\n", " "))}


def test_the_banner_has_the_date_the_neighbours_the_record_and_the_report(scene, later, replay):
    text = replay.get(f"/web/200303/{URL}").text
    assert "5 March 2003, 12:00" in text and "(the nearest to 1 March 2003)" in text
    assert f'rel="prev" href="/web/{STAMP}/{URL}"' in text and f'rel="next" href="/web/{MAY}/{URL}"' in text
    assert f"/sites/{scene.site.pk}/record/" in text and "/report-a-problem/?page=" in text
    later[1].site.captures.filter(pk=later[1].pk).update(withheld=True)
    assert MAY not in replay.get(f"/web/200303/{URL}").text


def test_the_calendar_shows_a_year_at_a_time(later, replay):
    assert replay.get("/web/", {"url": " Penny.example "})["Location"] == f"/web/*/{URL}"
    assert "is not a web address" in replay.get("/web/", {"url": "two words"}).text
    text = replay.get(f"/web/*/{URL}").text
    assert "3 copies" in text and 'aria-label="5 March: 1 copy"' in text and "5 November: 1" not in text
    assert "5 November: 1 copy" in replay.get(f"/web/2002*/{URL}").text


def test_the_calendar_names_a_single_day_once(scene, replay):
    stored_capture(scene.site, {URL: "Later that day"}, ELECTION_DAY + timedelta(hours=1))
    opening = LexborHTMLParser(replay.get(f"/web/*/{URL}").text).css_first(".opening").text()
    assert " ".join(opening.split()).endswith("2 copies, all on 5 November 2002. See when its text changed")


def test_a_reader_without_javascript_is_led_to_the_words_of_the_page(scene, replay):
    link = LexborHTMLParser(replay.get(f"/web/2002/{URL}").text).css_first("noscript a")
    assert WORD.encode() in body(replay.get(link.attributes["href"]))


def test_a_missing_page_offers_the_dates_of_the_nearest_page_above(later, replay):
    response = replay.get(f"/web/2002/{URL}news/2002/<b>.html")
    assert response.status_code == 404 and "<b>" not in response.text
    assert f'href="/web/{MARCH}/{URL}news/"' in response.text
    assert '/search/">Search for it by name' in replay.get("/web/2002/http://never.example/").text


def test_a_closed_page_looks_like_one_that_was_never_captured(scene, replay):
    scene.answer("refused")
    closed, never = (replay.get(f"/web/2002/{url}").text for url in (URL, "http://never.example/"))
    assert closed.replace("penny", "never") == never


def test_the_timegate_negotiates_on_accept_datetime(later, replay):
    def ask(date):
        return replay.get(f"/web/{URL}", headers={"accept-datetime": date})

    response = ask("Sat, 01 Mar 2003 00:00:00 GMT")
    assert (response.status_code, response["Location"]) == (302, f"{WEB}/{MARCH}/{URL}")
    assert response["Vary"] == "accept-datetime" and "Memento-Datetime" not in response
    assert {"original", "timemap", "memento"} == set(links(response["Link"]))
    assert ask("")["Location"] == f"{WEB}/{MAY}/{URL}"
    assert ask("Thu, 01 Jan 1970 00:00:00 GMT")["Location"] == f"{WEB}/{STAMP}/{URL}"
    assert ask("last Tuesday").status_code == 400


@pytest.mark.parametrize("modifier", ["", "id_"])
def test_a_memento_names_its_time_and_its_relations(scene, replay, modifier):
    response = replay.get(f"/web/2020{modifier}/{URL}")
    assert response["Memento-Datetime"] == "Tue, 05 Nov 2002 12:00:00 GMT"
    assert {rel: link["url"] for rel, link in links(response["Link"]).items()} == {
        "original": URL,
        "timegate": f"{WEB}/{URL}",
        "timemap": f"{WEB}/timemap/link/{URL}",
        "memento": f"{WEB}/{STAMP}{modifier}/{URL}",
    }


@pytest.mark.parametrize(("length", "relations"), [(600, 4), (900, 3), (1500, 2), (3000, 1), (8000, 0)])
def test_the_headers_of_a_long_url_fit_in_a_proxys_default_buffer(scene, replay, length, relations):
    url = URL.ljust(length, "a")
    stored_capture(scene.site, {url: "Long"})
    copies = [replay.get(f"/web/{STAMP}{modifier}/{url}") for modifier in ("", "id_", "rec_")]
    assert all(copy.status_code == 200 and copy["Memento-Datetime"] for copy in copies)
    wanted = ["original", "timegate", "timemap", "memento"][:relations]
    # A page's scripts would take our Link for the site's.
    assert [list(links(copy.get("Link", ""))) for copy in copies] == [wanted, wanted, []]
    redirects = [replay.get(f"/web/{url}")] if length < 3800 else []  # past that, Location alone is too long
    assert all(len(reply.serialize_headers()) < 3950 for reply in copies + redirects)


def test_the_timemap_lists_what_replay_will_show(scene, later, replay):
    stored_capture(scene.site, {URL: NOT_FOUND}, ELECTION_DAY + timedelta(999))
    response = replay.get(f"/web/timemap/link/{URL}")
    found = links(body(response).decode())
    assert response["Content-Type"] == "application/link-format"
    assert list(found) == ["original", "timegate", "self", "first memento", "memento", "last memento"]
    assert found["self"]["until"] == found["last memento"]["datetime"] == "Sun, 04 May 2003 12:00:00 GMT"


def test_staff_replay_one_capture_alone_and_its_misses_are_recorded(scene, later, cast, replay):
    twin = stored_capture(scene.site, {URL: "of the very same second"})
    staff, address = follow_preview(cast.client("reviewer"), scene.capture)
    raw = address.replace("/http", "id_/http")
    assert WORD in staff.get(raw).text and "This capture alone" in staff.get(address).text
    assert f"/web/{STAMP}{twin.pk}/" in staff.get(address).text  # the next capture, alone too
    for _time in range(2):
        assert staff.get(raw + "site.css", headers={"x-proxy-referer": URL}).status_code == 404
    assert f"/web/{MARCH}/{URL}site.css" in staff.get(address + "site.css").text  # another date has it
    assert staff.get(f"/web/{STAMP}id_/{URL}site.css").text == "styled"
    assert replay.get(raw + "by-the-public.css").status_code == 404
    assert list(Miss.objects.values_list("capture", "url", "referrer", "count")) == [
        (scene.capture.pk, URL + "site.css", URL, 2)
    ]
    assert "site.css" in cast.client("reviewer").get(f"/staff/captures/{scene.capture.pk}/missed/").text
    assert cast.api("reviewer").get("/api/v1/misses/", {"capture": scene.capture.pk}).json()["count"] == 1


def test_a_preview_ends_on_request_or_with_its_users_role(scene, cast, replay):
    scene.answer("refused")
    (first, address), (second, _) = (follow_preview(cast.client("curator"), scene.capture) for _ in range(2))
    assert "The public cannot see this page" in first.get(address).text
    assert first.get(f"/end-preview/web/{STAMP}/{URL}", follow=True).status_code == 404
    assert second.get(address).status_code == 200
    cast.user("curator").roles.all().delete()
    assert second.get(address).status_code == 404
    assert replay.get("/preview?ticket=false").status_code == 403
