"""What a search of archived pages finds. Both databases must give the same."""

import csv
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from access.policy.withholding import set_withheld
from catalog.fulltext.hits import snippet
from catalog.fulltext.index import former
from catalog.fulltext.question import Question
from catalog.fulltext.words import spaced, tidy
from collection.sites.merge import merge_sites
from tests.access.scene import Scene
from tests.catalog.texts import answer, marked, page, paths, pdf
from tests.support.content_routes import URL
from tests.support.forms import confirm
from tests.support.make import body
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.wire import Reply

pytestmark = pytest.mark.both_databases


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


def add(scene, pages, days=0, site=None):
    site = site or scene.site
    return stored_capture(site, {site.url + path: text for path, text in pages.items()}, ELECTION_DAY + timedelta(days))


def test_words_and_phrases_are_found_as_a_reader_sees_them(scene, reader):
    add(
        scene,
        {
            "a": page("", "Our school <b>bud</b>get, by e-mail.<script>unseen</script><li>one</li><li>two"),
            "b": page("", "A budget for each school. Crème BRÛLÉE in der Straße; 選挙の結果; Привет; co&shy;operate"),
            "long": page("", "filler " * 20_000 + "school budget"),
            "latin": Reply("<p>Señor\x00\x01 café".encode("latin-1"), type="text/html; charset=iso-8859-1"),
            "gone": Reply(b"school budget", status="404 Not Found"),
            "style.css": Reply(b"school budget", type="text/css"),
        },
    )
    for words, expected in {
        "budget school": {"a", "b", "long"},
        '"school budget"': {"a", "long"},
        "“School, budget” e-mail": {"a"},
        "creme brulee STRASSE привет cooperate": {"b"},
        "選挙": {"b"},
        "senor CAFÉ": {"latin"},
        "one two": {"a"},
        **{words: set() for words in ("挙選", "unseen", "schoo", "onetwo")},
    }.items():
        assert set(paths(reader, words)) == expected, words


def test_titles_frequent_words_and_neighbours_rank_first(scene, reader):
    filler = " filler" * 60
    add(
        scene,
        {
            "apart": page("", f"tax {filler} reform"),
            "title": page("Tax reform", filler),
            "often": page("", f"tax reform tax reform tax reform {filler}"),
            "once": page("", f"tax reform {filler}"),
        },
    )
    assert paths(reader, "tax reform") == ["title", "often", "once", "apart"]


def test_the_shortest_title_with_the_words_ranks_first(scene, reader):
    add(scene, {"exact": page("Tax reform", ""), "longer": page("Our plan for tax reform", "")})
    add(scene, {f"titled/{n}": page(f"Tax reform, and item {n} of the agenda", "") for n in range(5)}, 2)
    for words in ("tax reform", '"tax reform"', "tax"):
        assert paths(reader, words)[:2] == ["exact", "longer"], words


def test_a_phrase_is_more_than_its_pairs_of_words(scene, reader):
    add(scene, {"pairs": "no tax, then tax cut", "split": page("Say no", "tax cut"), "whole": "no tax cut"})
    assert paths(reader, '"no tax cut"') == ["whole"]


def test_a_phrase_is_found_at_the_end_of_the_longest_text(scene, reader):
    add(scene, {"long": page("", "a " * 399_000 + "no tax cut"), "next": page("", "a no")})
    assert paths(reader, '"a no tax cut"') == ["long"]


def test_a_snippet_marks_the_matches_and_is_only_text(scene, reader):
    text = "tax " + "word " * 80 + "On “Tax Réform”: &lt;script&gt;alert(1)&lt;/script&gt; " + "word " * 80
    add(scene, {"a": "<nav>tax reform menu</nav>" + page("=Tax &lt;i&gt;", text)})
    (hit,) = answer(reader, '"tax reform" alert')["results"]
    assert "word On “[Tax Réform]”: <script>[alert](1)</script> word" in marked(hit)
    assert marked(hit).startswith("… word") and marked(hit).endswith("word …")
    add(scene, {"b": "<div></div><h1>Okapi</h1><div><p>One <a>link</a>.</p></div><p>Two</p>"})
    assert marked(answer(reader, "okapi")["results"][0]) == "[Okapi] · One link. Two"
    shown = reader.get("/search/?q=tax+alert").text
    assert "&lt;script&gt;<mark>alert</mark>" in shown and "=<mark>Tax</mark> &lt;i&gt;" in shown
    assert f'href="http://127.0.0.1:8000/web/20021105120000/{URL}a"' in shown
    rows = list(csv.reader(body(reader.get("/search/?q=alert&format=csv")).decode("utf-8-sig").splitlines()))
    assert rows[1][:4] == ["'=Tax <i>", f"{URL}a", "2002-11-05T12:00:00+00:00", "HTML"]


