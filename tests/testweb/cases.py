"""Features of ordinary web sites on which crawlers commonly go wrong."""

from __future__ import annotations

import gzip
import itertools
import random
import re
import time

from tests.testweb.casebook import Case, css, js, page, prose, redirect, xml
from tests.testweb.wire import Reply, Request


def robots(site: str) -> Reply:
    rules = (
        "\ufeffUser-agent: *\n\nDisallow: /robots/private/\nDisallow: /robots/*.bak$\nAllow: /robots/private/press\n"
    )
    return Reply(f"{rules}Sitemap: {site}/sitemap/index.xml\n".encode(), "text/plain")


def calendar(request: Request) -> Reply:
    found = re.search(r"month=(-?\d+)", request.target)
    month = int(found[1]) if found else 0
    days = "".join(f'<a href="view?month={month}&amp;day={day}">{day}</a> ' for day in range(1, 31))
    return page(
        f"<title>Events</title><h1>Events {2002 + month // 12}-{month % 12 + 1}</h1>{days}<p>No events are planned."
        f'<a href="view?month={month - 1}">Earlier</a> <a href="view?month={month + 1}">Later</a>'
    )


def with_session(request: Request) -> Reply:
    name = request.target.partition("?")[0].rpartition("/")[2]
    links = "".join(f'<a href="{to}?PHPSESSID={random.getrandbits(128):032x}">{to}</a>' for to in "abc")
    return page(f"<p>Section {name}{links}")


def with_tokens(request: Request) -> Reply:
    links = "".join(
        f'<a href="/token-trap/{verb}/{random.getrandbits(40):010x}/">{verb}</a>' for verb in ("reply", "quote")
    )
    return page(f"<h1>Sign the guest book</h1>{links}")


def busy_once(status: str):
    first: list[float] = []

    def handler(request: Request) -> Reply:
        first.append(time.monotonic())
        if first[-1] - first[0] < 0.9:
            return Reply(b"Try later", status=status, headers={"Retry-After": "1"})
        return page('<a href="after.html">on</a>')

    return handler


def drops_once():
    tries = itertools.count()
    return lambda request: page('<a href="after.html">on</a>') if next(tries) else None


def needs_cookie(request: Request) -> Reply:
    if "seen=1" in request.headers.get("cookie", ""):
        return page('<a href="inside.html">in</a>')
    return redirect("/cookie-bounce/", Set_Cookie="seen=1; Path=/cookie-bounce/")


def pdf_linking_to(url: str) -> Reply:
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Annots[4 0 R]>>",
        f"<</Type/Annot/Subtype/Link/Rect[0 0 50 50]/A<</S/URI/URI({url})>>>>",
    ]
    text, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010d} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    return Reply(
        f"{text}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode(), "application/pdf"
    )


def urlset(*urls: str) -> str:
    entries = "".join(f"<url><loc><![CDATA[{url}]]></loc></url>" for url in urls)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


ZIPPED = b'<a href="after.html">on</a>' + b" " * 300


