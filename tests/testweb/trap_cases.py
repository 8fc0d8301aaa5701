"""Further kinds of trap, and large real sites that look like traps and must survive."""

from __future__ import annotations

import itertools
import random
import zlib
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

from tests.testweb.casebook import GIF, Case, page, prose, redirect
from tests.testweb.wire import NOT_FOUND, Reply, Request

FACETS = {
    "colour": ["red", "green", "blue", "black"],
    "size": ["small", "medium", "large"],
    "cloth": ["wool", "cotton", "silk"],
    "maker": ["acme", "apex", "zenith"],
    "season": ["summer", "winter", "spring"],
}
ITEMS = 120
_chance = random.Random(1)
_visitors = itertools.count(10_000)


def robots(site: str) -> Reply:
    return NOT_FOUND


def links(*targets: str) -> str:
    return "".join(f'<a href="{target}">go</a>' for target in targets)


def onward(address: str, number: int) -> str:
    return links(*(f"{address}{min(number + step, ITEMS)}" for step in (1, 10)))


def number_for(text: str) -> int:
    return zlib.crc32(text.encode())


def tail(request: Request) -> str:
    """What follows the case's folder."""
    return request.target.split("/", 2)[2]


def query(request: Request) -> dict[str, str]:
    return dict(parse_qsl(request.target.partition("?")[2]))


def footer() -> str:
    """Differs every time."""
    noise = _chance.random()
    return f"<p>You are visitor {next(_visitors)}. Made in {noise:.4f} seconds.<img src='/p.gif?r={noise}'>"


def diary(request: Request) -> Reply:
    """Dates in the path, a real event every few months of one year, and an export of each day."""
    name = tail(request)
    if name.startswith("event/"):
        return page(f"<p>{prose(int(name[6:]) + 500)}")
    if name.endswith(".ics"):
        return Reply(f"BEGIN:VCALENDAR\nDTSTART:{name.replace('/', '')}\nEND:VCALENDAR".encode(), "text/calendar")
    day = date(*map(int, name.split("/"))) if name else date(2002, 11, 4)
    weeks = (f"/diary/{day + timedelta(step):%Y/%m/%d}" for step in (-7, 7))
    event = links(f"/diary/event/{day.month}") if day.year == 2002 and day.day < 8 and day.month % 2 else ""
    return page(f"<h1>Week of {day:%A, %d %B %Y}</h1>{event}{links(*weeks, f'/diary/{day:%Y%m%d}.ics')}{footer()}")


def polish_calendar(request: Request) -> Reply:
    stamp = int(query(request).get("t", 1_036_000_000))
    months = "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień"
    heading = f"Wydarzenia w miesiącu {months.split()[stamp // 2_600_000 % 12]} {1970 + stamp // 31_200_000}"
    return page(f"<h1>{heading}</h1>{links(f'?t={stamp - 2_600_000}', f'?t={stamp + 2_600_000}')}")


def shelf(chosen: dict[str, str], folder: str) -> str:
    """Some of twenty products, by the filters chosen."""
    shown = random.Random(str(sorted(chosen.items()))).sample(range(20), max(0, 20 - 6 * len(chosen)))
    products = "".join(f'<li><a href="/{folder}/item-{n}">{prose(n + 700)[:40]}</a> ${n * 37 + 99}.95' for n in shown)
    return f"<h1>Showing {len(shown)} of 20 for {', '.join(chosen.values())}</h1>{products}"


def filters(request: Request) -> Reply:
    if tail(request).startswith("item-"):
        return page(prose(int(tail(request)[5:]) + 800))
    chosen = query(request)
    more = (f"?{urlencode(chosen | {name: value})}" for name, values in FACETS.items() for value in values)
    return page(shelf(chosen, "filters") + links(*more))


