"""Lists are followed to their last page, and calendars are not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import paging
from crawler.frontier import Hop
from crawler.links import Link
from crawler.log import read_log
from tests.crawler.support import asked, engine_for, linking, rules_in
from tests.testweb.casebook import page, prose, redirect

PAGES = 40


def turns(before, after, text=""):
    return paging.turns_page(f"http://a.example{before}", Link(f"http://a.example{after}", Hop.LINK, text))


def word(number):
    return "".join(chr(97 + int(digit)) for digit in str(number * 7919))


def a_list(address, anchor='<a href="{}">go</a>'):
    pages = {"/": linking(address(0))}
    for number in range(PAGES):
        onward = anchor.format(address(number + 1)) if number + 1 < PAGES else ""
        pages[address(number)] = page(f'<p>{prose(number)}<a href="/story/{word(number)}">Story</a>{onward}')
    return pages | {"*": page("A story")}


@pytest.mark.parametrize(
    ("address", "anchor"),
    [
        (lambda n: f"/rhestr-{n}.html", '<a href="{}">Ymlaen</a>'),
        (lambda n: f"/list?cursor={word(n)}", '<a href="{}">Mwy</a>'),
        (lambda n: f"/{word(n)}", '<a href="{0}">A title</a><a href="{0}" rel="next"></a>'),
        (lambda n: f"/{word(n)}", '<link rel=next href="{}">'),
        (lambda n: f"/{word(n)}", '<a href="{}">次へ</a>'),
    ],
)
def test_a_list_is_followed_to_its_end_with_its_items(serve, tmp_path, address, anchor):
    server = serve(a_list(address, anchor))
    engine_for(server.url(), tmp_path).run()
    last = next(line for line in read_log(tmp_path) if line.url.endswith(f"/story/{word(PAGES - 1)}"))
    assert (last.status, last.hops) == (200, "LNL")


def test_a_small_depth_counts_each_page_of_a_list(serve, tmp_path):
    server = serve(a_list(lambda n: f"/list?page={n}"))
    engine_for(server.url(), tmp_path, max_hops=3).run()
    assert [target for target in asked(server) if "list" in target] == [f"/list?page={n}" for n in range(3)]


def test_a_list_that_repeats_the_words_of_another_is_no_trap(serve, tmp_path):
    pages = {"/": linking(*(f"/{word(n)}" for n in range(PAGES)), "/by/page/0/")}
    for n in range(PAGES):
        pages[f"/{word(n)}"] = page(f"<p>{prose(n)}")
        pages[f"/by/page/{n}"] = redirect(f"/by/page/{n}/")
        pages[f"/by/page/{n}/"] = page(f'<p>{prose(n)}<a href="/{word(n)}"></a><a href="/by/page/{n + 1}"></a>')
    server = serve(pages)
    engine_for(server.url(), tmp_path).run()
    assert f"/by/page/{PAGES - 1}/" in asked(server)
    assert max(len(line.hops) for line in read_log(tmp_path)) == len("LNR")


@pytest.mark.parametrize(
    ("name", "text", "rule", "most"),
    [("month", prose, "too-many-hops", 30), ("page", str, "trap-endless", 35), ("page", prose, "too-many-pages", 65)],
)
def test_what_has_no_end_is_ended_and_the_log_says_why(serve, tmp_path, monkeypatch, name, text, rule, most):
    def endless(request):
        number = int(request.target.partition("=")[2] or 0)
        return page(f'<p>{text(number)}<a rel=next href="/?{name}={number + 1}">Next</a>')

    monkeypatch.setattr(paging, "MAX_TURNS", 60)
    server = serve({"*": endless})
    engine_for(server.url(), tmp_path).run()
    assert len(server.log) < most
    assert set(rules_in(tmp_path).values()) == {rule}


@pytest.mark.parametrize(
    ("before", "after", "text", "expected"),
    [
        ("/news/", "/news/page/2/", "2", True),
        ("/2002/11/page/3/", "/2002/11/page/4/", "", True),
        ("/events?page=2002", "/events?page=2003", "", True),
        ("/forum?f=2&o=25", "/forum?f=2&o=50", "", True),
        ("/search?updated-max=2002-11-05", "/search?updated-max=2002-10-30", "", True),
        ("/2002/11/04/rain", "/2002/12/01/snow", "Next post", True),
        ("/item/17", "/item/4711", "See also", False),
        ("/about", "/contact", "Next steps for the river", False),
        ("/diary/2002/11", "/diary/2002/12", "»", False),
        ("/diary/2002/december", "/diary/2003/january", "Next month", False),
        ("/?y=2002&m=12", "/?y=2003&m=1", "Next", False),
        ("/?t=1036000000", "/?t=1036086400", "Weiter", False),
        ("/agenda?d=2002-11-04", "/agenda?d=2002-11-05", "Suivant", False),
    ],
)
def test_which_links_turn_a_page(before, after, text, expected):
    assert turns(before, after, text) == expected


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.sampled_from(["/l/{}", "/l/{}/", "/l-{}.html", "/l?x={}", "/l?a=b&x={}&c=d", "/l?{}"]), st.integers(0, 10**5))
def test_one_number_one_higher_turns_a_page(form, number):
    assert turns(form.format(number), form.format(number + 1))
    assert not turns(form.format(number), "/other" + form.format(number + 1))
