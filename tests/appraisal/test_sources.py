import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from appraisal.models import Source
from appraisal.sources import actions, shared_links
from appraisal.sources.feeds import MalformedFeedError, read_feed
from appraisal.sources.post_exports import read_export
from appraisal.sources.posts import Keywords, Post, text_and_links
from tests.appraisal.steps import run_due_jobs
from tests.support.stored import moved
from tests.testweb.casebook import page
from tests.testweb.wire import Reply

NOON = datetime(2026, 11, 23, 12, tzinfo=UTC)
TOOT = (
    "<item><link>https://social.example/@{author}/1</link><pubDate>Mon, 23 Nov 2026 07:00:00 EST</pubDate>"
    '<description><![CDATA[<p>{text} <a href="https://social.example/tags/x" class="mention hashtag">#x</a> '
    '<a href="{url}">cut.example/sh…</a></p>]]></description></item>'
)


def rss(*posts, **headers):
    items = "".join(TOOT.format(author=author, text=text, url=url) for author, text, url in posts)
    return Reply(
        f"<rss><channel><title>Tag&nbsp;x</title>{items}</channel></rss>".encode(), "text/xml", headers=headers
    )


def watch(collection, url, **fields):
    return actions.save_feed(Source(collection=collection, url=url, **fields))


def ranked(collection):
    return [(link.url, link.author_count) for link in shared_links.ranked_links(collection)]


def test_a_feeds_links_are_unshortened_filtered_and_ranked(collection, web):
    news = web({"/levee-breaks": page("<title>Levee breaks</title>"), "/flood-map": page("Map")})
    short = web({"/aB3x": moved(news.url("/levee-breaks?utm_source=x")), "/Zz91": moved(news.url("/flood-map"))})
    posts = [
        ("ann", "Flooding!", short.url("/aB3x")),
        ("ann", "More on the flood", news.url("/levee-breaks")),
        ("bob", "FLOOD", news.url("/levee-breaks#top")),
        ("cy", "Look at this", short.url("/Zz91")),
        ("di", "Cake", news.url("/cake")),
        ("ed", "Flood insurance sale", news.url("/sale")),
    ]
    feed = web(
        {"/rss": lambda asked: Reply(status="304 Same") if "if-none-match" in asked.headers else rss(*posts, ETag="1")}
    )
    source = watch(collection, feed.url("/rss"), keywords="flood, -insurance")
    run_due_jobs()
    assert ranked(collection) == [(news.url("/levee-breaks"), 2), (news.url("/flood-map"), 1)]
    assert shared_links.ranked_links(collection)[0].title == "Levee breaks"
    assert not any(asked.target in ("/cake", "/sale") for asked in news.log)
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        run_due_jobs()
    source.refresh_from_db()
    assert (source.name, source.state, len(feed.log)) == ("Tag x", "read", 4)
    source.keywords = "cake"
    actions.save_feed(source)
    assert ranked(collection) == [(news.url("/cake"), 1)]
    actions.remove(source)
    assert not collection.sharedlinks.exists()


def test_more_authors_and_fresher_posts_rank_higher(collection):
    def shares(name, authors, days):
        return [Post(author, NOON - timedelta(days), name, [f"http://{name}.example/"]) for author in authors]

    source = Source.objects.create(collection=collection)
    for _twice in range(2):
        shared_links.store_posts(source, shares("old", "abc", 9) + shares("one", "a", 0) + shares("many", "abc", 1))
    assert ranked(collection) == [(f"http://{name}.example/", n) for name, n in (("many", 3), ("one", 1), ("old", 3))]


def test_a_dead_or_malformed_feed_is_shown_as_such_and_the_others_go_on(collection, cast, web):
    (closed := web()).stop()
    good = rss(("ann", "Flood", closed.url("/a")))
    pages = {
        "/robots.txt": Reply(b"User-agent: *\nDisallow: /private", "text/plain"),
        "/page": page('<link rel=alternate type="application/rss+xml" href="/good">'),
        "/broken": Reply(b"<rss><channel><title>A & B", "text/xml"),
        "/cut": Reply(good.body[:-10], "text/xml"),
        "/good": good,
    }
    server = web(pages)
    for url in [closed.url(), *map(server.url, ["/missing", "/private", *list(pages)[1:]])]:
        watch(collection, url)
    run_due_jobs()
    states = list(collection.sources.order_by("pk").values_list("state", flat=True))
    assert states == ["dead", "dead", "forbidden", "malformed", "malformed", "malformed", "read"]
    assert not any(asked.target == "/private" for asked in server.log)
    client = cast.client("curator")
    shown = client.get(reverse("appraisal:sources", args=["vote"])).text
    assert "error 404" in shown and f"names a feed at {server.url('/good')}" in shown
    assert "5 watched feeds cannot be read" in client.get("/staff/").text
    assert "does not accept connections" in client.get(reverse("appraisal:links", args=["vote"])).text
    refused = client.post(reverse("appraisal:new_feed", args=["vote"]), {"url": server.url("/good")} | FORM)
    assert "already being watched" in refused.text


FORM = {"minutes": 15, "daily_cap": 0, "least_authors": 1}