def path_filters(request: Request) -> Reply:
    if tail(request).startswith("item-"):
        return page(prose(int(tail(request)[5:]) + 900))
    words = tail(request).split("/")[:-1]
    chosen = dict(zip(words[::2], words[1::2], strict=True))
    more = (f"{name}/{value}/" for name, values in FACETS.items() if name not in chosen for value in values)
    return page(shelf(chosen, "path-filters") + links(*more))


def forum(request: Request) -> Reply:
    asked = query(request)
    if "t" not in asked and "p" not in asked:
        return page(links(*(f"topic.php?t={n}{view}" for n in range(40) for view in ("&view=print", ""))))
    if tail(request).startswith("antwort"):
        return page("<p>Bitte melden Sie sich an")
    if tail(request).startswith("posting"):
        return redirect(f"login.php?p={asked['p']}")
    topic = int(asked["t"]) if "t" in asked else int(asked["p"]) // 5
    title, posts = prose(topic + 1000)[:30], range(topic * 5, topic * 5 + 5)
    text = "".join(f"<p>{prose(post + 2000)}" for post in sorted(posts, reverse="sort" in asked))
    if "view" in asked:
        return page(f"<h1>Printable version of {title}</h1>{text}")
    views = (f"{script}p={post}" for post in posts for script in ("topic.php?", "posting.php?mode=quote&", "antwort?"))
    return page(f"<h1>{title}</h1>{text}{links(*views, f'topic.php?t={topic}&sort=new')}")


def blog(request: Request) -> Reply:
    name = tail(request).partition("/")[0]
    if not name:
        return page(links(*(f"on-the-{a}-{b}/" for a in FACETS for b in FACETS)))
    heading = (
        f"<h3>Leave a reply to comment {query(request)['replytocom']}</h3>" if "replytocom" in query(request) else ""
    )
    views = (f"/blog/{name}/?replytocom={number_for(name) % 9999}{n}" for n in range(20))
    return page(f"<p>{prose(number_for(name))}{heading}{links(*views, f'/blog/{name}/print/')}{footer()}")


def with_token(folder: str, spelling: str):
    def handler(request: Request) -> Reply:
        name = next((word for word in FACETS if word in request.target), "home")
        targets = (spelling.format(name=word, token=f"{_chance.getrandbits(96):024x}") for word in FACETS)
        return page(
            f"<p>All about {name} in {folder}, {prose(number_for(name + folder))}"
            f"{links(*(f'/{folder}/{t}' for t in targets))}{footer()}"
        )

    return handler


def not_found_with_menu(request: Request) -> Reply:
    menu = links(*(f"{name}/" for name in FACETS)).encode()
    return Reply(menu, status="404 Not Found" if tail(request) else "200 OK")


def on_disk(markup: str) -> Reply:
    body = markup.encode()
    return Reply(body, headers={"ETag": f'"3dc7a000-{len(body):x}"', "Last-Modified": "Tue, 05 Nov 2002 10:40:00 GMT"})


def folder_within_itself(request: Request) -> Reply:
    """One file on disk, reached through symbolic links."""
    return on_disk(f"<p>{prose(77)}{links(*(f'{name}/' for name in FACETS))}")


def files_with_a_print_script(request: Request) -> Reply:
    if number := query(request).get("page"):
        return page(f"<h1>For printing</h1><p>{prose(int(number) + 5000)}")
    if number := tail(request):
        return on_disk(f"<p>{prose(int(number) + 5000)}{links(f'print.php?page={number}')}")
    return on_disk(links(*map(str, range(50))))


def maze(request: Request) -> Reply:
    return page("<p>Keep going" + links(*("/maze/" + "".join(_chance.choices("abcdefghij", k=6)) for _ in range(3))))


def gallery(request: Request) -> Reply:
    """A chain of pages with no text of their own."""
    number = int(query(request).get("n", 0))
    if tail(request).startswith("photo"):
        return Reply(GIF + b"%d" % number, "image/gif")
    return page(f'<p>Photo {number}<img src="photo?n={number}">{onward("view?n=", number)}')


