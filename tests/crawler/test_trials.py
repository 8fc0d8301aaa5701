"""Which pages the automatic engine renders, and that the plain fetch never waits for that."""

import threading
from collections import Counter
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.browser import pool
from crawler.browser.features import features_of
from crawler.capture.trials import SCRIPT_TRIALS, Trials
from crawler.frontier import Candidate
from crawler.index import read_index
from crawler.log import read_log
from tests.crawler import support
from tests.crawler.browsing import browsers, data, notes  # noqa: F401
from tests.crawler.support import asked, assert_sound, linking, rules_in, wait_until
from tests.testweb.casebook import js, page, prose

engine_for = partial(support.engine_for, engine="automatic")

ARTICLE = "<script src=/theme-{hash}.js></script><script>track({n}, 'Page {n}')</script><p class=post-{n}>{text}{more}"


def article(n, more=""):
    return ARTICLE.format(hash="3fa9c1", n=n, text=prose(n) * 9, more=more)


def features(html, path="/"):
    return features_of(f"http://a.example{path}", html.encode())


@pytest.mark.parametrize(
    ("html", "has_any"),
    [
        ("<p>One <button>Two</button>", False),
        ('<script type="application/ld+json">{}</script>', False),
        ("<SCRIPT SRC=a.js></SCRIPT>", True),
        ("<p onclick=go()>", True),
        ("<a href='javascript:go()'>", True),
        ("<p>" * 200_000 + "<script>go()</script>" + "<p>" * 200_000, True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_a_page_with_a_script_has_features(html, has_any):
    assert bool(features(html)) == has_any


def test_pages_of_one_template_are_one_kind_and_a_widget_makes_another():
    assert features(article(1), "/one") == features(article(22).replace("3fa9c1", "77b2e0"), "/news/two")
    for widget in (
        "<div id=map></div>",
        "<p data-chart=votes>",
        "<button class=more>",
        "<a href=# class=tab>",
        "<x-y>",
    ):
        assert features(article(1, widget)) > features(article(1))
    shell = "<script src=/app.js></script><div id=root></div>"
    assert features(shell, "/people/1") == features(shell, "/people/2") != features(shell, "/events/1")


@given(st.lists(st.sampled_from(["<script", "</script>", "<div id=a", ">", '"', "'", "\\", "f(", "<a ", "\xff", " "])))
def test_broken_markup_gets_an_answer_and_needs_a_script(parts):
    assert not features_of("http://a.example/", "".join(parts).encode("latin-1")) or "<script" in parts


def play(pages, lessons=None):
    """Give each page, as (features, whether rendering brings anything). Return how many of each were rendered."""
    trials, rendered = Trials(lessons or {}), Counter()
    for n, (kind, _gains) in enumerate(pages):
        if trials.number_of(frozenset(kind)) is None:
            trials.add_kind(kind)
        trials.add_page(Candidate(str(n), "seed", "L"), trials.number_of(frozenset(kind)))
    while waiting := next(iter(trials), None):
        kind, gains = pages[int(waiting.url)]
        trials.learn(waiting.url, brought_more=gains)
        rendered[kind] += 1
    return rendered, trials.lessons()


def test_a_kind_that_brings_nothing_is_left_and_one_that_brings_something_is_rendered_to_its_end():
    rendered, _lessons = play([((2,), False), ((2, 4), True)] * 50)
    assert rendered[2, 4] == 50
    assert rendered[2,] <= SCRIPT_TRIALS + 1


def test_a_kind_that_pays_only_now_and_then_is_not_given_up():
    assert play([((2,), n % 4 == 0) for n in range(100)])[0][2,] == 100


def test_chance_names_cost_a_bounded_number_of_trials_and_a_new_script_still_gets_its_own():
    rendered, _lessons = play([((2, 2 * n + 1), False) for n in range(500)] + [((2, 4), True)])
    assert rendered[2, 4] == 1
    assert rendered.total() < 25


def test_lessons_carry_to_the_next_capture_and_are_rechecked():
    _rendered, lessons = play([((2,), False)] * 20 + [((4,), True)] * 20)
    slow_start = [((4,), n >= 10) for n in range(20)]
    assert play(slow_start)[0][4,] == SCRIPT_TRIALS
    assert play([((2,), False)] * 20 + slow_start, lessons)[0] == {(2,): 1, (4,): 20}
    assert play([((2,), True)] * 20, lessons)[0] == {(2,): 20}


@pytest.fixture
def site(serve):
    """Articles, whose script does nothing, and profiles, which look the same and fetch their text."""
    pages = {f"/article{n}": page(article(n)) for n in range(8)}
    pages |= {f"/profile{n}": page(article(n + 8, "<script src=/profile.js></script>")) for n in range(5)}
    script = "fetch(location + '.da' + 'ta').then((r) => r.json()).then((d) => document.body.append(d.text))"
    files = {"/theme-3fa9c1.js": js("function track() {}"), "/profile.js": js(script)}
    files |= {f"/profile{n}.data": data(text=prose(n + 20)) for n in range(5)}
    return serve({"/": linking(*pages), **pages, **files})


def rendered_in(folder):
    return Counter(line.url.split("/")[3][:7] for line in read_log(folder) if "rendered" in line.annotations)


@pytest.mark.usefixtures("browsers")
def test_a_site_is_learnt_by_trial_and_asked_for_nothing_twice(site, tmp_path):
    outcome = engine_for(site.url(), tmp_path / "first").run()
    rendered = rendered_in(tmp_path / "first")
    assert rendered["profile"] == 5 and rendered["article"] <= SCRIPT_TRIALS and "" not in rendered
    assert max(Counter(target for target in asked(site) if not target.endswith(".js")).values()) == 1
    assert_sound(tmp_path / "first")
    engine_for(site.url(), tmp_path / "second", options={"lessons": outcome.lessons}).run()
    assert rendered_in(tmp_path / "second") == {"profile": 5, "article": 1}


@pytest.mark.usefixtures("browsers")
def test_with_every_browser_busy_the_pages_are_archived_first_and_rendered_after_a_pause(site, tmp_path, monkeypatch):
    with monkeypatch.context() as busy:
        busy.setattr(pool, "for_captures", lambda none=pool.Pool(0): none)  # noqa: B008
        engine = engine_for(site.url(), tmp_path)
        running = threading.Thread(target=engine.run)
        running.start()
        wait_until(lambda: engine.only_renders and sum("html" in e.mime for e in read_index(tmp_path)) >= 14)
        engine.stop()
        running.join()
    assert not rendered_in(tmp_path)
    outcome = engine_for(site.url(), tmp_path).run()
    assert (outcome.interrupted, outcome.left, rendered_in(tmp_path)["profile"]) == (False, 0, 5)
    assert {f"/profile{n}.data" for n in range(5)} <= set(asked(site))
    assert_sound(tmp_path)


@pytest.mark.usefixtures("browsers")
def test_a_page_that_is_rendered_after_a_pause_has_its_routes_followed(serve, tmp_path, monkeypatch):
    script = "onhashchange = () => fetch('/pa' + 'rt').then((r) => r.text()).then((t) => document.body.append(t))"
    server = serve({"/": page(f"<a href=#/otters>Otters</a><script>{script}</script>"), "/part": page(prose(1))})
    with monkeypatch.context() as busy:
        busy.setattr(pool, "for_captures", lambda none=pool.Pool(0): none)  # noqa: B008
        engine = engine_for(server.url(), tmp_path)
        running = threading.Thread(target=engine.run)
        running.start()
        wait_until(lambda: engine.only_renders)
        engine.stop()
        running.join()
    engine_for(server.url(), tmp_path).run()
    assert "/part" in asked(server)
    assert {"rendered", "loads-pages"} <= notes(tmp_path)[""]
    assert_sound(tmp_path)


@pytest.mark.usefixtures("browsers")
def test_a_capture_that_ends_first_keeps_its_pages_and_names_those_that_waited(site, tmp_path, monkeypatch):
    stuck = pool.Pool(1)
    monkeypatch.setattr(pool, "for_captures", lambda: stuck)
    with stuck.slot(threading.Event()):
        outcome = engine_for(site.url("/profile1"), tmp_path, max_seconds=2).run()
    assert outcome.limit == "max_seconds" and outcome.seeds[0].captured
    assert rules_in(tmp_path)[site.url("/profile1")] == "not-rendered"
    assert_sound(tmp_path)


@pytest.mark.usefixtures("browsers")
def test_the_front_page_is_rendered_before_the_plain_fetch_uses_up_the_limit(serve, tmp_path):
    links = "".join(f"<a href=/{n}>{n}</a>" for n in range(60))
    front = page(f"{links}<script>fetch('/da' + 'ta')</script>")
    server = serve({"/": front, "/data": data(a=1)} | {f"/{n}": page(prose(n)) for n in range(60)})
    assert engine_for(server.url(), tmp_path, max_urls=20).run().limit == "max_urls"
    assert "/data" in asked(server)
    assert len(list(read_index(tmp_path))) == 20
