"""Scope rules import from a sheet, and each is kept or named."""

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from collection.scope_rules.plan import Plan
from collection.scope_rules.translation import translate
from crawler.rules import matcher
from tests.collection.seedlists.test_seed_report import takes
from tests.collection.seedlists.test_views import press
from tests.support.lists import imported, text

A = "http://a.example/"
B = "http://b.example/news/"
SHEET = text(
    [
        ["Seed URL", "Rule", "Value", "Host", "Enabled"],
        ["", "Document limit", "9,000"],
        [A, "Block URL if it contains the text", "?print=1"],
        [A, "Document limit", "500"],
        [B, "Accept URL if SURT", "http://(example,files,"],
        [B, "Ignore Robots.txt"],
        ["", "Block host", "ads.example"],
        ["", "Data limit", "1.5 GB", "b.example"],
        ["", "Block host", "a.example", "", "false"],
        ["", "Data limit", "1 GB", "films.example"],
        ["http://gone.example/", "Block host", "ads.example"],
        [A, "Block URL if regex", "^.*lang=(?!en).*$"],
    ]
).encode()
VERDICTS = ["new"] * 7 + ["off"] + ["not_kept"] * 3


@pytest.fixture
def seeds(collection):
    imported(collection, f"URL,Scope\n{A},\n{B},directory\n")


@pytest.mark.parametrize(
    ("wording", "value", "host", "matched", "spared"),
    [
        ("Block Hosts", "", "ads.example", "http://x.ads.example/a", "http://roads.example/"),
        ("Exclude host", "www.a.example", "", "https://www.a.example/x", "http://blog.a.example/"),
        ("BLOCK_URL STRING_MATCH", "a.php?x=(1)", "", f"{A}a.php?x=(1)", f"{A}a-php"),
        ("Block if contains", "/cal", "a.example", "http://www.a.example/cal/1", "http://b.example/a.example/cal"),
        ("Block if contains", "cal", "a.example", "http://calendar.a.example/", "http://b.example/cal"),
        ("Block regular expression", r".*\.pdf", "", f"{A}x.pdf", f"{A}x.pdf.html"),
        ("Block regex", r"/\d{4}/", "", f"{A}2014/x", f"{A}14/"),
        ("BLOCK_URL REGEX_MATCH", "(?i)^.*calendar.*$", "a.example", f"{A}Calendar/1", f"{B}calendar"),
        ("Accept SURT", "+http://(example,a,", "", "http://sub.a.example/", "http://ba.example/"),
        ("Accept SURT", "http://(example,a,)/doc", "", f"{A}documents/1", "http://sub.a.example/doc"),
        ("Accept SURT", "example,a)/", "", f"{A}x", "http://sub.a.example/"),
    ],
)
def test_a_rule_matches_what_it_did(wording, value, host, matched, spared):
    covers = matcher(translate(wording, value, host))
    assert covers(matched) and not covers(spared)


@pytest.mark.parametrize(
    ("wording", "value", "cause"),
    [
        ("Ignore crawl delay", "", "crawl delay"),
        ("Block audio and video", "", "its type"),
        ("Block URL if it does not contain", "x", "what it lacks"),
        ("Block", "x", "how the rule matches"),
        ("Data limit", "3", "clear amount"),
        ("Data limit", "1.500 GB", "clear amount"),
        ("Document limit", "0", "at least 1"),
        ("Accept SURT", "http://(org,", "not a SURT"),
        ("Block regex", ".*", "every address"),
        ("Teleport", "x", "not a kind of rule"),
    ],
)
def test_a_rule_that_cannot_be_kept_says_why(wording, value, cause):
    with pytest.raises(ValidationError, match=cause):
        translate(wording, value, "")


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.text("ab/.?*+()[]{}|^$\\-=&", min_size=1, max_size=8), st.sampled_from(["", "a.example"]))
def test_contained_text_is_never_read_as_an_expression(value, host):
    covers = matcher(translate("Block URL if it contains", value, host))
    assert covers(f"{A}x{value}")
    assert not covers("http://z.zz/") or value in "http://z.zz/"


@pytest.mark.both_databases
def test_rules_reach_the_captures_and_import_once(collection, seeds):
    plan = Plan(collection, SHEET, "rules.csv")
    assert [outcome.verdict for outcome in plan.outcomes] == VERDICTS
    assert takes(A, f"{A}x?print=1")
    plan.carry_out(None)
    assert not takes(A, f"{A}x?print=1") and takes(B, f"{B}x?print=1")
    assert takes(B, "http://files.example/a") and not takes(A, "http://files.example/a")
    limits = [
        (site.profile.max_urls, site.profile.max_bytes, site.profile.robots) for site in collection.sites.order_by("pk")
    ]
    assert limits == [(500, None, "obey"), (9000, 1536 * 1024**2, "ignore")]
    assert (collection.default_profile.max_urls, collection.listed_rules.get().value) == (9000, "ads.example")
    again = Plan(collection, SHEET, "rules.csv")
    assert (again.counts["present"], again.profiles, again.listed) == (7, {}, [])


def test_the_page_previews_and_then_imports(collection, seeds, cast):
    client = cast.client("curator")
    address = "/staff/collections/vote/settings/rules/import/"
    assert "No rules were found" in client.post(address, {"file": SimpleUploadedFile("x.csv", b"a,b\n1,2")}).text
    page = client.post(address, {"file": SimpleUploadedFile("rules.csv", SHEET)})
    assert "the outside host films.example" in page.text and not collection.listed_rules.exists()
    assert "7 rules are imported." in press(client, page, "import").text
    assert "the preview has changed" in press(client, page, "import").text
    assert collection.listed_rules.get().added_by == cast.user("curator")


def test_the_api_and_the_command(collection, seeds, cast, tmp_path, capsys):
    sent = {"file": SimpleUploadedFile("rules.csv", SHEET), "dry_run": True}
    answer = cast.api("curator").post("/api/v1/collections/vote/import-scope-rules/", sent).json()
    assert [rule["verdict"] for rule in answer["rules"]] == VERDICTS and not collection.listed_rules.exists()
    path = tmp_path / "rules.csv"
    path.write_bytes(SHEET)
    call_command("import_scope_rules", path, collection="vote")
    printed = capsys.readouterr()
    assert "Row 12, not kept: Block URL if regex" in printed.err and "11 rules: 3 not kept, 7 new" in printed.out
    path.write_text("Rule,Value\nTeleport,x\n")
    with pytest.raises(CommandError, match="1 not kept"):
        call_command("import_scope_rules", path, collection="vote")
    assert any("sheet of scope rules" in note for note in imported(collection, SHEET, dry_run=True).notes)
