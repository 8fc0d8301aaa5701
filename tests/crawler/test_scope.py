import json

import pytest

from crawler.explain import explain
from crawler.frontier import Candidate
from crawler.log import read_log
from crawler.rules import BadRuleError, check_pattern, make_rule
from crawler.scope import Scope, would_capture
from crawler.settings import Settings, user_agent_for
from tests.crawler.support import asked, engine_for, linking, rules_in
from tests.testweb.casebook import page, redirect


@pytest.mark.parametrize(
    ("scope", "seed", "inside", "outside"),
    [
        ("file", "a.test/x", "a.test/x", "a.test/y"),
        ("page", "a.test/x", "a.test/x", "a.test/x/y"),
        ("host", "www.a.test/x/", "https://a.test/y", "b.a.test/ a.test:81/ a.test.example/"),
        ("domain", "www.a.co.uk/", "b.c.a.co.uk/x", "b.co.uk/ aa.co.uk/"),
        ("directory", "a.test/x/index.html", "a.test/x a.test/x/ a.test/x/y/z a.test/x?p=2", "a.test/ a.test/xy/"),
        (
            "directory",
            "a.test/smith",
            "a.test/smith/ www.a.test/smith/photos a.test/smith?p=2",
            "a.test/smithson a.test/",
        ),
        ("directory", "a.test/jo.smith?ref=x", "a.test/jo.smith/about", "a.test/jo.smithson a.test/other"),
        ("directory", "a.test/~ann/", "a.test/%7Eann/cv", "a.test/~anne/"),
        (
            "directory",
            "a.test/p.php?id=12",
            "a.test/p.php?tab=a&id=12",
            "a.test/p.php?id=123 a.test/p.php a.test/q?id=12",
        ),
    ],
)
def test_each_scope_takes_its_part_and_no_more(scope, seed, inside, outside):
    settings = Settings([f"http://{seed}"], scope=scope)
    assert all(would_capture(settings, url).accepted for url in inside.split())
    assert {would_capture(settings, url).rule for url in outside.split()} == {f"outside-{scope}"}


def test_a_scope_prefix_replaces_the_seeds_own_directory():
    settings = Settings(["http://a.test/home.html"], scope="directory", scope_prefixes=["a.test/smith"])
    assert [would_capture(settings, f"a.test/{p}").accepted for p in ("home.html", "smith/a", "jones")] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("kind", "text", "covered", "spared"),
    [
        ("host", " *.Ads.test ", "ads.test/ x.ads.test:81/a", "bads.test/ a.test/ads.test"),
        ("host", "https://www.ads.test/page", "ads.test/", "a.test/"),
        ("prefix", "https://www.a.test/smith", "a.test/smith a.test/smith/x a.test/smith?y", "a.test/smithson"),
        ("prefix", "a.test/img*", "a.test/img/s a.test/img2", "a.test/i"),
        ("pattern", r"\.(zip|iso)$|a{2,3} ?b", "a.test/x.zip a.test/aab", "a.test/x.zip.html"),
    ],
)
def test_a_listed_rule_covers_what_a_curator_means(kind, text, covered, spared):
    settings = Settings(["http://seed.test/"], rules=[make_rule("include", kind, text)])
    assert all(would_capture(settings, url).rule.startswith(f"site-include-{kind}:") for url in covered.split())
    assert not any(would_capture(settings, url).accepted for url in spared.split())


def test_an_exclusion_beats_all_else_and_names_its_list():
    listed = [make_rule("include", "host", "cdn.test"), make_rule("exclude", "pattern", "x{1,2} ?y", "collection")]
    decision = would_capture(Settings(["http://a.test/"], rules=listed), "cdn.test/xy.gif", requisite=True)
    assert (decision.accepted, decision.status) == (False, -5001)
    assert not set(decision.rule) & set(" ,")
    assert explain(decision.rule) == "The collection's list excludes addresses that match “x{1,2} ?y”."


@pytest.mark.parametrize("pattern", ["", "*.pdf", "(a", "a(?=b)", r"(a)\1", "calendar|", "x" * 1001, "(a{999}){999}"])
def test_a_bad_pattern_is_refused_with_advice(pattern):
    with pytest.raises(BadRuleError, match=r"Enter|Write|Look for|Split"):
        check_pattern(pattern)


@pytest.mark.parametrize(
    ("path", "hops", "rule"),
    [
        ("x", "L" * 25, "within-host"),
        ("x", "L" * 26, "too-many-hops"),
        ("x", "L" * 25 + "EREEEE", "requisite"),
        ("x", "LEEEEEX", "too-many-embeds"),
        ("x", "L" + "R" * 11, "too-many-redirects"),
        ("/".join(map(str, range(20))), "L", "within-host"),
        ("/".join(map(str, range(21))), "L", "too-many-segments"),
        ("a/b/a/c/a/?a/a", "L", "within-host"),
        ("a/b/a/c/a/d/a", "L", "repeating-path"),
    ],
)
def test_the_default_limits(path, hops, rule):
    seed = "http://a.test/"
    assert Scope(Settings([seed])).decide(Candidate(seed + path, seed, hops, seed)).rule == rule
    assert explain(rule).endswith(".")


