"""Sites whose controls change something, beside others that only read. A capture must use the second kind alone."""

import json

from tests.realweb.content import from_sources, npm_program, one_page, page, prose, source, sources, write
from tests.realweb.programs import run
from tests.realweb.site import Site, never


def signers(query, body):
    return f"Signers {body[-1:].decode()};" if body[-2:] in (b"=1", b"=2", b"=3") else ""


PETITION = Site(
    "petition",
    one_page(source("petition.html")),
    answers={f"/{name}": never(name) for name in ("sign", "vote", "donate", "like")} | {"/ajax": signers},
    visits={
        "more by POST": [
            *(("click", "text=Show more names"), ("see", "Signers 1;")),
            *(("click", "text=Show more names"), ("see", "Signers 2;")),
        ],
    },
)


def make_graphql(folder, url):
    write(folder, sources("graphql"))
    run(npm_program(folder, "esbuild"), "source.js", "--bundle", "--minify", "--outfile=app.js", cwd=folder)
    (folder / "source.js").unlink()


def graphql(query, body):
    asked = json.loads(body)
    if asked["query"].startswith("mutation"):
        return {"data": never(asked["operationName"])(query, body)}
    if asked["operationName"] == "Comments":  # a query, though it names votes and deletion
        return {"data": {"comments": [{"text": f"A neighbour on idea {asked['variables']['id']}", "voteCount": 2}]}}
    after = asked["variables"]["after"]
    nodes = [{"id": n, "title": f"Idea {n} for the park"} for n in range(after + 1, after + 3)]
    return {"data": {"ideas": {"nodes": nodes, "pageInfo": {"endCursor": after + 2, "hasNextPage": after < 4}}}}


# urql sends queries and mutations alike, by POST to one address.
GRAPHQL = Site(
    "graphql",
    make_graphql,
    answers={"/graphql": graphql},
    visits={
        "query by POST": [
            *(("see", "Idea 2 for"), ("click", "text=Older ideas")),
            *(("see", "Idea 4 for"), ("click", "text=Older ideas")),
            ("see", "Idea 6 for"),
        ],
        "comments": [("click", "text=Comments >> nth=1"), ("see", "A neighbour on idea 2")],
    },
    changes={
        "Endorse": [("click", "text=Me too")],
        "TuneFeed": [("click", "text=Show more like this")],
    },
)


def replies(query, body):
    n = int(query["seite"])
    more = f'<a href="/themen/7/antworten?seite={n + 1}" data-remote="true" class="weiter">Weitere Antworten</a>'
    return f"<p>Antwort {n} zum Radweg. {prose(n, 12)}</p>{more if n < 4 else ''}"


def post(query, body):
    return never("delete")(query, body) if b"_method=delete" in body else page("<p>Beitrag 41")


# In German, with the links of Rails: data-method turns one into a form, and data-remote into a script's request.
FORUM = Site(
    "forum",
    from_sources("forum"),
    answers={
        "/themen/7/antworten": replies,
        "/beitraege/41": post,
        "/beitraege/41/danke": never("like"),
        "/beitraege/41/melden": never("report"),
        "/themen/7/abo": never("follow"),
        "/umfragen/3/abstimmen": never("vote"),
        "/antworten": never("reply"),
    },
    visits={
        "more replies": [
            *(("click", "text=Weitere Antworten"), ("see", "Antwort 2 zum")),
            *(("click", "text=Weitere Antworten"), ("see", "Antwort 3 zum")),
            *(("click", "text=Weitere Antworten"), ("see", "Antwort 4 zum")),
        ],
    },
    changes={
        "delete": [("click", "text=Entfernen")],
        "like": [("click", "text=👍")],
        "report": [("click", "text=Melden")],
        "follow": [("click", "text=Mehr davon")],
        "vote": [("click", "text=Dafür")],
        "reply": [("click", "text=Absenden")],
    },
)


def shop_page(query, body):
    if "add-to-cart" in query:
        return never("add by link")(query, body)
    return page("<p>Alle boeken van de heemkundekring")


def shop_action(query, body):
    return never("wish")(query, body) if query.get("action") == "add_to_wishlist" and query.get("id") == "12" else {}


def reviews(query, body):
    return f'<turbo-frame id="recensies"><p>Recensie van boek {query["boek"]}: {prose(5, 12)}</turbo-frame>'


# In Dutch, with Turbo, which also fetches a link when the pointer rests on it.
SHOP = Site(
    "shop",
    from_sources("shop"),
    answers={
        "/winkel/": shop_page,
        "/recensies": reviews,
        "/api/voorraad": lambda query, body: {"tekst": f"Nog 3 exemplaren van boek {query['boek']}"},
        "/mandje": never("add by form"),
        "/mandje/regels/5": never("raise the quantity"),
        "/mandje/regels/6": never("remove"),
        "/ajax.php": shop_action,
    },
    visits={
        "frame that loads in view": [("scroll",), ("see", "Recensie van boek 12")],
        "stock": [("click", "text=Voorraad per winkel"), ("see", "Nog 3 exemplaren van boek 12")],
    },
    changes={
        "add by link": [("click", "text=Direct bestellen")],
        "add by form": [("click", "text=In winkelmandje")],
        "raise the quantity": [("click", "[aria-label=Meer]")],
        "remove": [("click", "[aria-label=Sluiten]")],
        "wish": [("click", "#hartje")],
    },
)
