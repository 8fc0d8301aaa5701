"""Further forms in which sites hide their links and package their pages."""

from __future__ import annotations

import gzip
import zlib

import brotlicffi
from urllib3.response import zstd

from tests.testweb.casebook import Case, css, js, page, redirect, xml
from tests.testweb.cases import pdf_linking_to, urlset
from tests.testweb.wire import Raw, Reply, Request

ONWARD = b'<a href="after.html">on</a>' + b" " * 300


def robots(site: str) -> Reply:
    lines = [
        "User-agent: otherbot\rDisallow: /",
        "user-agent: *\r\ndisallow: /",
        "USER-AGENT: gleanery # us\nDISALLOW: /robots/*?secret\nDisallow: /robots/caf%C3%A9\nDisallow: /robots/tie",
        f"Allow: /robots/tie\nsitemap: {site}/sitemaps/list.txt\nSitemap: /sitemaps/packed",
    ]
    return Reply("\n".join(lines).encode(), "text/plain")


def coded(coding: str, sent: bytes) -> Case:
    name = f"coded-{coding.replace(', ', '-')}-{sent[0]}"
    return Case(name, {"": Reply(ONWARD, headers={"Content-Encoding": coding}, sent=sent)}, ["after.html"])


def raw(name: str, head: bytes) -> Case:
    return Case(name, {"": lambda request: Raw([head + ONWARD])}, ["after.html"])


def gate_keeper(request: Request) -> Reply:
    return page('<a href="in.html">in</a>') if "ok=1" in request.headers.get("cookie", "") else redirect("/gate/set")


def own_pages_only(request: Request) -> Reply:
    allowed = request.headers.get("referer", "").endswith("/hotlink/")
    return Reply(b"GIF89a", "image/gif") if allowed else Reply(status="403 Forbidden")


