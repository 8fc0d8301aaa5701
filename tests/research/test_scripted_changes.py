"""Pages whose scripts add to what they say."""

import csv
import io

import pytest
from django.core.management import call_command

from catalog.fulltext.tasks import index_text
from crawler.browser.notices import drop_notices, without_notices
from crawler.content.html import parse_html
from crawler.content.renderings import Rendering
from crawler.content.text import visible_lines
from research.changes import additions
from research.changes.tasks import catch_up
from research.models import Change
from tests.crawler.browsing import browsers  # noqa: F401
from tests.research.test_changes import URL, api, listed, moment, reader, site  # noqa: F401
from tests.support import make
from tests.support.stored import stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import Reply

ABOUT = "Penny has lived in the valley all her life, and has run its only bakery for as long as anyone can remember."
MORE = "She chaired the school board, and then the water board, and is now standing for the House."
TOP = "<title>Penny</title><script></script><nav><a>Home</a><a>News</a></nav>"
NOTICE = "We value your privacy\nThis site uses cookies to count its visitors.\nAccept all Reject all"


@pytest.fixture
def on(site, monkeypatch):  # noqa: F811
    """Captures a wordy page on a day. With `added`, a browser rendered it."""
    renderings = {}
    monkeypatch.setattr(additions, "rendering_of", lambda page: renderings.get(page.at.day))

    def capture(day, added=None, own="", **details):
        if added is not None:
            text = f"HOME NEWS\n{ABOUT}\n{added}\n{MORE} {own}"
            renderings[day] = Rendering("Penny on the issues", text, **details)
        markup = f"{TOP}<p>{ABOUT}<p>{MORE} <b>{own}</b>"
        stored_capture(site, {URL: markup}, moment(day), has_renderings=added is not None)
        catch_up()

    return capture


def texts(kind, folder):
    call_command("export", kind, "--collection", "vote", "--out", folder / "out.csv", stdout=io.StringIO())
    return list(csv.DictReader(io.StringIO((folder / "out.csv").read_text("utf-8-sig"))))


def events(of, phrase):
    found = api("phrase", site=of.pk, phrase=phrase)["events"]
    return [(each["has_appeared"], int(each["change"]["at"][8:10])) for each in found]


@pytest.mark.both_databases
def test_what_scripts_add_is_compared_across_the_captures_that_no_browser_rendered(site, on, tmp_path):  # noqa: F811
    on(1)
    on(2, "We oppose the dam")
    on(3)
    on(4, own="Please help.")
    on(5, "", own="Please help.", is_broken_off=True)
    on(6, "We support the dam", own="Please help.")
    on(7, "We support the dam", own="Please help. Bring tea.")
    on(8, "", own="Please help. Bring tea.")
    days = [(3, 4), (2, 6), (6, 7), (7, 8)]
    assert listed(site) == [("rewritten", "", *pair) for pair in days]
    assert listed(site, kind="first") == [("first", "", 1, 1)]
    assert [(row["text_removed"], row["text_added"]) for row in texts("changes", tmp_path)] == [
        ("", "Please help."),
        ("We oppose the dam", "We support the dam"),
        ("", "Bring tea."),
        ("We support the dam", ""),
    ]
    assert events(site, "oppose the dam") == [(True, 2), (False, 6)]
    assert events(site, "support the dam") == [(True, 6), (False, 8)]
    assert events(site, "please help") == [(True, 4)]
    compared = api("comparison", url=URL, old="20021102120000", new="20021103120000")
    assert compared["lacks_scripts"] and not compared["words_removed"]


def test_text_that_moves_from_a_script_into_the_page_is_no_change(site, on):  # noqa: F811
    on(1, "We oppose the dam.")
    on(2, own="We oppose the dam.")
    on(3, "", own="We oppose the dam.")
    assert listed(site) == [] and events(site, "oppose the dam") == [(True, 1)]


def test_a_notice_about_cookies_and_a_menu_are_no_change(site, on):  # noqa: F811
    on(1, f"We oppose the dam\n{NOTICE}")
    on(2, "We oppose the dam")
    on(3, "We oppose the dam\nDonate\nMay we?", menus=("Donate", "May we?"))
    assert listed(site) == []


