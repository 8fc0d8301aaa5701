"""Which pages the automatic engine renders. No browser runs here."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.browser.js_detection import looks_script_built
from tests.crawler.support import ENVIRONMENT
from tests.testweb.casebook import prose

TEXT = f"<p>{prose(1)} {prose(2)}</p>"
SCRIPT = '<script src="/main.js"></script>'
BUILT = {
    "react": f'<noscript>{prose(3)}</noscript><div id="root"></div>{SCRIPT}',
    "a mount below a long header": f'<header>{TEXT}</header><DIV ID="app">\n</DIV>{SCRIPT}',
    "angular": f"<app-root><div class=spinner></div></app-root>{SCRIPT}",
    "a spinner": f'<div id="__next"><div class="spin"><span></span></div></div>{SCRIPT}</body>',
    "a web component": f"<campaign-site></campaign-site>{SCRIPT}",
    "an empty main": f"<nav>{TEXT}</nav><main></main><footer>{TEXT}</footer>{SCRIPT}",
    "loading": f"{TEXT}<div class=news><p>Loading…</p></div>{TEXT}{SCRIPT}",
    "a list that is fetched": f"{TEXT}<ul id=events></ul><script>fetch(url).then(fill('events'))</script>",
    "templates": f"<body ng-app=vote>{TEXT}{{{{ name }}}}{SCRIPT}",
    "nothing but a script": f"<title>Vote</title>{SCRIPT}",
    "a shell with much data": f'<div id=root></div><script>var state = "{"word " * 50_000}"</script>',
}
PLAIN = {
    "no script": "<div id=root></div>",
    "an article with a script": f'{TEXT}<div class="clear"></div><div id="overlay"></div>{SCRIPT}',
    "a photograph": f"<a href=next><img src=a.jpg></a>{SCRIPT}",
    "rendered on the server": f"<div id=root>{TEXT}</div>{SCRIPT}",
    "only analytics": '<div id=app></div><script src="https://www.googletagmanager.com/gtag/js"></script>',
    "only data": '<main></main><script type="application/ld+json">{}</script>',
    "a script in a comment": f"<main></main><!-- {SCRIPT} -->",
}


@pytest.mark.parametrize("name", [*BUILT, *PLAIN])
def test_a_page_is_told_by_its_markup(name):
    assert looks_script_built((BUILT | PLAIN)[name].encode()) == (name in BUILT)


@given(
    st.lists(
        st.sampled_from(["<script", "</script>", "<div id=app", ">", "<!--", "-->", "</div>", "<svg", "\xff", " "])
    )
)
def test_broken_markup_gets_an_answer_and_needs_a_script(parts):
    assert not looks_script_built("".join(parts).encode("latin-1")) or "<script" in parts


def test_only_the_driver_loads_playwright_and_the_plain_crawler_loads_nothing_of_the_browser():
    code = (
        "import sys, crawler.cli; assert 'crawler.browser' not in sys.modules; "
        "import crawler.browser.visits; assert 'playwright' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, check=True)
