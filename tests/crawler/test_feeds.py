"""Reading feeds, and capturing a site's own with its enclosures."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.content.feeds import is_feed, plain_text, read_feed
from crawler.log import read_log
from tests.crawler.support import articles, asked, engine_for, rules_in
from tests.testweb.casebook import GIF, page, redirect
from tests.testweb.podcasts import episode, rss
from tests.testweb.wire import NOT_FOUND, Reply

URL = "http://a.example/feed"
SOUND = Reply(b"ID3", "audio/mpeg")
FORMS = [
    '<!DOCTYPE rss PUBLIC "-//Netscape//DTD RSS 0.91//EN" "http://a.example/x.dtd"><rss version="0.91"><channel>'
    '<item><title>Caf&eacute; & tea</title><link>/1</link><description>&lt;p>Hot</description><enclosure url="1.mp3"/>',
    '<rdf:RDF xmlns:rdf="r" xmlns="http://purl.org/rss/1.0/"><channel/><item><title>Café &amp; tea</title>'
    '<link>/1</link><description>Hot</description><enc:enclosure rdf:resource="1.mp3"/></item></rdf:RDF>',
    '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title type="html">Café &amp;amp; tea</title><link href="1"/>'
    '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><b>Hot</b></div></content>'
    '<link rel="enclosure" href="1.mp3"/></entry></feed>',
    '\n<!-- a --><rss xmlns:m="m"><channel><item><title>Caf&#233; &amp; tea\x0b</title><link>1</link><m:group>'
    '<m:content url="1.mp3"/><m:content url="2.mp3"/><m:description>Hot</m:description></m:group></item>',
]


@pytest.mark.parametrize("text", FORMS)
def test_every_form_gives_the_same_item(text):
    (item,) = read_feed(URL, text.encode()).items
    assert (item.title, item.link, plain_text(item.markup)) == ("Café & tea", "http://a.example/1", "Hot")
    assert item.enclosures == [("http://a.example/1.mp3", "audio")]


@pytest.mark.parametrize(
    ("title", "encoding", "declared", "served"),
    [
        ("Выборы", "koi8-r", "koi8-r", "iso-8859-1"),
        ("Выборы", "cp1251", "utf-8", "windows-1251"),
        ("選挙", "shift_jis", "Shift_JIS", ""),
        ("選挙", "iso-2022-jp", "ISO-2022-JP", ""),
        ("選挙", "utf-16", "utf-16", ""),
        ("Café", "cp1252", "utf-8", ""),
        ("Café", "cp1252", "base64", ""),
        ("Café", "utf-8", "iso-8859-1", ""),
    ],
)
def test_charsets(title, encoding, declared, served):
    text = f'<?xml version="1.0" encoding="{declared}"?><rss><channel><title>{title}</title></channel></rss>'
    assert read_feed(URL, text.encode(encoding), f"text/xml; charset={served}").head.title == title


def test_entities_are_not_expanded():
    text = b'<!DOCTYPE rss [<!ENTITY a "boom"><!ENTITY b "&a;&a;">]><rss><item><title>&b;</title></item></rss>'
    assert read_feed(URL, text).items[0].title == "&b;"


@pytest.mark.parametrize("text", ["<html><rss>", "<urlset>", "<feedback>", '<rdf:RDF xmlns:rdf="r">', "<!-- <rss> -->"])
def test_other_documents_are_no_feeds(text):
    assert not is_feed(text.encode())


@given(st.integers(0, 1500), st.binary(max_size=5))
def test_a_cut_feed_keeps_its_whole_items(length, junk):
    content = rss(*(episode(f"T{n}") for n in range(6))).body[:length]
    feed = read_feed(URL, content + junk)
    whole = content.count(b"</item>")
    assert [item.title for item in (feed.items if feed else [])[:whole]] == [f"T{n}" for n in range(whole)]


@pytest.mark.parametrize("kind", ["application/rss+xml", "text/html", "text/plain"])
@pytest.mark.parametrize(
    "offer",
    [
        '<link rel=alternate type="application/rss+xml" href="{}"><a href="{}">Listen</a>',
        '<a href="{}">RSS</a>',
        '<a href="/feed/">Follow us</a>',
    ],
)
def test_a_sites_feed_on_another_host_is_taken_whole_after_the_pages(serve, tmp_path, offer, kind):
    store = serve({"/robots.txt": NOT_FOUND, "/cover.gif": Reply(GIF, "image/gif"), "*": SOUND})
    tracker = serve({f"/{n}": redirect(f"/{n + 1}") for n in range(5)} | {"/5": redirect(store.url("/1"))})
    pages = articles(5)
    site = serve({"*": lambda request: pages.get(request.target, NOT_FOUND)})
    more = f'<itunes:image href="{store.url("/cover.gif")}"/><podcast:transcript url="{store.url("/1.vtt")}"/>'
    older = '<atom:link rel="next" href="?page=2"/>'
    first = rss(episode("One", tracker.url("/0"), more=more), site=site.url(), head=older, type=kind)
    second = rss(episode("Two", store.url("/2.mp3")), site=site.url())
    host = serve({"/show": first, "/show?page=2": second})
    pages["/"] = page(offer.replace("{}", host.url("/show")) + pages["/"].body.decode())
    pages["/feed/"] = redirect(host.url("/show"))
    engine_for(site.url(), tmp_path).run()
    assert set(asked(store)) == {"/robots.txt", "/1", "/2.mp3", "/cover.gif", "/1.vtt"}
    fetched = [line.url for line in read_log(tmp_path)]
    assert fetched.index(site.url("/4")) < fetched.index(tracker.url("/0"))


def test_other_peoples_feeds_are_left(serve, tmp_path):
    friend = serve({"/feed": rss(episode("One", "/1.mp3")), "/1.mp3": SOUND})
    stranger = serve({"/feed": rss(episode("One", "/1.mp3"), site="/"), "/1.mp3": SOUND})
    blogroll = f'<a href="{friend.url()}">A friend</a> <a href="{friend.url("/feed")}">RSS</a>'
    site = serve({"/": page(f'{blogroll}<p><a href="{stranger.url("/feed")}">A good feed</a>')})
    engine_for(site.url(), tmp_path).run()
    assert not asked(friend)
    assert rules_in(tmp_path)[stranger.url("/1.mp3")] == "others-feed"
