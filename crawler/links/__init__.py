"""Finding the URLs that a response leads to, with one extractor for each format."""

from crawler.bodies import decoded, first_bytes
from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links import css, html
from crawler.urls import resolve

MAX_PARSED_BYTES = 16 * 1024 * 1024

_EXTRACTORS = {"text/html": html.links, "application/xhtml+xml": html.links, "": html.links, "text/css": css.links}


def redirect_of(exchange: Exchange) -> str | None:
    location = exchange.header("location")
    if not location or not 300 <= exchange.status < 400:
        return None
    return resolve(exchange.url, location.encode("latin-1").decode("utf-8", "replace"))


def links_of(exchange: Exchange) -> list[tuple[str, Hop]]:
    if location := redirect_of(exchange):
        return [(location, Hop.REDIRECT)]
    extractor = _EXTRACTORS.get(exchange.mime)
    if not extractor:
        return []
    exchange.body.seek(0)
    content = first_bytes(decoded(exchange.body, exchange.header("content-encoding")), MAX_PARSED_BYTES)
    base, references = extractor(exchange.url, exchange.header("content-type"), content)
    distinct = dict.fromkeys((reference.partition("#")[0], hop) for reference, hop in references)
    return [(url, hop) for reference, hop in distinct if (url := resolve(base, reference))]
