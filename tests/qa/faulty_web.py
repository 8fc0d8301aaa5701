"""A web with two differently built sites for each finding, and healthy sites of many kinds. All is fictional."""

import gzip
import random
from dataclasses import dataclass, field

from collection.profiles import Profile
from crawler.steps import make_steps
from tests.testweb.casebook import GIF, css, js, page, redirect, xml
from tests.testweb.wire import NOT_FOUND, Reply

OTHER = "{other}"  # in a page or a redirect, stands for the origin of the site's second host
PRESS = make_steps([{"action": "press", "target": "Older reports"}])
TOPICS = {
    "civic": "budget school harbour river clinic roads voters farms library transit housing water energy parks courts",
    "casino": "jackpot poker bonus roulette slots wager blackjack payout spins dealer chips lottery odds bets winnings",
    "pills": "Apotheke Tabletten rezeptfrei Versand Rabatt Wirkung Dosierung bestellen Packung Lieferung günstig",
    "sport": "striker goalkeeper league stadium penalty fixture referee transfer season trophy coach derby tackle",
}


@dataclass
class Specimen:
    name: str
    pages: dict
    planted: str = ""  # the finding that it must get; none for a healthy site
    earlier: list = field(default_factory=list)  # its pages in former years, the oldest first
    other: dict = field(default_factory=dict)  # the pages of a second host
    profile: Profile | None = None
    seed: str = "/"
    has_browser: bool = False


def text(seed, topic="civic", words=60):
    return " ".join(random.Random(seed).choices(TOPICS[topic].split(), k=words))


def picture(name, size=2000):
    return Reply(GIF + random.Random(name).randbytes(size), "image/gif")


def site(
    count=8, head="<link rel=stylesheet href=/site.css>", extra="", title="Penny Placeholder", topic="civic", at=0
):
    """A front page that links to `count` others, with a stylesheet and a logo."""
    links = "".join(f"<a href=/p{n}.html>{text(n, topic, 2)}</a> " for n in range(count))
    top = f"<!doctype html><title>{title}</title>{head}<img src=/logo.gif><h1>{title}</h1>"
    pages = {f"/p{n}.html": page(f"{top}<p>{text(n + at, topic)}") for n in range(count)}
    front = page(f"{top}<nav>{links}</nav><p>{text(99 + at, topic, 120)}{extra}")
    return pages | {"/": front, "/site.css": css("h1 { color: rgb(1, 2, 3) }"), "/logo.gif": picture("logo")}


def without(pages, *paths):
    return {path: reply for path, reply in pages.items() if path not in paths}


def robots(*paths):
    return {
        "/robots.txt": Reply("".join(["User-agent: *\n", *(f"Disallow: {p}\n" for p in paths)]).encode(), "text/plain")
    }


def links(paths):
    return "".join(f"<a href={path}>{path}</a> " for path in paths)


def calendar(request):
    year, month = map(int, request.target.rpartition("=")[2].split("-"))
    return page(
        f"<title>Events</title><p>No events<a href='/calendar?month={year + month // 12}-{month % 12 + 1:02}'>Next</a>"
    )


def more(request):
    return Reply(text(request.target, "sport").encode(), "text/plain")


def zipped(reply):
    return Reply(reply.body, reply.type, sent=gzip.compress(reply.body), headers={"Content-Encoding": "gzip"})


def stamped(day, visitors):
    return site(extra=f"<footer>Today is {day}. You are visitor {visitors}.<input type=hidden value=t{visitors}x>")


GONE = page("<title>Penny Placeholder</title><h1>Sorry, that page could not be found</h1><a href=/>Home</a>")
ELSEWHERE = {f"/e{n}.html": page(f"<title>Far {n}</title><p>{text(n, 'sport')}") for n in range(18)}
TILES = {f"/t{n}.gif": picture(n) for n in range(18)}
PDF = Reply(b"%PDF-1.4\n%%EOF\n", "application/pdf")
MORE = """<div id=list></div><script>let n = 0;
const add = (words) => (list.innerHTML += `<p style=height:900px>${words}`);
const more = () => fetch(`/more?page=${++n}`).then((answer) => answer.text()).then(add)</script>"""
FILM = Reply(bytes(2000), "video/mp4")
STREAM = {  # which lacks its second segment
    "/s.m3u8": Reply(b"#EXTM3U\n#EXTINF:4,\ns0.ts\n#EXTINF:4,\ns1.ts\n#EXT-X-ENDLIST\n", "application/x-mpegurl"),
    "/s0.ts": FILM,
}

