from catalog.fulltext.indexer import index_all
from catalog.models import TextCopy
from tests.support.content_routes import API, PUBLIC_PAGES, WORD, Reveal


def indexed(shows):
    """Whatever the capture's state, so that only the decision can hide it."""

    def after_indexing(client, capture):
        if not TextCopy.objects.exists():
            index_all()
        return shows(client)

    return after_indexing


REVEALS = [
    Reveal(
        "catalog:search", PUBLIC_PAGES, indexed(lambda c: "No page matches" not in c.get(f"/search/?q={WORD}").text)
    ),
    Reveal("api:text-pages", API, indexed(lambda c: c.get(f"/api/v1/search/pages/?q={WORD}").json()["count"] > 0)),
    Reveal(
        "catalog:search_chart", PUBLIC_PAGES, indexed(lambda c: "<circle" in c.get(f"/search/chart/?q={WORD}").text)
    ),
    Reveal("api:text-chart", API, indexed(lambda c: bool(c.get(f"/api/v1/search/chart/?q={WORD}").json()["series"]))),
]
