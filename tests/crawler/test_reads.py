"""Telling requests that read from those that write, and controls that show from those that act."""

import json
from dataclasses import replace

import pytest

from crawler.browser.controls import label_acts
from crawler.browser.proxy import Answer, Request
from crawler.browser.stage import SCROLLING
from crawler.browser.traffic import Traffic

MULTIPART = '--b\r\nContent-Disposition: form-data; name="action"\r\n\r\n%s\r\n--b--\r\n'
PERSISTED = {"extensions": {"persistedQuery": {"sha256Hash": "ab12"}}, "variables": {"id": 7}}


def request(line, body="", **headers):
    method, target = line.split()
    text = body if isinstance(body, str) else json.dumps(body)
    stated = {"content-type": "multipart/form-data; boundary=b"} if text.startswith("--b") else {}
    return Request(method, f"https://example.org{target}", stated | headers, text.encode())


def component(method):
    state = json.dumps({"data": {"page": 1, "search": ""}, "memo": {"method": "GET"}})
    return {"components": [{"snapshot": state, "calls": [{"method": method}]}]}


def after_a_press():
    traffic = Traffic()
    traffic.is_guarded = True
    return traffic


@pytest.mark.parametrize(
    "parts",
    [
        ("GET /api/news?after=c5",),
        ("GET /faq?answer=3",),
        ("GET /tabs/vote.html",),
        ("GET /data/report/2002",),
        ("GET /img/like.png",),
        ("GET /ajax?action=load_more&nonce=ab",),
        ("GET /graphql?query=%7Bvotes%7D",),
        ("POST /admin-ajax.php", "action=load_more_posts&nonce=ab"),
        ("POST /admin-ajax.php", "action=theme_block&theme_current_page=2"),
        ("POST /admin-ajax.php", MULTIPART % "get_vote_count"),
        ("POST /ajax", "action=names&page=2"),
        ("POST /donors", "draw=2&columns[0][name]=&order[0][dir]=asc&start=10"),
        ("POST /vote/results", {"district": 4}),
        ("POST /1/indexes/*/queries", {"requests": [{"params": "query=like"}]}),
        ("POST /parts/update", {"calls": [{"method": "loadMore"}]}),
        ("POST /graphql", {"operationName": "VoteTotals", "query": 'query VoteTotals { a(b: "} mutation") }'}),
        ("POST /graphql", {"operationName": "GetStories", **PERSISTED}),
        ("POST /ajax", "action=post_grid&paged=2"),
        ("POST /ajax", "action=get_events&event_type=2&rating=&page=2"),
        ("POST /views/ajax", "view_name=news&year=2020"),
        ("POST /api/signatures", {"page": 2}),
        ("POST /rpc/post.list", {"id": 7}),
        ("POST /parts/update", component("gotoPage")),
        ("POST /Default.aspx", "__EVENTTARGET=grid&__EVENTARGUMENT=Page$2&__VIEWSTATE=a"),
        ("GET /js/vote.js?ver=2",),
    ],
)
def test_a_press_may_send_a_read(parts):
    assert after_a_press().may_leave(request(*parts))


@pytest.mark.parametrize(
    "parts",
    [
        ("GET /vote",),
        ("GET /posts/7/like.json",),
        ("GET /x?email=a%40example.org",),
        ("GET /x?id=7&_wpnonce=ab",),
        ("GET /vote.gif?id=7",),
        ("GET /t.gif?e=7",),
        ("GET /ajax?action=add_to_list&page=2",),
        ("GET /graphql?query=mutation%7Bgo%7D",),
        ("POST /x", {"id": 7}),
        ("POST /x", {"page": "/here", "kind": "click"}),
        ("POST /x", {"page": 2, "choice": 1}),
        ("POST /x", {"page": 2, "kind": "like"}),
        ("POST /search", "q=a&_method=DELETE"),
        ("POST /list", "email=a%40example.org"),
        ("POST /ajax", "action=update_view_count&page=2"),
        ("POST /ajax", "action=feed_like"),
        ("POST /ajax", MULTIPART % "save_search"),
        ("POST /collect", {"query": "a"}),
        ("POST /graphql", [{"query": "{ a }"}, {"query": "# b\nfragment F on T { c } mutation GetIt { d }"}]),
        ("POST /graphql", PERSISTED),
        ("POST /graphql", {"operationName": "ListMutation", **PERSISTED}),
        ("PUT /search",),
        ("GET /ajax?action=theme-love&id=7",),
        ("GET /poll.php?id=7&answer=2",),
        ("POST /rpc/feed.like", {"id": 7}),
        ("POST /api/content/7/likes", {}),
        ("POST /api/votes", {"id": 7, "category": "best"}),
        ("POST /parts/update", component("bump")),
        ("POST /Results.aspx", "__EVENTTARGET=ctl00$btnVote&__VIEWSTATE=a"),
        ("POST /Default.aspx", "__EVENTTARGET=ctl00$ctl07&__VIEWSTATE=a&search="),
    ],
)
def test_a_press_may_send_nothing_else(parts):
    assert not after_a_press().may_leave(request(*parts))