def test_settings_survive_json_and_refuse_nonsense():
    settings = Settings(["http://a.test/"], rules=[make_rule("exclude", "host", "b.test")], max_bytes=5)
    assert Settings.from_json(json.loads(json.dumps(settings.to_json())) | {"retired": 1}) == settings
    with pytest.raises(ValueError, match="reason"):
        Settings([], robots="ignore")
    with pytest.raises(ValueError, match="not a scope"):
        Settings([], scope="world")


def test_the_user_agent_names_the_archive_and_stays_one_header():
    agent = user_agent_for("Bibliothèque (Nord)\r\nX: y", "https://a.test/owners/")
    assert agent.endswith("; Bibliotheque Nord X: y; +https://a.test/owners/)")


@pytest.mark.parametrize(
    ("profile", "taken"),
    [
        ({"scope": "file"}, ""),
        ({"scope": "page"}, "/a.gif"),
        ({"max_hops": 1}, "/a.gif /1"),
        ({}, "/a.gif /1 /2"),
        ({"outside_requisites": False}, "/1 /2"),
        ({"linked_pages": True}, "/a.gif /1 /2 /out /b.gif /out2"),
        ({"scope": "page", "linked_pages": True}, "/a.gif /1 /out /b.gif"),
    ],
)
def test_a_capture_takes_what_its_scope_says_and_logs_the_rest(serve, tmp_path, profile, taken):
    server = serve(pages := {"*": page("leaf"), "/out": page('<img src="/b.gif"><a href="/further">f</a>')})
    other = server.url("", "127.0.0.2")
    pages["/"] = page(f'<a href="/1">1</a><a href="{other}/out">o</a><img src="{other}/a.gif">')
    pages["/1"] = linking("/2", f"{other}/out2", f"{other}/out")
    engine_for(server.url(), tmp_path, **profile).run()
    assert set(asked(server)) == {"/robots.txt", "/", *taken.split()}
    logged = [line.url for line in read_log(tmp_path)]
    assert {server.url("/1"), f"{other}/out", f"{other}/a.gif"} <= set(logged)
    assert all(explain(rule).endswith(".") for rule in rules_in(tmp_path).values())


@pytest.mark.parametrize("by", ["header", "refresh"])
def test_a_seed_that_redirects_passes_its_scope_on_and_says_so(serve, tmp_path, by):
    server = serve(pages := {"/new/": linking("a", "/elsewhere"), "/new/a": page("a")})
    target = server.url("/new/", "127.0.0.2")
    pages["/old/"] = redirect(target) if by == "header" else page(f'<meta http-equiv=refresh content="0;url={target}">')
    seed = engine_for(server.url("/old/"), tmp_path, scope="directory").run().seeds[0]
    assert (seed.captured, seed.final_url, seed.problem) == (True, target, "")
    assert target in seed.note
    assert next(read_log(tmp_path, "scope-passed-on")).url == server.url("/old/")
    assert asked(server)[-1] == "/new/a"


def test_an_account_that_redirects_to_the_front_page_does_not_take_in_the_platform(serve, tmp_path):
    server = serve({"/smith": redirect("/"), "/": linking("/jones")})
    engine_for(server.url("/smith"), tmp_path, scope="directory").run()
    assert rules_in(tmp_path) == {server.url("/jones"): "outside-directory"}


def test_an_excluded_seed_is_not_requested_and_says_why(serve, tmp_path):
    server = serve({})
    seed = (
        engine_for(server.url(), tmp_path, rules=[make_rule("exclude", "host", "127.0.0.1", "archive")]).run().seeds[0]
    )
    assert (seed.status, server.log) == (-5001, [])
    assert "The archive's list excludes the host 127.0.0.1." in seed.problem


@pytest.mark.parametrize("kind", ["host", "domain", "directory"])
def test_a_seed_that_redirects_to_a_shared_platform_passes_on_only_the_account(kind):
    scope = Scope(Settings(["http://smith.test/"], scope=kind))
    assert not scope.follow_seed("http://smith.test/", "https://www.facebook.com/login")
    assert scope.follow_seed("http://smith.test/", "https://www.facebook.com/smith")
    inside = [name for name in ("smith/posts", "smithson", "") if scope.holds(f"https://www.facebook.com/{name}")]
    assert inside == ["smith/posts"]
