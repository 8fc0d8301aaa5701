"""Lists that a script brings a piece at a time."""

from tests.realweb.content import from_sources, one_page, png, prose, source
from tests.realweb.site import Site


def news(query, body):
    after = int(query.get("after", "c0")[1:])
    items = [{"title": f"Story {n} of the week", "photo": n} for n in range(after, after + 5)]
    return {"items": items, "next": f"c{after + 5}" if after < 20 else None}


REACT = Site(
    "react",
    one_page(
        source("react.html"),
        "react/umd/react.production.min.js",
        "react-dom/umd/react-dom.production.min.js",
        files={f"photos/{n}.png": png(n) for n in range(25)},
    ),
    answers={"/api/news": news, "/api/region": lambda query, body: {"text": f"Offices in the {query['name']}"}},
    visits={
        "first stories": [("see", "Story 4 of the week"), ("picture", "img")],
        "load more": [
            *(("see", "Story 4 of the week"), ("click", "text=Load more")),
            *(("see", "Story 9 of the week"), ("click", "text=Load more")),
            *(("see", "Story 14 of the week"), ("click", "text=Load more")),
            ("picture", "img[src*='/19.png']"),
        ],
        "tab": [("click", "text=South"), ("see", "Offices in the South")],
    },
)


def later_events(page):
    return f'<button hx-get="/events?page={page}" hx-swap=outerHTML>Later events</button>'


def events(query, body):
    n = int(query["page"])
    return f"<p>Meeting {n} at the hall. {prose(n, 12)}</p>{later_events(n + 1) if n < 4 else ''}"


HTMX = Site(
    "htmx",
    one_page(later_events(1), "htmx.org/dist/htmx.min.js"),
    answers={"/events": events},
    visits={
        "later events": [
            *(("click", "text=Later events"), ("see", "Meeting 1 at the hall")),
            *(("click", "text=Later events"), ("see", "Meeting 2 at the hall")),
            *(("click", "text=Later events"), ("see", "Meeting 3 at the hall")),
        ],
    },
)


def donors(query, body):
    start = int(query["start"])
    end = min(start + int(query["length"]), 45)
    rows = [[f"Donor {n} gave", n * 7] for n in range(start, end)]
    return {"draw": int(query["draw"]), "recordsTotal": 45, "recordsFiltered": 45, "data": rows}


DATATABLES = Site(
    "datatables",
    one_page(
        "<table id=t><thead><tr><th>Name<th>Sum</table>"
        "<script>new DataTable('#t', {serverSide: true, ajax: '/donors'})</script>",
        "jquery/dist/jquery.min.js",
        "datatables.net/js/dataTables.min.js",
    ),
    answers={"/donors": donors},
    visits={
        "first page": [("see", "Donor 9 gave")],
        "third page": [
            *(("see", "Donor 9 gave"), ("click", "button.next")),
            *(("see", "Donor 19 gave"), ("click", "button.next")),
            ("see", "Donor 29 gave"),
        ],
    },
)


def sightings(query, body):
    page = int(query["page"])
    return [{"id": n, "text": prose(n, 20)} for n in range(page * 4 - 3, page * 4 + 1) if n <= 32]


def readings(query, body):
    return {"text": f"Gauge reading {int(query['n'])} of the day"}


def scroll_to(label, numbers):
    """Return the steps that scroll until each of these numbered texts has come."""
    return [step for n in numbers for step in (("scroll",), ("see", label.format(n)))]


# The gauge's page is bad input: an endless feed, a button that never runs out, dialogs, a pop-up and a download.
INFINITE_SCROLL = Site(
    "infinite-scroll",
    from_sources("infinite-scroll", {f"birds/{n}.png": png(n) for n in range(1, 33)}),
    answers={"/api/sightings": sightings, "/api/readings": readings},
    most_requests=1000,
    visits={
        "scroll to the end": [*scroll_to("Sighting {} by", range(4, 33, 4)), ("picture", "img[src*='/32.png']")],
        "start of an endless feed": [("open", "gauge.html"), *scroll_to("Gauge reading {} of", (1, 2, 3))],
    },
)