FAULTY = [
    Specimen("dead seed", {}, "failed"),
    Specimen("endless redirects", {"/": redirect("/a"), "/a": redirect("/")}, "failed"),
    Specimen("two pages", site(1), "few-files"),
    Specimen(
        "wrong directory",
        site() | {"/a/": page(links(["/", "/p1.html"]))},
        "few-files",
        seed="/a/",
        profile=Profile("directory"),
    ),
    Specimen("too many URLs", site(20), "limit-reached", profile=Profile(max_urls=6)),
    Specimen(
        "too many bytes",
        site() | {"/p1.html": picture("big", 90_000)},
        "limit-reached",
        profile=Profile(max_bytes=50_000),
    ),
    Specimen("moved away", {"/": redirect(f"{OTHER}/", "301 Moved Permanently")}, "seed-redirected", other=site(2)),
    Specimen(
        "refreshes",
        site(2) | {"/old/": page("<meta http-equiv=refresh content='0; url=/'>")},
        "seed-redirected",
        seed="/old/",
    ),
    Specimen("forbids all", site(1) | robots("/"), "robots-blocked"),
    Specimen("forbids its theme", site(2) | robots("/site.css"), "robots-blocked"),
    Specimen("lost stylesheet", without(site(2), "/site.css"), "missing-css"),
    Specimen("lost import", site(2) | {"/site.css": css(f"@import url({OTHER}/theme.css);")}, "missing-css"),
    Specimen(
        "page for a stylesheet", site(2, "<link rel=stylesheet href=/load?m=1>") | {"/load?m=1": GONE}, "missing-css"
    ),
    Specimen(
        "lost photographs",
        site(1, extra="<img src=/a width=800><img src=/hero.jpg><img src=/c.png>"),
        "missing-requisites",
    ),
    Specimen(
        "lost network",
        site(1, f"<script src={OTHER}/a.js></script><script src={OTHER}/b.js></script>"),
        "missing-requisites",
    ),
    Specimen("dead links", site(3, extra=links(f"/{word}" for word in TOPICS["sport"].split()[:6])), "many-errors"),
    Specimen(
        "closed files",
        site(3, extra=links(f"/d{n}.pdf" for n in range(6)))
        | {f"/d{n}.pdf": Reply(status="403 Forbidden") for n in range(6)},
        "many-errors",
    ),
    Specimen("front page gone", {"/": page("<title>Fehler 404</title><p>Die Seite wurde nicht gefunden.")}, "soft-404"),
    Specimen("inner pages gone", site(9) | {f"/p{n}.html": GONE for n in (2, 4, 6)}, "soft-404"),
    Specimen(
        "challenge",
        {"/": Reply(b"<title>Just a moment...</title><script>window._cf_chl_opt={}</script>", status="403 Forbidden")},
        "blocked",
    ),
    Specimen(
        "members only",
        {
            "/": redirect("/login"),
            "/login": page("<title>Sign in</title><form><input name=u><input type=PASSWORD></form>"),
        },
        "blocked",
    ),
    Specimen(
        "for sale",
        {"/": page("<title>penny.example</title><h1>This domain may be for sale!</h1>Loans, Hotels")},
        "parked",
    ),
    Specimen(
        "suspended", {"/": page("<title>Contact Support</title><h1>This Account has been suspended.</h1>")}, "parked"
    ),
    Specimen(
        "empty shell",
        {"/": page("<title>P</title><div id=root></div><script src=/a.js></script>"), "/a.js": js("1")},
        "needs-browser",
    ),
    Specimen(
        "loading",
        {"/": page("<title>P</title><h1>Penny</h1><app-root>Loading…</app-root><script type=module>start()</script>")},
        "needs-browser",
    ),
    Specimen(
        "endless button",
        site(0, extra=f"<button onclick=more()>Load more</button>{MORE}") | {"/more*": more},
        "controls-left",
        has_browser=True,
    ),
    Specimen(
        "endless feed",
        site(0, extra=f"<div style=height:900px></div>{MORE}<script>onscroll = more</script>") | {"/more*": more},
        "controls-left",
        has_browser=True,
    ),
    Specimen("button gone", site(0), "step-failed", profile=Profile(steps=PRESS), has_browser=True),
    Specimen("steps with no browser", site(2), "step-failed", profile=Profile(engine="plain", steps=PRESS)),
    Specimen("lost film", site(2, extra="<video><source src=/a.mp4><source src=/a.webm></video>"), "player-empty"),
    Specimen("broken stream", site(2, extra="<script>play('/s.m3u8')</script>") | STREAM, "player-empty"),
    Specimen("player without a source", site(2, extra="<video id=v></video><script>load(v)</script>"), "player-empty"),
    Specimen(
        "another site's player",
        site(2, extra=f"<iframe src={OTHER}/player/7></iframe>"),
        "platform-embed",
        other={"/player/7": page("<script>play(7)</script>")},
    ),
    Specimen("another site's widget", site(2, extra=f"<iframe src={OTHER}/embed?chart=2></iframe>"), "platform-embed"),
    Specimen(
        "calendar", site(2, extra="<a href='/calendar?month=2030-01'>Events</a>") | {"/calendar*": calendar}, "trap"
    ),
    Specimen("repeating path", site(2, extra="<a href=/x/>x</a>") | {"/x/*": page("<p>Again<a href=x/>x</a>")}, "trap"),
    Specimen(
        "linked pages",
        site(2, extra=links(OTHER + path for path in ELSEWHERE)),
        "off-site-bloat",
        other=ELSEWHERE,
        profile=Profile(linked_pages=True),
    ),
    Specimen(
        "heavy widget",
        site(2, extra=f"<iframe src={OTHER}/w.html></iframe>"),
        "off-site-bloat",
        other=TILES | {"/w.html": page("".join(f"<img src={path}>" for path in TILES))},
    ),
    Specimen("shrunk", site(1), "size-jump", [site(12)]),
    Specimen(
        "swollen",
        site(1, extra=links(["/film"])) | {"/film": Reply(bytes(1_100_000), "video/mp4")},
        "size-jump",
        [site(1)],
    ),
    Specimen("now a casino", site(2, title="Lucky Spins", topic="casino"), "content-drift", [site(2)]),
    Specimen(
        "now a pharmacy",
        {"/": page(f"<title>Home</title><p>{text(1, 'pills')}")},
        "content-drift",
        [site(1, title="Home", topic="sport")],
    ),
    Specimen("untouched", site(1), "dormant", [site(1), site(1)]),
    Specimen(
        "only the clock moves",
        stamped("Friday 3 May 2030", 100_234),
        "dormant",
        [stamped("Monday 1 June 2028", 7), stamped("Sunday 9 July 2029", 98)],
    ),
]