@pytest.mark.parametrize(
    "notice, other",
    [
        (NOTICE, "We oppose the dam"),
        ("Wir verwenden Cookies.\nAlle akzeptieren\nEinstellungen\nDatenschutz", "Mehr Radwege"),
        ("Cookies make this work.\nLearn more\nGot it!", "Privacy is a right, and we will defend it"),
        ("", "Cookie sale on Saturday\nContinue reading"),
        ("", "We oppose lowering the age of consent.\nYes"),
    ],
)
def test_a_notice_is_told_from_what_the_page_says(notice, other):
    assert without_notices([*notice.splitlines(), *other.splitlines()]) == other.splitlines()


def test_a_box_is_no_notice_if_it_holds_the_page():
    notice = "<div class=cookie-bar><p>Cookies help us.<p><button>Accept</button></div>"
    for start in ("<body class=cookies-unset>", "<article class=tag-cookies>", "<div id=cookie-week><h1></h1>"):
        tree = parse_html("text/html", f"{start}<p>Bake sale{notice}".encode())
        assert drop_notices(tree) == ["Cookies help us.", "Accept"] and visible_lines(tree.body) == ["Bake sale"]


@pytest.mark.parametrize("separator", ["\n", " "], ids=["column", "row"])
def test_a_menu_that_was_not_noted_is_known_by_being_on_most_pages(site, monkeypatch, separator):  # noqa: F811
    def shown(page):
        menu = separator.join(["Home", "Issues", "Events", "Shop"][: page.at.day + 2])
        own = {"": "Welcome to you all", "events": "Tea on the green"}.get(page.url.removeprefix(URL))
        backers = "\n".join(["Backed by", "Bakers", "Brewers", "Butchers"][: page.at.day + 2])
        return Rendering("Penny", f"{menu}\n{own or backers}")

    monkeypatch.setattr(additions, "rendering_of", shown)
    for day in (1, 2):
        pages = {URL + path: "<script></script>" for path in ("", "issues", "events")}
        stored_capture(site, pages, moment(day), has_renderings=True)
    assert listed(site) == [("rewritten", "issues", 1, 2)]
    assert Change.objects.get(kind="rewritten").excerpt == [[["new", "Butchers"]]]


@pytest.mark.sqlite_only
@pytest.mark.usefixtures("browsers")
def test_changes_search_and_datasets_agree_on_what_a_real_browser_showed(collection, web, tmp_path):
    def edition(verb, furniture):
        words = f"<p>We {verb} the dam<p><ruby>選<rt>せん</rt>挙<rt>きょ</rt></ruby>の日{furniture}"
        return Reply(words.encode(), "text/plain; charset=utf-8")

    script = "fetch('/positions.txt').then(reply => reply.text()).then(words => root.innerHTML = words)"
    server = web({"/": page(f"<p>{ABOUT}<div id=root></div><p>{MORE}<script>{script}</script>")})
    notice = "<div id=consent-box>We would like your consent <button onclick=parentNode.remove()>OK</button></div>"
    server.pages["/positions.txt"] = edition("oppose", "<nav><a href=#a>Shop</a></nav>" + notice)
    held = make.public_capture(collection, server.url(), "Placeholder, Penny").site
    server.pages["/positions.txt"] = edition("support", "<nav><a href=#a>Give</a></nav>")
    make.capture(held)

    assert [(row["text_removed"], row["text_added"]) for row in texts("changes", tmp_path)] == [
        ("We oppose the dam", "We support the dam")
    ]
    assert [has_appeared for has_appeared, _day in events(held, "oppose the dam")] == [True, False]
    before_indexing = [row["text"] for row in texts("text", tmp_path)]
    assert ["oppose the dam" in text for text in before_indexing] == [True, False]
    index_text()
    assert [row["text"] for row in texts("text", tmp_path)] == before_indexing
    for words in ('"oppose the dam"', '"support the dam"', '"選挙の日"', "せんきょ"):
        assert reader.get("/api/v1/search/pages/", {"q": words}).json()["count"] == 1, words