def plain_items(request: Request) -> Reply:
    if number := query(request).get("id"):
        return page(f"<h1>Item {number}</h1>")
    return page("<p>Every item that we hold" + links(*(f"?id={n}" for n in range(1, ITEMS))))


def bare_lists(request: Request) -> Reply:
    """Lists with nothing but links, each to one real page."""
    asked = query(request)
    if "id" in asked:
        return page(prose(int(asked["id"]) + 3000))
    number = int(asked.get("page", 0))
    return page(onward("?page=", number) + links(f"?id={number}"))


def results(request: Request) -> Reply:
    """A chain of tables that differ only in their numbers."""
    number = int(query(request).get("precinct", 0))
    chance = random.Random(number)
    rows = "".join(f"<tr><td>{name}<td>{chance.randint(100, 900)}<td>{chance.random():.1%}" for name in FACETS)
    return page(f"<table>{rows}</table>{onward('?precinct=', number)}")


def withdrawn(request: Request) -> Reply:
    """A long run of withdrawn records, and then real ones."""
    if number := query(request).get("id"):
        return page("<p>Withdrawn" if int(number) < 60 else prose(int(number) + 4000))
    return page("<p>Our records in order" + links(*(f"?id={n}" for n in range(ITEMS))))


def hashed_items(request: Request) -> Reply:
    if key := query(request).get("sid"):
        return page(prose(number_for(key + tail(request)[:4])))
    return page(links(*(f"{script}?sid={n * 7919:032x}" for n in range(40) for script in ("story", "comments"))))


def cases(site: str, cdn: str, other: str) -> list[Case]:
    products = [f"item-{n}" for n in range(20)]
    sections = [f"{name}*" for name in FACETS]
    return [
        Case("diary", {"*": diary}, [f"event/{month}" for month in (7, 9, 11)], budget=250),
        Case("polish", {"*": polish_calendar}, [""], budget=80),
        Case("filters", {"*": filters}, [*products, "?colour=red", "?season=spring"], budget=200),
        Case("path-filters", {"*": path_filters}, [*products, "colour/red/", "season/spring/"], budget=200),
        Case("forum", {"*": forum}, [f"topic.php?t={n}" for n in range(40)], budget=220),
        Case("blog", {"*": blog}, [f"on-the-{a}-{b}/" for a in FACETS for b in FACETS], budget=90),
        Case("jsession", {"*": with_token("jsession", "{name}.jsp;jsessionid={token}")}, sections, budget=10),
        Case("own-session", {"*": with_token("own-session", "{name}?visit={token}")}, sections, budget=25),
        Case("path-session", {"*": with_token("path-session", "{token}/{name}")}, budget=25),
        Case(
            "relative",
            {
                "*": lambda request: (
                    page(f"<img src=a.gif>{links(*(f'{name}/' for name in FACETS))}")
                    if request.target[-1] == "/"
                    else Reply(GIF, "image/gif")
                )
            },
            ["size/"],
            budget=150,
        ),
        Case("error-pages", {"*": not_found_with_menu}, [""], budget=150),
        Case("linked-folders", {"*": folder_within_itself}, [""], budget=150),
        Case("files", {"*": files_with_a_print_script}, [str(n) for n in range(50)], budget=75),
        Case("maze", {"*": maze}, [""], budget=200),
        Case("gallery", {"*": gallery}, [f"photo?n={n}" for n in range(ITEMS)]),
        Case("plain-items", {"*": plain_items}, [f"?id={n}" for n in range(1, ITEMS)]),
        Case("bare-lists", {"*": bare_lists}, [f"?id={n}" for n in range(ITEMS)]),
        Case("results", {"*": results}, [f"?precinct={n}" for n in range(1, ITEMS)]),
        Case("withdrawn", {"*": withdrawn}, [f"?id={n}" for n in range(60, ITEMS)]),
        Case("hashed-items", {"*": hashed_items}, [f"story?sid={n * 7919:032x}" for n in range(40)]),
    ]