def test_a_loading_page_may_send_what_does_not_plainly_write_and_a_press_may_ask_the_same_again():
    traffic = Traffic()
    assert not traffic.may_leave(request("POST /petition/sign"))
    assert not traffic.may_leave(request("POST /graphql", {"query": "mutation { a }"}))
    assert traffic.may_leave(request("POST /x", {"region": 1}))
    traffic.note(request("POST /x", {"region": 1}), Answer(200, body=b"Offices. " * 20))
    traffic.is_guarded = True
    assert traffic.may_leave(request("POST /x", {"region": 2}))
    assert not traffic.may_leave(request("POST /x", {"region": 2, "pick": 1}))


def test_a_call_that_is_named_in_a_header_is_not_judged_by_the_address_of_its_page():
    traffic = Traffic()
    traffic.note(request("POST /search?page=2", [1], **{"x-action": "a1"}), Answer(200, body=b"Offices. " * 20))
    traffic.is_guarded = True
    assert traffic.may_leave(request("POST /search?page=2", [2], **{"x-action": "a1"}))
    assert not traffic.may_leave(request("POST /search?page=2", [2], **{"x-action": "b2"}))
    assert traffic.may_leave(request("POST /news", [{"page": 2}], **{"x-action": "b2"}))


def test_an_action_is_no_file_for_ending_in_js():
    as_data = {"sec-fetch-dest": "empty"}
    assert not after_a_press().may_leave(request("GET /cart/add.js?id=7", **as_data))
    assert after_a_press().may_leave(request("GET /products/shirt.js", **as_data))


def test_a_route_may_ask_for_the_text_of_its_own_name():
    traffic = after_a_press()
    traffic.route = "https://example.org/#/vote"
    assert traffic.may_leave(request("GET /api/pages/vote"))
    assert not traffic.may_leave(request("GET /api/vote?for=2"))
    assert not traffic.may_leave(request("GET /api/sign"))


@pytest.mark.parametrize(
    "label",
    [
        "Vote yes",
        "Donate $25",
        "$25",
        "Add to cart",
        "Ja",
        "♥ 12",
        "Gefällt mir",
        "Je signe",
        "Me gusta",
        "Купить",
        "購入する",
        "वोट दें",
        "Report",
        "Love this",
        "Thumbs up",
        "I agree (12)",
        "Me too",
    ],
)
def test_a_label_acts(label):
    assert label_acts(label)


@pytest.mark.parametrize(
    "label",
    [
        "Show more names",
        "How to vote",
        "Ver más del autor",
        "Watch",
        "Toggle menu",
        "2",
        "更多",
        "1 reply",
        "Annual report 2020",
    ],
)
def test_a_label_only_shows(label):
    assert not label_acts(label)


@pytest.mark.parametrize(
    "labels",
    [
        "Accept all|Reject all|Accept and subscribe|Settings",
        "Alle akzeptieren|Nur notwendige akzeptieren|Ausgewählte akzeptieren",
        "Hyväksy kaikki|Hyväksy valitut",
        "Tout accepter|Continuer sans accepter",
        "Yes|No",
        "同意する|同意しない",
        "ยอมรับ|ปฏิเสธ",
    ],
)
def test_consent_is_given_rather_than_withheld(labels):
    buttons = [replace(SCROLLING, role="button", label=label, is_in_wall=True) for label in labels.split("|")]
    assert all(buttons[0].consent_rank > other.consent_rank for other in buttons[1:])
