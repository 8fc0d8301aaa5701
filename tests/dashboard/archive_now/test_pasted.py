import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from dashboard.archive_now.pasted import MAX_ADDRESSES, read_addresses

A, B = "https://news.example/a", "https://blog.example/b"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"\ufeff\r\n  {A}  \r\n\r\n{B}\u200b\r\n",
        f"{A},{B}",
        f"{A}, {B};",
        f'"{A}"\t"{B}"',
        f"1. {A}\n2) {B}",
        f"Dear Ann,\n\nplease keep {A}. It is urgent, e.g. for report.pdf (and see {B})!\nThanks.It helps",
        f"- [The story]({A})\n- <{B}>",
        f"Source:{A}|{B}",
        f"{A}\nhttp://www.news.example/a/\n{A}#comments\n{B}?utm_source=mail&fbclid=1",
        f"https://www.google.example/url?q={A}&sa=D {B}",
    ],
)
def test_addresses_are_found_however_they_are_pasted(text):
    assert read_addresses(text) == ([A, B], [])


@pytest.mark.parametrize(
    "url",
    [
        "https://paper.example/7,75399,123,title.html",
        "https://wiki.example/wiki/Mercury_(planet)",
        "https://old.example/web/2002/http://penny.example/",
        "https://app.example/?sites=a.org,b.org#/report/7",
    ],
)
def test_an_address_keeps_its_own_punctuation(url):
    assert read_addresses(f"See ({url}), please.").urls == [url]


def test_an_address_needs_no_scheme():
    found = read_addresses("See news.example/a,blog.example and www.third.example.\nBücher.example/Neu")
    hosts = ["news.example/a", "blog.example/", "www.third.example/", "xn--bcher-kva.example/Neu"]
    assert found.urls == [f"http://{each}" for each in hosts]


def test_a_bad_address_is_named_without_its_password_and_the_rest_go_ahead():
    found = read_addresses(f"htp://typo.example/\n{A}\nreport.pdf\nhttps://ann:hunter2@intranet.example/")
    assert found.urls == [A]
    assert "htp://typo.example/" in found.problems[0] and "report.pdf" in found.problems[1]
    assert "user name" in found.problems[2] and "hunter2" not in str(read_addresses(f"{A} ftp://a:hunter2@b.example"))


def test_no_address_or_too_many_is_refused():
    with pytest.raises(ValidationError, match="no web address"):
        read_addresses("Nothing to see here")
    with pytest.raises(ValidationError, match="at most 100"):
        read_addresses("\n".join(f"{A}{number}" for number in range(MAX_ADDRESSES + 1)))


@given(st.lists(st.sampled_from([*" \n,;.()[]<>:/@?#%\0é", "http://", "www.", "a.org", "x"]), max_size=25))
def test_no_text_around_an_address_loses_it(pieces):
    assert A in read_addresses(f"{''.join(pieces)}\n{A}").urls
