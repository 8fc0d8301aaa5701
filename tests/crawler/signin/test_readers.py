"""Pasted cookies, masks, and the judging of links."""

import json
import random

import pytest

from crawler.signin.links import is_sign_in, rule_against
from crawler.signin.masks import Masks
from crawler.signin.pasted_cookies import BadCookiesError, parse_cookies

SEED = "https://www.club.example/"
OURS = {"name": "sid", "value": "a=b", "domain": ".club.example", "path": "/", "expirationDate": 4e9}
THEIRS = {"name": "bank", "value": "1", "domain": "bank.example"}
PASTED = [
    "sid=a=b",
    "'sid=a=b'",
    "\ufeffCookie: sid=a=b;\r\n",
    "GET / HTTP/1.1\nHost: club.example\ncookie: sid=a=b\nAccept: text/html;q=0.9",
    "Set-Cookie: sid=a=b; Path=/; HttpOnly",
    "curl 'https://club.example/' \\\n  -H 'Accept: a;q=1' -H 'Cookie: sid=a=b' --compressed",
    "curl 'https://club.example/' -b 'sid=a=b'",
    "# Netscape HTTP Cookie File\n#HttpOnly_.club.example\tTRUE\t/\tTRUE\t0\tsid\ta=b\n"
    "bank.example\tFALSE\t/\tFALSE\t0\tb\t1",
    "club.example\tFALSE\t/\tFALSE\t\tsid\ta=b",
    "club.example FALSE / FALSE 4000000000 sid a=b",
    "sid\ta=b\twww.club.example\t/\tSession\t6",
    json.dumps([OURS, THEIRS]),
    json.dumps({"cookies": [THEIRS, OURS], "origins": []}),
    json.dumps(OURS),
    json.dumps({"Request Cookies": {"sid": "a=b"}}),
    json.dumps([{"Host raw": "https://.club.example/", "Name raw": "sid", "Content raw": "a=b"}]),
]


@pytest.mark.parametrize("text", PASTED)
def test_cookies_as_people_paste_them(text):
    assert [cookie[:2] for cookie in parse_cookies(text, [SEED])] == [("sid", "a=b")]


@pytest.mark.parametrize(
    "text", ["", "hunter2", '[{"name": "hunter2"', json.dumps([THEIRS]), "a=hunter2\0", "[" * 10**5]
)
def test_bad_cookies_are_refused_without_being_quoted(text):
    with pytest.raises(BadCookiesError) as raised:
        parse_cookies(text, [SEED])
    assert "hunter2" not in str(raised.value)


def test_damaged_cookies_are_read_or_refused():
    chance = random.Random(1)
    for text in PASTED * 100:
        cut = chance.randrange(len(text))
        damaged = text[:cut] + chance.choice(["", "\n", "\t", '"', "é", "\0", "null", "{"]) + text[cut + 1 :]
        try:
            cookies = parse_cookies(damaged, [SEED])
        except BadCookiesError:
            continue
        assert all((each.name + each.value + each.path).isprintable() for each in cookies)


def test_a_secret_is_masked_wherever_the_blocks_are_cut():
    masks = Masks("salt", {})
    masks.add_cookie("host", "sid", "ann%7C1798754321%7CZx81abcdefgh0123456789", "ann")
    content = b"." * 40_000 + b"ann|1798754321|Zx81abcdefgh0123456789" + b"." * 40_000
    for cut in range(40_000, 40_040):
        blocks = [content[:cut], content[cut:]]
        hidden = b"".join(masks.hide_blocks(blocks, is_text=True))
        assert masks.occur_in(blocks, is_text=True) and b"Zx81" not in hidden and masks.reveal(hidden) == content


@pytest.mark.parametrize(
    ("name", "value", "is_secret"),
    [
        ("sid", "abc12345", True),
        ("session", "letmeinplease", True),
        ("sid", "ab123", True),
        ("loggedin", "true", False),
        ("session", "opensesame", True),
        ("session", "tok-1234", True),
        ("x", "550e8400-e29b-41d4-a716-446655440000", True),
        ("x", "/9j4AAQSkZJRgABAQAAAQABAAD", True),
        ("siteUserName", "Archivist", False),
        ("theme", "twentytwentythree", False),
        ("last", "/wiki/Main_Page", False),
        ("seen", "2026-12-31", False),
        ("time", "1798754321", False),
        ("test", "Cookie%20check", False),
    ],
)
def test_a_setting_in_a_cookie_is_no_secret(name, value, is_secret):
    masks = Masks("salt", {})
    masks.add_cookie("host", name, value, "archivist")
    assert (value not in masks.hide_text(f"<p>{value}</p>")) == is_secret


@pytest.mark.parametrize(
    ("target", "label", "rule"),
    [
        ("index.php?title=Special:UserLogout&returnto=Home", "", "sign-out"),
        ("users/sign_out", "", "sign-out"),
        ("ucp.php?mode=logout", "", "sign-out"),
        ("?logout", "", "sign-out"),
        ("go/7", "Se déconnecter", "sign-out"),
        ("x", "Log out (Ann)", "sign-out"),
        ("tasks/7/complete", "✓", "action"),
        ("publish/7", "", "action"),
        ("item?id=7&op=archive", "", "action"),
        ("post-new.php", "Post", "action"),
        ("index.php?title=River&action=edit", "Source", "action"),
        ("t/7", "Lock this topic", "action"),
        ("inbox/mark-all-read", "", "action"),
        ("x?id=7&token=0a1b", "Go", "action"),
        ("site-admin/index.php", "Dashboard", "administration"),
        ("how-to-log-out-of-a-shared-computer", "How to log out of a shared computer", ""),
        ("catalog-outline", "Blog outline", ""),
        ("wiki/Edit_wars", "Edit wars", ""),
        ("wiki/admin", "admin", ""),
        ("archive/2002/11", "Archive", ""),
        ("archive?page=2", "Archive", ""),
        ("posts/7", "New members in May", ""),
        ("posts/7", "Decline in membership", ""),
        ("posts/7", "Post 7", ""),
        ("page/2", "Next", ""),
        ("minutes/7", "Report of the treasurer", ""),
        ("index.php?title=River&action=history", "View history", ""),
        ("download?file=7&token=0a1b", "Minutes", ""),
        ("img/logout.png", "", ""),
    ],
)
def test_links_while_signed_in(target, label, rule):
    assert rule_against(SEED + target, SEED, "L", label) == rule


def test_a_sign_in_page_is_known_whatever_it_returns_to():
    pages = [f"{SEED}?page=door"]
    assert is_sign_in(f"{SEED}?page=door&next=/a", pages) and is_sign_in(f"{SEED}users/sign_in", pages)
    assert not is_sign_in(f"{SEED}?page=news", pages) and not is_sign_in(f"{SEED}why-we-login", pages)