HEALTHY = [
    Specimen("plain", site()),
    Specimen("one page", {"/": page(f"<title>Sam Sample</title><h1>Sam Sample</h1><p>{text(1)}")}),
    Specimen("one file", {"/plan.pdf": PDF}, seed="/plan.pdf", profile=Profile("file")),
    Specimen("front page only", site(), profile=Profile("page")),
    Specimen(
        "gallery on a delivery network",
        site(2, f"<link rel=stylesheet href={OTHER}/s.css>", "".join(f"<img src={OTHER}{path}>" for path in TILES)),
        other=TILES | {"/s.css": css("@font-face { src: url(f.woff2) }"), "/f.woff2": Reply(b"f", "font/woff2")},
    ),
    Specimen(
        "blog without its icon and trackers",
        site(
            6,
            f"<link rel=stylesheet href=/site.css><link rel=icon href=/i.png><script src={OTHER}/gtag.js></script>",
            f"<img src={OTHER}/p width=1 height=1>",
        )
        | robots("/wp-admin/"),
        has_browser=True,
    ),
    Specimen(
        "newspaper with all new stories",
        site(
            3,
            title="The Daily Fiction",
            topic="sport",
            extra=f"<h2>Why this domain is for sale, and 404 not found</h2>{text(5, 'sport', 300)}",
        ),
        earlier=[site(3, title="The Daily Fiction")],
    ),
    Specimen(
        "frames",
        site(2) | {"/f": page("<title>Old</title><frameset cols=20,80><frame src=/><frame src=/p1.html></frameset>")},
        seed="/f",
    ),
    Specimen(
        "sign-in box in a corner",
        site(extra="<form><input name=u><input type=password><div class=g-recaptcha></div></form>"),
    ),
    Specimen("front page in a language folder", without(site(2), "/") | {"/": redirect("/en/"), "/en/": site(2)["/"]}),
    Specimen(
        "rendered on the server",
        site(4, "<script src=/a.js></script>", "<div id=root><p>Rendered</div><noscript>Enable JavaScript</noscript>")
        | {"/a.js": js("; ".join(f"load('/chunks/{n}.js')" for n in range(8)))},
        has_browser=True,
    ),
    Specimen(
        "another site's film, captured",
        site(extra=f"<iframe src={OTHER}/videos/7></iframe>"),
        other={"/videos/7": page("<video src=/7.mp4></video>"), "/7.mp4": FILM},
    ),
    Specimen(
        "compressed, in Japanese, with a feed",
        {
            "/": zipped(
                Reply(
                    "<title>図書館</title><p>選挙の記録を集めています<a href=/feed>feed</a>".encode("shift_jis"),
                    "text/html; charset=shift_jis",
                )
            ),
            "/feed": xml("<rss><channel><title>x</title></channel></rss>"),
        },
    ),
    Specimen(
        "redesigned and growing", site(7, "<style>p { margin: 0 }</style>", at=50), earlier=[site(4), site(5, at=9)]
    ),
]


def answer(pages, request, other_origin):
    found = pages.get(request.target) or next(
        (reply for path, reply in pages.items() if path.endswith("*") and request.target.startswith(path[:-1])),
        NOT_FOUND,
    )
    reply = found(request) if callable(found) else found
    headers = {name: value.replace(OTHER, other_origin) for name, value in reply.headers.items()}
    return Reply(
        reply.body.replace(OTHER.encode(), other_origin.encode()), reply.type, reply.status, headers, reply.sent
    )
