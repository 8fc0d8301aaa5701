from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawler.content.fingerprints import _sifted, steady_parts

PIECES = ["river", "Élan", "İz", "a", "few", "days", "ago", "Good", "morning", "May", "pm", "deadbeef", "OneTwoThree"]
PIECES += ["just", "now", "session", "comments", "x" * 26, " ", " ", " ", "\t", "_", "-", "=", ":", "7", "."]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
@example("Posted a few days ago")
def test_the_quick_way_for_prose_gives_what_the_full_one_does(line):
    assert steady_parts(line) == _sifted(line)
