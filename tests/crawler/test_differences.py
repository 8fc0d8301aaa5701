import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.content import differences
from crawler.content.differences import Room, compare
from crawler.content.html import parse_whole
from crawler.content.menus import drop_menus
from crawler.content.text import visible_lines

MARKS = {"same": "{}", "old": "[-{}]", "new": "[+{}]"}


def changed(old, new):
    passages = compare(*(Room().sentences_of(text.split("\n")) for text in (old, new)))
    return [" ".join(MARKS[side].format(text) for side, text in each.runs) for each in passages if each.is_changed]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Today is Monday 4 November 2002", "Today is Tuesday 5 November 2002"),
        ("You are visitor 1,207.", "You are visitor 1,399."),
        ("No comments", "2 comments"),
        ("Posted 2 years ago by the campaign", "Posted 3 years ago by the campaign"),
        (
            "© 2002 Friends of Penny Placeholder, all rights reserved",
            "© 2003 Friends of Penny Placeholder, all rights reserved",
        ),
        ("Page generated in 0.31 seconds", "Page generated in 0.07 seconds"),
        ("Ferries\nLibraries\nTea", "Tea\nFerries\nLibraries"),
        ("Ferries\n00417", "Ferries\n00533"),
    ],
)
def test_dates_counters_and_order_are_no_change(old, new):
    assert changed(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("I oppose the pipeline", "I support the pipeline", ["I [-oppose] [+support] the pipeline"]),
        ("Net zero by 2030", "Net zero by 2050", ["Net zero by [-2030] [+2050]"]),
        ("Sales tax: 5%", "Sales tax: 7%", ["Sales tax: [-5%] [+7%]"]),
        ("We cut taxes", "We may cut taxes", ["We [+may] cut taxes"]),
        ("We hire 40 nurses. They start soon.", "We hire 4 nurses. They start soon.", ["We hire [-40] [+4] nurses."]),
        ("Dam\nYes\nRoad\nYes\nRail\nNo", "Dam\nNo\nRoad\nYes\nRail\nNo", ["[-Yes]", "[+No]"]),
        ("我们反对这条管道。", "我们支持这条管道。", ["我们 [-反对] [+支持] 这条管道。"]),
        (
            "Ann 10\nBo 20\nCy 30\nDi 40",
            "Ann 11\nBo 21\nCy 31\nDi 41",
            ["Ann [-10] [+11]", "Bo [-20] [+21]", "Cy [-30] [+31]", "Di [-40] [+41]"],
        ),
    ],
)
def test_what_a_page_says_is_marked_word_by_word(old, new, shown):
    assert changed(old, new) == shown


lines = st.lists(st.lists(st.sampled_from(["tax", "tea", "road", "dam"]), min_size=1, max_size=4).map(" ".join))


@given(lines, lines)
def test_each_side_can_be_read_back(old, new):
    passages = compare(old, new)
    assert [" ".join(run.text for run in each.after) for each in passages if each.after] == new
    assert sorted(" ".join(run.text for run in each.before) for each in passages if each.before) == sorted(old)


def test_a_huge_page_is_cut_and_single_words_are_marked_only_within_the_budget(monkeypatch):
    monkeypatch.setattr(differences, "MAX_WORDS", 6000)
    room = Room()
    old = list(room.sentences_of(["tax tea " * 10_000]))
    assert room.is_exceeded and len(old) == 6000 / differences.MAX_SENTENCE_WORDS
    passages = compare(old, Room().sentences_of(["tea tea tax " * 10_000]))
    assert [len(each.runs) for each in passages] == [1] * 2 * len(old)


def test_menus_are_left_out_and_other_links_stay():
    tree = parse_whole(
        """<body class=has-nav><nav><ul class=menu><li><a href=/a>Tagged</a></ul></nav>
        <div id=topMenu><a href=/b>A named one with a long label</a></div>
        <table><tr><td><a href=/>Home</a><td><a href=/c>Bio</a><td><a href=http://www.penny.example/d>Give</a></table>
        <div class=navy><p>Our navy needs ships, says <a href=/e>Penny</a></div>
        <ul><li><a href=//a.example>Nurses</a><li><a href=//b.example>Pilots</a>
        <li><a href=//c.example>Cooks</a></ul>"""
    )
    drop_menus(tree, "penny.example")
    assert visible_lines(tree.body) == ["Our navy needs ships, says Penny", "Nurses", "Pilots", "Cooks"]