def test_every_pdf_on_this_site_since_march(scene, reader):
    other = scene.twin()
    add(scene, {"old.pdf": pdf("Budget of last year")})
    add(scene, {"twin.pdf": pdf("Budget elsewhere")}, 150, other)
    untyped = pdf("Scanned", kind="application/octet-stream")
    broken = Reply(b"%PDF-1.4 cut sh", type="application/pdf")
    add(scene, {"new": pdf("Budget plan", "Plan"), "p": "Budget", "Scan%201.PDF": untyped, "broken": broken}, 150)
    filters = {"site": scene.site.pk, "kind": "pdf"}
    found = answer(reader, since="March 2003", **filters)["results"]
    assert {(hit["title"], marked(hit)) for hit in found} == {
        ("Plan", "Budget plan"),
        ("Scan 1.PDF", "Scanned"),
        ("broken", ""),
    }
    assert paths(reader, "budget", until="2002", **filters) == ["old.pdf"]
    assert paths(reader, "budget", since="5 Nov 2002", until="2002-11-05") == ["old.pdf"]
    assert paths(reader, "budget", collection="twin") == ["twin.pdf"]
    assert paths(reader, "budget", site="placeholder", kind="html") == ["p"]
    assert paths(reader, "budget", site="https://www.nowhere.example/") == []


def test_versions_of_a_url_fold_together(scene, reader):
    for days, text in enumerate(["tax up", "tax up", "tax down", "nothing"], 1):
        add(scene, {"news": text}, days)
    (hit,) = answer(reader, "tax")["results"]
    assert (marked(hit), [version["at"][:10] for version in hit["versions"]]) == (
        "[tax] down",
        ["2002-11-08", "2002-11-07"],
    )
    (hit,) = answer(reader, "tax", sort="oldest")["results"]
    assert (marked(hit), hit["at"][:10]) == ("[tax] up", "2002-11-06")
    assert answer(reader, "tax", since="2002-11-07", until="2002-11-07")["results"][0]["at"][:10] == "2002-11-07"
    assert "2 versions match" in reader.get("/search/?q=tax").text


def test_closed_pages_change_no_answer(scene, reader):
    add(scene, {"a": "tax tax reform", "b": "tax reform reform", "c": page("Tax", "reform")})
    before = answer(reader, "tax reform"), reader.get("/search/?q=tax+reform").text
    later = add(scene, {"a": "tax reform secret", "b": "tax reform reform"}, 1)
    set_withheld(later, True, "Defaced", None)
    add(scene, {f"closed/{n}": page("Tax reform", "tax " * n) for n in range(9)}, 2)
    scene.take_down(URL + "closed/", extent="prefix")
    assert (answer(reader, "tax reform"), reader.get("/search/?q=tax+reform").text) == before
    assert before[0]["is_whole"] and paths(reader, "secret") == []


def test_pages_follow_their_site_when_it_is_merged(scene, reader):
    kept = scene.add_site("http://kept.example/")
    assert paths(reader, "quagga", site=kept.pk) == []
    merge_sites(scene.site, kept, None)
    assert paths(reader, "quagga", site=kept.pk) == [""]


def test_staff_who_preview_a_launch_find_its_pages(scene, cast, reader):
    staff = cast.client("curator")
    confirm(staff.post("/staff/collections/vote/access/launch/", {"dark": ""}))
    assert paths(reader, "quagga") == [] and "collection" in answer(reader, collection="vote")["fields"]
    assert "Placeholder" not in reader.get(f"/search/?site={scene.site.pk}").text
    staff.post("/staff/collections/vote/access/preview/", {"level": 2})
    (hit,) = staff.get("/search/?q=quagga").context["hits"]
    assert "/preview?" in staff.get(hit.shown.replay)["Location"]


def test_a_bad_question_is_explained_beside_its_field(scene, reader):
    for name, text, words in [
        ("q", "&", "Only letters and digits"),
        ("q", " ".join(map(str, range(51))), "up to 50 words"),
        ("since", "soon", "Give a year"),
        ("since", "3/4/2026", "is ambiguous"),
        ("since", "Smarch 2026", "Give a year"),
        ("until", "9999", "Give a year"),
        ("until", "2026-13", "Give a year"),
        ("site", "9" * 18, "No public site"),
        ("kind", "gif", "Select a valid choice"),
        ("sort", "size", "Select a valid choice"),
    ]:
        assert words in reader.get("/search/", {"q": "tax", name: text}).text
    assert "before the first date" in answer(reader, since="2026", until="2025")["fields"]["until"][0]
    assert "There is no page “7”" in reader.get("/search/?q=quagga&page=7").text
    assert [record.name for record in reader.get("/search/?q=penny").context["records"]] == ["Placeholder, Penny"]


def test_a_period_ends_with_its_last_day():
    assert Question(until=date(2026, 3, 31)).period[1] == datetime(2026, 4, 1, tzinfo=UTC)


TEXTS = st.lists(st.text() | st.sampled_from([*"\"'\\*:&|!()^_ ½ŉ\u0301", "NEAR", "<->", "tax", "選"])).map("".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(TEXTS)
def test_any_search_string_is_only_text(db, text):
    if words := spaced(text).strip():
        assert former.holding(words, is_prefix=False, in_title=False) == []


@given(TEXTS, TEXTS)
def test_a_snippet_is_part_of_its_text_and_marks_the_word(before, after):
    written = tidy(f"{before} Okapi {after}")
    parts = snippet(written, spaced(written), [" okapi "])
    assert "Okapi" in [part.text for part in parts if part.is_match]
