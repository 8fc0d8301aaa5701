"""Pages and PDF files to search."""

from catalog.fulltext.indexer import index_all
from tests.testweb.wire import Reply


def page(title, body):
    return f"<meta charset=utf-8><title>{title}</title><p>{body}"


def pdf(text, title="", kind="application/pdf"):
    stream = f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET"
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{font}>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        f"<</Title({title})>>",
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return Reply(f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 5 0 R>>\n%%EOF".encode(), type=kind)


def answer(client, words="", **filters):
    index_all()
    return client.get("/api/v1/search/pages/", {"q": words, **filters}).json()


def paths(client, words="", **filters):
    return [hit["url"].partition(".example/")[2] for hit in answer(client, words, **filters)["results"]]


def marked(hit):
    return "".join(f"[{part['text']}]" if part["is_match"] else part["text"] for part in hit["snippet"])