def cases(site: str, cdn: str, other: str) -> list[Case]:
    return [
        coded("deflate", zlib.compress(ONWARD)),
        coded("deflate", zlib.compress(ONWARD, wbits=-15)),
        coded("br", brotlicffi.compress(ONWARD)),
        coded("zstd", zstd.compress(ONWARD)),
        coded("X-GZIP", gzip.compress(ONWARD) + b"trailing rubbish"),
        coded("gzip, br", brotlicffi.compress(gzip.compress(ONWARD))),
        coded("utf-8", ONWARD),
        raw("early-hints", b"HTTP/1.1 103 Early Hints\r\nLink: </x>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n"),
        raw("bare-newlines", b"HTTP/1.0 200 OK\nContent-type: TEXT/HTML\n\n"),
        raw("stray-header", b"HTTP/1.1 200 OK\r\nWarning in line 3\r\nContent-Type: text/html\r\n\r\n"),
        Case("utf-16", {"": Reply('<a href="été.html">e</a>'.encode("utf-16"), "text/html")}, ["%C3%A9t%C3%A9.html"]),
        Case(
            "legacy-query",
            {"": Reply('<a href="s?q=выбор">s</a>'.encode("cp1251"), "text/html; charset=windows-1251")},
            ["s?q=%E2%FB%E1%EE%F0"],
        ),
        Case(
            "xhtml",
            {"": xml('<?xml version="1.0"?><html><body><a href="a.html"/></body></html>', "application/xhtml+xml")},
            ["a.html"],
        ),
        Case(
            "long-table",
            {"": page("<table>" + "<tr><td>x</td></tr>" * 3000 + '<tr><td background="a.gif"><a href="z.html">z</a>')},
            ["a.gif", "z.html"],
        ),
        Case(
            "inert",
            {"": page('<!-- <a href="a.html"> --><textarea><img src="b.gif"></textarea><form action="c"></form>')},
            avoid=["a.html", "b.gif", "c"],
        ),
        Case(
            "lazy",
            {
                "": page(
                    '<img data-lazy-src="a.gif" data-original="pic?id=4" data-id="17" data-lazy="true">'
                    '<div data-bg="i/b.gif"></div><div data-background-image="url(c.gif)"></div>'
                    '<link rel=preload as=image imagesrcset="d.gif 1x,e.gif 2x"><template><img src="f.gif"></template>'
                    '<iframe srcdoc="&lt;img src=g.gif&gt;"></iframe>'
                    "<!--[if IE]><link rel=stylesheet href=h.css><![endif]-->"
                )
            },
            ["a.gif", "pic?id=4", "i/b.gif", "c.gif", "d.gif", "e.gif", "f.gif", "g.gif", "h.css"],
            ["17", "true"],
        ),
        Case(
            "css",
            {
                "": page('<link rel="Alternate StyleSheet" href="a.css"><link rel=stylesheet href="plain.css">'),
                "a.css": css(
                    '@namespace svg url(ns); @import/**/url("b.css") print;'
                    'a{content:"url(no.gif)"; b:url(c\\(1\\).gif)}'
                    'i{b:-webkit-image-set(url(d.gif) 1x, "e.gif" type("image/gif") 2x);'
                    "b:url(data:image/gif;base64,R0)}"
                ),
                "plain.css": Reply(b'@charset "iso-8859-1";a{b:url(\xe9.gif)}', "text/plain"),
            },
            ["b.css", "c(1).gif", "d.gif", "e.gif", "%C3%A9.gif"],
            ["ns", "no.gif", "image/gif"],
        ),
        Case(
            "svg",
            {
                "": page('<img src="a.svg"><svg><use xlink:href="sprite.svg#x"/></svg>'),
                "a.svg": xml(
                    '<?xml-stylesheet href="s.css"?><svg xmlns:xlink="http://www.w3.org/1999/xlink">'
                    '<image xlink:href="b.gif"/><style>a{fill:url(c.gif)}</style><a href="d.html"/></svg>',
                    "image/svg+xml",
                ),
                "sprite.svg": xml("<svg/>", "image/svg+xml"),
            },
            ["sprite.svg", "s.css", "b.gif", "c.gif", "d.html"],
        ),
        Case(
            "hls",
            {
                "": page('<video src="all.m3u8"></video>'),
                "all.m3u8": Reply(
                    f'#EXTM3U\r\n#EXT-X-MEDIA:TYPE=AUDIO,URI="en.mp4"\r\n#EXT-X-STREAM-INF:B=1\r\n{cdn}/hls/low\r\n'.encode(),
                    "application/vnd.apple.mpegURL",
                ),
                f"{cdn}/hls/low": Reply(b'#EXTM3U\n#EXT-X-MAP:URI="0.mp4"\n#EXTINF:4,\n1.mp4\n', "text/plain"),
            },
            ["en.mp4", f"{cdn}/hls/0.mp4", f"{cdn}/hls/1.mp4"],
        ),
        Case(
            "import-map",
            {
                "": page(
                    '<script type=module src="m/main.js"></script>'
                    '<script type=importmap>{"imports": {"app": "./app-1.js",'
                    ' "lib/": "./v2/", "./m/old.js": "./m/new.js", "by-name": "./named.js"},'
                    ' "scopes": {"./legacy/": {"lib/": "./v1/"}}}</script>'
                    '<script type=module>import {a} from "app"; b = () => import("lib/late.js")</script>'
                ),
                "m/main.js": js('import"lib/a.js";export*from"./old.js";import("../moved");import("unmapped")'),
                "moved": redirect("legacy/x.js"),
                "legacy/x.js": js("import b from 'lib/b.js'; new URL('c.gif', import.meta.url)"),
            },
            ["app-1.js", "v2/late.js", "v2/a.js", "m/new.js", "v1/b.js", "named.js", "legacy/c.gif"],
            ["lib/late.js", "lib/a.js", "m/old.js", "v2/b.js", "m/unmapped", "c.gif"],
        ),
        Case(
            "viewers",
            {
                "": page(
                    '<iframe src="v/show?zoom=2&file=..%2Fa.pdf"></iframe><embed src="v/show#file=b.pdf">'
                    '<a href="v/show?src=/viewers/c.mp4">c</a><a href="get?file=d.pdf">d</a>'
                    f'<a href="{other}/viewers/?url={site}/viewers/e.docx">e</a><a href="v/show?title=File:f.gif">f</a>'
                ),
                "v/show*": page("<p>A viewer"),
                "get?file=d.pdf": Reply(b"The file itself", "application/pdf"),
            },
            ["a.pdf", "v/b.pdf", "c.mp4", "e.docx"],
            ["d.pdf"],
        ),
        Case(
            "sized",
            {
                "": page(
                    '<img data-src="a_{width}x.gif" data-widths="[180, 900, 2400]"><img data-src="i/b?w=%7Bwidth%7D">'
                    '<script>x = ["i/{w}x{h}/c.gif", "/sized/resize?src=d.gif\\u0026w=400", `/e_${width}.gif`]</script>'
                    '<div data-full="/sized/photo/7?width=1600"></div>'
                )
            },
            ["a_900x.gif", "i/b?w=1200", "i/1200x800/c.gif", "resize?src=d.gif&w=400", "photo/7?width=1600"],
            ["a_{width}x.gif"],
        ),
        Case(
            "atom",
            {
                "": page('<a href="feed">f</a>'),
                "feed": xml(
                    '\n<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry xml:base="2002/">'
                    '<link href="post"/><link rel="enclosure" href="a.mp4"/><content>&lt;img src="b.gif"&gt;</content>'
                    '</entry><entry><title>Q&A &nbsp;</title><link href="late"/></entry></feed>',
                    "application/atom+xml",
                ),
            },
            ["2002/post", "2002/a.mp4", "2002/b.gif", "late"],
        ),
        Case(
            "sitemaps",
            {
                "": page("<p>No links"),
                "list.txt": Reply(f"{site}/sitemaps/a.html\r\n{other}/sitemaps/no.html\n".encode(), "text/plain"),
                "packed": Reply(
                    gzip.compress(urlset(f" {site}/sitemaps/b?x=1&y=2 ").encode()), "application/octet-stream"
                ),
            },
            ["a.html", "b?x=1&y=2"],
            [f"{other}/sitemaps/no.html"],
        ),
        Case(
            "pdf",
            {
                "": page('<a href="get?id=1">p</a><a href="bad.pdf">b</a>'),
                "get?id=1": Reply(pdf_linking_to("annex.html").body, "application/octet-stream"),
                "bad.pdf": Reply(b"%PDF-1.4 /URI and no more", "application/pdf"),
            },
            ["annex.html", "bad.pdf"],
        ),
        Case(
            "headers",
            {
                "": Reply(
                    b"<p>",
                    headers={
                        "Link": f'<a.css>; rel="preload"; as=style, <2>; rel=next, <{other}/headers/>; rel=preconnect'
                    },
                )
            },
            ["a.css", "2"],
            [f"{other}/headers/"],
        ),
        Case(
            "refresh",
            {
                "": page(
                    """<meta http-equiv=refresh content="30 ; Url = 'a b.html'"><meta http-equiv=refresh content=600>"""
                )
            },
            ["a%20b.html"],
            ["600"],
        ),
        Case(
            "scripts",
            {
                "": page(
                    """<script src="lib/app.js"></script><b onclick="location.href='next'">n</b>"""
                    '<script type="application/ld+json">{"image":"\\/scripts\\/a.gif","type":"Node.js"}</script>'
                    '<select><option value="jump.html">j<option value="2.5">k</select>'
                ),
                "lib/app.js": js('i.src="img/b.gif"; j.src=dir+"c.gif"; k=`${x}/d.gif`; import("./e.js"); v="1.2.3"'),
            },
            ["next", "a.gif", "jump.html", "img/b.gif", "lib/e.js"],
            ["Node.js", "2.5", "c.gif", "lib/img/b.gif", "1.2.3"],
        ),
        Case(
            "robots",
            {"": page('<a href="a?secret=1">s</a><a href="café">c</a><a href="tie">t</a><a href="a?open">o</a>')},
            ["tie", "a?open"],
            ["a?secret=1", "caf%C3%A9"],
        ),
        Case(
            "robots-tags",
            {
                "": Reply(
                    b'<a href="1">1</a><a href="2">2</a>', headers={"X-Robots-Tag": "otherbot: noindex, nofollow"}
                ),
                "1": Reply(b'<a href="no1">n</a><img src="a.gif">', headers={"X-Robots-Tag": "Gleanery: nofollow"}),
                "2": page('<meta name=robots content=none><a href="no2">n</a>'),
            },
            ["1", "2", "a.gif"],
            ["no1", "no2"],
        ),
        Case(
            "gate", {"": gate_keeper, "set": redirect("/gate/", Set_Cookie="ok=1; Path=/gate")}, ["in.html"], budget=5
        ),
        Case("hotlink", {"": page('<img src="a.gif">'), "a.gif": own_pages_only}, ["a.gif"]),
        Case(
            "leaving",
            {
                "": page('<a href="out">o</a><a href="plan">p</a><img src="logo">'),
                "out": redirect(f"{other}/leaving/"),
                "plan": redirect(f"{cdn}/leaving/plan.pdf"),
                "logo": redirect(f"{cdn}/leaving/logo.gif"),
            },
            [f"{cdn}/leaving/plan.pdf", f"{cdn}/leaving/logo.gif"],
            [f"{other}/leaving/"],
        ),
    ]