def cases(site: str, cdn: str, other: str) -> list[Case]:
    return [
        Case(
            "links",
            {
                "": page(
                    '<A HREF=a.html>a</A><a href="\n  x/../b.html#top\t">b</a><a href="c?x=1&amp;y=2&copy=3">c</a>'
                    '<a href="d?q=two words">d</a><map><area href="e.html"></map><a href="mailto:a@example.org">m</a>'
                    '<a href="javascript:void(0)">j</a><a href="http://[broken">k</a><a href="tel:5550100">t</a>'
                )
            },
            ["a.html", "b.html", "c?x=1&y=2&copy=3", "d?q=two%20words", "e.html"],
        ),
        Case(
            "spelling",
            {
                "": page(
                    '<a href="%7Estaff/">s</a><a href="list?f[0]=a|b">f</a>'
                    '<a href="Up.HTML">u</a><a href="up.html">l</a>'
                )
            },
            ["%7Estaff/", "list?f[0]=a|b", "Up.HTML", "up.html"],
        ),
        Case(
            "base",
            {"": page('<base href="/base/forum/"><base href="/base/wrong/"><a href="t.html">t</a>')},
            ["forum/t.html"],
            ["t.html", "wrong/t.html"],
        ),
        Case(
            "srcset",
            {
                "": page(
                    '<img srcset="w_100,h_50/a.gif 1x, w_200,h_99/a.gif 2x">'
                    '<img srcset="b.gif, data:image/gif;base64,R0lG 2x">'
                    '<picture><source srcset="c.gif 400w"><img src="d.gif"></picture>'
                )
            },
            ["w_100,h_50/a.gif", "w_200,h_99/a.gif", "b.gif", "c.gif", "d.gif"],
            ["w_100", "h_50/a.gif"],
        ),
        Case(
            "lazy",
            {"": page('<img data-src="a.gif" data-srcset="b.gif 2x"><noscript><img src="c.gif"></noscript>')},
            ["a.gif", "b.gif", "c.gif"],
        ),
        Case(
            "css",
            {
                "": page(
                    '<link rel=stylesheet href="s/one.css"><style>p{background:url(a.gif)}</style>'
                    '<p style="background:url(&quot;b.gif&quot;)"><table><td background="c.gif"></table>'
                ),
                "s/one.css": css("\ufeff@import \"two.css\"; /* url(old.gif) */ p{background:URL( 'd.gif' )}"),
                "s/two.css": css('@font-face{src:url(../f.woff2?v=1#x)} p{background:image-set("e.gif" 2x)}'),
            },
            ["s/one.css", "s/two.css", "a.gif", "b.gif", "c.gif", "s/d.gif", "s/e.gif", "f.woff2?v=1"],
            ["s/old.gif"],
        ),
        Case(
            "off-site",
            {
                "": page(
                    f'<link rel=stylesheet href="{cdn}/off-site/s.css"><link rel=author href="{other}/off-site/me">'
                    f'<link rel=preconnect href="{other}/off-site/pre"><a href="{other}/off-site/away">away</a>'
                    f'<iframe src="{cdn}/off-site/widget"></iframe>'
                ),
                f"{cdn}/off-site/s.css": css("@font-face{src:url(f.woff2)}"),
                f"{cdn}/off-site/widget": page('<img src="w.gif"><a href="more">more</a>'),
            },
            [f"{cdn}/off-site/{name}" for name in ("s.css", "f.woff2", "widget", "w.gif")],
            [f"{other}/off-site/me", f"{other}/off-site/pre", f"{other}/off-site/away", f"{cdn}/off-site/more"],
        ),
        Case(
            "frames", {"": page('<frameset><frame src="a.html"><frame src="b.html"></frameset>')}, ["a.html", "b.html"]
        ),
        Case(
            "media",
            {
                "": page(
                    '<video poster="p.gif"><source src="v.mp4"><track src="t.vtt"></video>'
                    '<object data="o.gif"></object>'
                    '<embed src="e.gif"><input type=image src="i.gif"><svg><image href="s.gif"/></svg>'
                )
            },
            ["p.gif", "v.mp4", "t.vtt", "o.gif", "e.gif", "i.gif", "s.gif"],
        ),
        Case(
            "meta",
            {
                "": page(
                    f'<meta property="og:image" content="{site}/meta/card.gif">'
                    '<meta property="og:site_name" content="Vote.example">'
                    '<link rel="shortcut icon" href="i.gif">'
                )
            },
            ["card.gif", "i.gif"],
            ["Vote.example"],
        ),
        Case(
            "refresh",
            {
                "": page("<META HTTP-EQUIV=Refresh CONTENT=0;URL=home.html>"),
                "home.html": Reply(b"<p>Moving", headers={"Refresh": "0; url=last.html"}),
            },
            ["home.html", "last.html"],
        ),
        Case(
            "redirects",
            {
                "": page('<a href="a">a</a><a href="b">b</a><a href="loop1">l</a>'),
                "a": redirect("a2", "301 Moved"),
                "a2": redirect("end.html", "308 Permanent Redirect"),
                "b": redirect("/redirects/café menu"),
                "loop1": redirect("loop2"),
                "loop2": redirect("loop1"),
            },
            ["end.html", "caf%C3%A9%20menu"],
            budget=30,
        ),
        Case(
            "gzip-chunked",
            {"": Reply(ZIPPED, headers={"Content-Encoding": "gzip"}, sent=gzip.compress(ZIPPED), chunked=True)},
            ["", "after.html"],
        ),
        Case(
            "old-server",
            {"": Reply(b'<html><body><a href="after.html">on</a>', None, "200", close_delimited=True)},
            ["", "after.html"],
        ),
        Case(
            "cp1252",
            {"": Reply(b'<meta charset=iso-8859-1>\x81\x93Hi\x94<a href="\xe9t\xe9.html">e</a>', "text/html")},
            ["", "%C3%A9t%C3%A9.html"],
        ),
        Case(
            "shift-jis",
            {
                "": Reply(
                    '<a href="選挙.html">s</a>'.encode("shift_jis") + b'\xff\x87\x40<a href="after.html">',
                    "text/html; charset=x-sjis",
                )
            },
            ["%E9%81%B8%E6%8C%99.html", "after.html"],
        ),
        Case(
            "unclosed-tags",
            {"": page("<font size=2>line" * 3000 + '<a href="after.html">on</a></html><a href="tail.html">t</a>')},
            ["after.html", "tail.html"],
        ),
        Case(
            "robots",
            {
                "": page(
                    '<a href="private/x">x</a><a href="private/press">p</a><a href="a.bak">b</a>'
                    '<a href="a.bak.html">h</a>'
                )
            },
            ["private/press", "a.bak.html"],
            ["private/x", "a.bak"],
        ),
        Case(
            "meta-robots",
            {"": page('<meta name="ROBOTS" content="NOINDEX, NOFOLLOW"><a href="no.html">no</a>')},
            avoid=["no.html"],
        ),
        Case(
            "sitemap",
            {
                "": page("<p>No links"),
                "index.xml": xml(
                    f'<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
                    f"<sitemap><loc>{site}/sitemap/a.xml.gz</loc></sitemap></sitemapindex>"
                ),
                "a.xml.gz": Reply(
                    gzip.compress(urlset(f"{site}/sitemap/orphan.html").encode(), mtime=0), "application/gzip"
                ),
            },
            ["orphan.html"],
        ),
        Case(
            "feed",
            {
                "": page('<link rel=alternate type="application/rss+xml" href="rss">'),
                "rss": xml(
                    f'<rss version="2.0"><channel><item><link>{site}/feed/post</link>'
                    f'<enclosure url="{site}/feed/talk.mp4"/></item></channel></rss>',
                    "application/rss+xml",
                ),
            },
            ["post", "talk.mp4"],
        ),
        Case(
            "pdf",
            {"": page('<a href="plan.pdf">plan</a>'), "plan.pdf": pdf_linking_to(f"{site}/pdf/annex.html")},
            ["plan.pdf", "annex.html"],
        ),
        Case(
            "script-text",
            {
                "": page(
                    '<script>var over = "/script-text/over.gif", k = "gtm.start", m = "text/css";</script>'
                    '<a href="javascript:window.open(\'pop.html\')">p</a><script type=module src="m/main.js"></script>'
                ),
                "m/main.js": js('import "./part.js";'),
            },
            ["over.gif", "pop.html", "m/part.js"],
            ["gtm.start", "text/css"],
        ),
        Case("busy-503", {"": busy_once("503 Service Unavailable")}, ["after.html"], budget=8),
        Case("busy-429", {"": busy_once("429 Too Many Requests")}, ["after.html"], budget=8),
        Case("dropped", {"": drops_once()}, ["after.html"]),
        Case("cookie-bounce", {"": needs_cookie}, ["inside.html"], budget=10),
        Case("calendar-trap", {"*": calendar}, ["", "view?month=1", "view?month=0&day=1"], budget=300),
        Case(
            "path-trap",
            {"*": lambda request: page('<a href="news/">n</a><a href="about/">a</a>')},
            ["", "news/", "about/"],
            budget=300,
        ),
        Case("token-trap", {"*": with_tokens}, ["", "reply/*"], budget=300),
        Case("session-trap", {"*": with_session}, ["a*", "b*", "c*"], budget=60),
        Case(
            "large-catalogue",
            {
                "": page("".join(f'<a href="item?id={n}">{n}</a>' for n in range(600))),
                **{f"item?id={n}": page(f"<h1>Item {n}</h1><p>{prose(n)}") for n in range(600)},
            },
            [f"item?id={n}" for n in range(600)],
        ),
        Case(
            "script-built",
            {
                "": page(
                    '<div id=m></div><script>fetch(["da","ta"].join("")).then(r=>r.json()).then(d=>{'
                    'm.innerHTML=`<img src="${d.n}.gif"><a href="${d.n}.html">go</a>`})</script>'
                ),
                "data": Reply(b'{"n":"k7"}', "application/json"),
            },
            ["data", "k7.gif", "k7.html"],
            browser=True,
        ),
        Case(
            "scroll",
            {
                "": page(
                    '<div style="height:4000px"></div><p id=e>end<script>new IntersectionObserver(x=>{'
                    'if(x[0].isIntersecting)new Image().src="p"+(6*7)+".g"+"if"}).observe(e)</script>'
                )
            },
            ["p42.gif"],
            browser=True,
        ),
    ]
