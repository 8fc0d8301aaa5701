"""The visible text of a page, and the signs that it is parked."""

import pytest

from crawler.content.html import parse_whole
from crawler.content.parking import parked_sign
from crawler.content.text import page_text


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        ("<span class=drop>T</span>he levee", ["The levee"]),
        ("<span>T</span><span>HE</span> elec<span>tion</span>, CO<sub>2</sub>", ["THE election, CO2"]),
        ("<span>Home</span><span>About</span><span>101</span><span>202</span>", ["Home About 101 202"]),
        ("<span>Mail</span><span>info@a.example</span>", ["Mail info@a.example"]),
        ("info@<span style='display: none'>no</span>a.example", ["info@ no a.example"]),
        (
            "<a>home</a><a>news</a><p>See <a>Ann</a>'s <!-- x -->\npage<br>now",
            ["home", "news", "See Ann's page", "now"],
        ),
        ("<table><tr><th>Ann<td>1<tr><td>Bob<td> <td>2</table>", ["Ann\t1", "Bob\t2"]),
        ("<p>a<script>b</script><svg><title>c</title></svg><select><option>d</select>", ["a"]),
        pytest.param("<div>" * 12_000 + "deep", ["deep"], id="deep"),
        ("<frameset></frameset>", []),
    ],
)
def test_words_and_lines_are_those_that_a_reader_sees(markup, lines):
    assert page_text(parse_whole(markup)).lines == lines


@pytest.mark.parametrize(
    ("markup", "sign"),
    [
        ("<h1>Diese Domain kaufen</h1>", "Domain kaufen"),
        ("<title>Domain penny.example for sale</title>", "Domain penny.example for sale"),
        ("<p>This account is suspended.", "account is suspended"),
        ("<p>Why this domain is for sale" + "<p>A long story." * 200, ""),
        ("<p>Our account has been suspended elsewhere" + "<p>A short story." * 30, ""),
    ],
)
def test_only_a_short_page_can_be_parked(markup, sign):
    assert parked_sign(page_text(parse_whole(markup))) == sign
