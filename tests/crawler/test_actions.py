"""Telling addresses that act from those that only show something."""

import pytest

from crawler.actions import link_acts, names_an_action

SITE = "https://example.org"


@pytest.mark.parametrize(
    "target",
    """/vote /like /donate?sum=25 /sign /api/posts/7/like.json /poll/3/vote/yes /cart/add/blue-shirt /addToCart
    /ajax.php?action=simple_post_like /?add-to-cart=7 /index.php?do=delete&id=3 /umfrage/abstimmen /l%C3%B6schen?id=2
    /petition/signer /votar.php /api/castVote /comments/9/report /logout /?vote=yes /%E6%8A%95%E7%A5%A8""".split(),  # noqa: SIM905
)
def test_a_script_may_not_request(target):
    assert names_an_action(SITE + target)


@pytest.mark.parametrize(
    "target",
    """/ /news/why-we-vote /api/news?after=c5 /events?page=2 /search?q=vote /vote/results /api/votes /img/like.png
    /ajax.php?action=get_vote_count /donors?order=asc&order[0][dir]=asc /reports/2002 /js/donate.js /ajax?action=names
    /annual-report /api/region?name=South /ajax?action=load_more""".split(),  # noqa: SIM905
)
def test_a_script_may_request(target):
    assert not names_an_action(SITE + target)


@pytest.mark.parametrize(
    ("target", "label", "acts"),
    [
        ("/shop/?add-to-cart=7", "Basket", True),
        ("/cart/add/7", "Add to cart", True),
        ("/logout", "Leave", True),
        ("/unsubscribe?u=7", "here", True),
        ("/vote?id=3", "Vote yes", True),
        ("/vote/3/up", "▲", True),
        ("/posts/3/like", "12 people", True),
        ("/comments/3/report", "Report", True),
        ("/donate?sum=25", "Donate $25", True),
        ("/beitrag.php?aktion=loeschen&id=3", "", True),
        ("/anything?id=3&_wpnonce=0a1b2c", "Go", True),
        ("/donate/", "Donate", False),
        ("/2002/11/04/vote/", "Vote", False),
        ("/2002/11/delete/", "Delete", False),
        ("/news/7/trash-collection", "Trash collection", False),
        ("/tag/trash/2", "2", False),
        ("/donate/?utm_source=menu", "Donate", False),
        ("/vote/2002/", "Vote", False),
        ("/vote/where", "Vote here", False),
        ("/vote/112", "Vote 112", False),
        ("/news/why-we-vote", "Why we vote", False),
        ("/report.php?id=7", "The state of the river", False),
        ("/watch?v=abc123", "Watch", False),
        ("/wiki/Like", "Like", False),
        ("/index.php?title=Vote&action=history", "History", False),
        ("/manual/3.11/delete.html", "delete", False),
        ("/manual/commands/logout.html", "logout", False),
    ],
)
def test_a_plain_link_acts_only_on_good_evidence(target, label, acts):
    assert link_acts(SITE + target, label) == acts


def test_a_link_that_is_marked_as_a_button_needs_less_evidence():
    assert link_acts(f"{SITE}/like", "", is_marked=True)
    assert link_acts(f"{SITE}/report?id=7", "Something wrong?", is_marked=True)
    assert not link_acts(f"{SITE}/donate/", "Donate", is_marked=True)