def test_a_source_lets_its_best_live_links_into_once_up_to_its_daily_cap(collection, web):
    collection.default_bucket = collection.buckets.get(slug="daily")
    collection.save()
    news = web({f"/story-{name}": page(name) for name in "abc"})
    shares = {"dead": "vwxyz", "a": "wxyz", "b": "xyz", "c": "yz"}
    posts = [(author, name, news.url(f"/story-{name}")) for name, authors in shares.items() for author in authors]
    watch(collection, web({"/": rss(*posts)}).url(), daily_cap=2)
    run_due_jobs()
    for _twice in range(2):
        actions.admit_all()
    sites = collection.sites.order_by("url")
    assert [(site.url[-1], site.state, site.profile.scope) for site in sites] == [(n, "approved", "page") for n in "ab"]
    assert [request.bucket.slug for request in sites[0].crawl_requests.all()] == ["once"]
    assert sites[0].events.filter(text__contains="Approved automatically by the source “Tag x”").exists()
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        actions.admit_all()
    assert sites.all().count() == 3


def test_atom_and_news_searches_are_read():
    atom = b"""<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><author><name>Desk</name></author><entry>
        <title>Levee</title><link rel="self" href="/x"/><link href="/levee"/>
        <updated>2026-11-23T13:00:00+01:00</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><a href="http://map.example/">Map</a>
        <a href="/about">Us</a></div></content></entry></feed>"""
    links = ["http://news.example/levee", "http://map.example/"]
    assert read_feed("http://news.example/atom", atom).posts == [Post("Desk", NOON, "Levee Map Us", links, "Levee")]
    search = b"""<rss><channel><item><title>Levee</title><source>The Crier</source>
        <link>http://search.example/news/apiclick.aspx?a=1&amp;url=http%3A%2F%2Fcrier.example%2Fa</link></item></channel></rss>"""
    (post,) = read_feed("http://search.example/", search).posts
    assert (post.author, post.links) == ("The Crier", ["http://crier.example/a"])


def test_a_feed_cannot_read_local_files(tmp_path):
    (secret := tmp_path / "secret").write_text("Quagga")
    feed = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "file://{secret}">]><rss><item><title>A &x;</title></item></rss>'
    assert "Quagga" not in str(read_feed("http://a.example/", feed.encode()))


TWEET = {
    "created_at": "Mon Nov 23 12:00:00 +0000 2026",
    "full_text": "Flood https://t.co/aB3",
    "user": {"screen_name": "ann", "url": "http://ann.example/", "created_at": "2009-01-01", "description": "Me"},
    "entities": {"urls": [{"url": "https://t.co/aB3", "expanded_url": "http://a.example/"}]},
}
STATUS = {
    "url": "https://social.example/@ann/1",
    "created_at": "2026-11-23T12:00:00.000Z",
    "content": '<p>Flood <a href="http://a.example/">a</a></p>',
    "account": {"acct": "ann", "url": "https://social.example/@ann"},
}


@pytest.mark.parametrize(
    "content",
    [
        'author,created_at,text\nann,2026-11-23T12:00:00Z,"Flood, see (http://a.example/)."',
        "Posts about the flood\n\nText;User name;Date\r\nFlood http://a.example;ann;23.11.2026 12:00\r\n\r\n",
        "Date\tTime\tHandle\tTweet\tURLs\n11/23/2026\t12:00 PM\tann\tFlood\t['http://a.example/']",
        "author,date,text\nann,46349.5,Flood http://a.example/",
        f"# Saved today\n{json.dumps(TWEET)}\n\nnot JSON\n",
        json.dumps([STATUS], indent=1),
        '\ufeff{"author": "ann", "timestamp": 1795435200, "text": "Flood", "links": ["http://a.example"]}',
    ],
)
def test_exports_of_many_tools_give_the_same_post(content):
    (post,) = read_export(content.encode()).posts
    assert (post.author, post.at, post.text[:5], post.links) == ("ann", NOON, "Flood", ["http://a.example/"])


def test_an_export_that_cannot_be_used_says_why(collection, cast):
    def upload(content):
        file = SimpleUploadedFile("posts.csv", content)
        return cast.client("curator").post(
            reverse("appraisal:upload", args=["vote"]), FORM | {"file": file}, follow=True
        )

    assert "The file has 2 posts, but no links." in upload(b"author,text\nann,Flood\nbob,Rain").text
    assert "could begin with the day or the month" in upload(b"date,text\n01/02/2026,http://a.example/").text
    assert "not an export of posts" in upload(b"%PDF-1.4").text
    assert not collection.sources.exists()
    assert "Posts with links: 1 of 2." in upload(b"author,text\nann,Flood http://a.example/\nbob,Rain").text
    assert "Links that match" in cast.client("curator").get(collection.sources.get().get_absolute_url()).text


def test_keywords_match_the_beginnings_of_words():
    keywords = Keywords("river flood, Évacu; -drill")
    texts = ("#RiverFlood", "an EVACUATION", "http://a.example/river-flooding", "driver flood", "evacuation drill")
    assert [keywords.match(text) for text in texts] == [True, True, True, False, False]


PIECES = [
    "<rss>",
    "<item>",
    "</item>",
    "<link>",
    "http://",
    "a.example/",
    "&",
    "<a href=",
    '"',
    ",",
    "\n",
    "{",
    "}",
    ":",
]
PIECES += ['"text"', "text", "date", "1/2/2026", "www.", "\0", "\\ud800", "[", "…", ")", " ", "<pubDate>", "9" * 12]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_read_or_refused_in_words(text):
    links = text_and_links(text)[1]
    with suppress(MalformedFeedError):
        links += [url for post in read_feed("http://a.example/", text.encode()).posts for url in post.links]
    with suppress(ValidationError):
        links += [url for post in read_export(text.encode()).posts for url in post.links]
    assert all(url.startswith("http") and url.isascii() for url in links)
