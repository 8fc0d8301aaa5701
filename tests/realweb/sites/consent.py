"""Content that waits for a reader's consent."""

from tests.realweb.content import from_sources, one_page, png, source
from tests.realweb.site import Site

COOKIE_CONSENT = Site(
    "consent",
    one_page(
        source("consent.html"),
        "vanilla-cookieconsent/dist/cookieconsent.css",
        "vanilla-cookieconsent/dist/cookieconsent.umd.js",
    ),
    answers={"/embed/speech": lambda query, body: "<p>The speech in full"},
    visits={
        "embed behind the wall": [
            ("click", "text=Accept all"),
            ("inside", "#slot iframe"),
            ("see", "The speech in full"),
        ],
    },
)

AGREE_IN_THE_FRAME = [("inside", "#einwilligung"), ("click", "text=Alle akzeptieren"), ("outside",)]

# In German. The question is in a frame that covers the page, as the large consent services have it.
KLARO = Site(
    "klaro",
    from_sources("klaro"),
    answers={
        "/einbettung": lambda query, body: f"<p>Wahlergebnis im Bezirk {query['bezirk']}",
        "/api/hintergrund": lambda query, body: {"text": f"So wurde im Jahr {query['jahr']} gezählt"},
    },
    visits={
        "embed after consent": [*AGREE_IN_THE_FRAME, ("inside", "#grafik iframe"), ("see", "Wahlergebnis im Bezirk 7")],
        "control under the wall": [*AGREE_IN_THE_FRAME, ("click", "text=Hintergrund"), ("see", "Jahr 2021 gezählt")],
    },
)

# In French. The question and the article are in shadow DOM, and the modules come through an import map.
LIT = Site(
    "lit",
    from_sources("lit", {"photos/crue-12.png": png(12)}),
    answers={"/api/articles/12": lambda query, body: {"titre": "La crue du siècle", "photo": "crue-12"}},
    visits={
        "article after consent": [
            ("click", "text=Tout accepter et fermer"),
            ("see", "La crue du siècle"),
            ("picture", "journal-article img"),
        ],
    },
)
