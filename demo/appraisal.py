"""The demo's advice: earlier captures to measure change by, two sources, and live checks on the fictional sites
alone."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from acquisition.content import read_body
from appraisal.analysis.pages import MAX_BYTES
from appraisal.analysis.resource_samples import draw_resources
from appraisal.discovery import explorations, suggestions
from appraisal.live_checks import archivability, liveness
from appraisal.models import Exploration, Source
from appraisal.sources import actions
from collection.models import Collection, Site
from core.web.spreadsheets import csv_text
from demo.imports import Response, import_responses

_LOOPBACK = "http://127.0.0.1:"
_HEADLINES = ("Nominations open", "A third name on the ballot", "The debate is fixed", "Postal votes go out")
# The headline of each site at four earlier captures, and the days between those.
_HISTORIES = {"The Daily Fiction": ((0, 1, 2, 3), 1), "Friends of Imaginary Rivers": ((0, 0, 0, 0), 30)}
_POSTS = (
    ("madeup_mo", 1, "The recount is on. The board has the details", "Exampleton Board of Elections"),
    ("pretend_pat", 2, "Recount tomorrow! Observers wanted", "Exampleton Board of Elections"),
    ("fictional_fran", 5, "What a recount means, from the board", "Exampleton Board of Elections"),
    ("pretend_pat", 30, "Mockup wants a recount", "Mockup, Minerva"),
    ("madeup_mo", 3, "Lovely day by the river", "Friends of Imaginary Rivers"),
)


def add_appraisal(collection: Collection) -> None:
    if collection.sources.exists():
        return
    served = collection.sites.filter(url__startswith=_LOOPBACK)
    sites = {site.producer.name: site for site in served.select_related("producer")}
    now = timezone.now()
    import_responses(collection, "earlier-captures.warc.gz", _earlier_captures(sites, now))
    feed = f"{sites['The Daily Fiction'].url}feed.xml"
    actions.save_feed(
        Source(collection=collection, url=feed, minutes=Source.Every.HOUR, keywords="vote, poll, governor")
    )
    posts = [(by, now - timedelta(hours=ago), f"{text} {sites[name].url}news.html") for by, ago, text, name in _POSTS]
    export = "".join(csv_text([("author", "date", "text"), *posts])).encode()
    actions.add_export(Source(collection=collection, name="Posts about the recount", keywords="recount"), export)
    suggestions.refresh(collection)
    draw_resources(collection, None, 30, "type", seed=2002)
    archivability.ask_for(sites["Ferry Voters' Notebook"])
    liveness.ask_for(liveness.archived_sites(collection) & served)
    if all(url.startswith(_LOOPBACK) for url in explorations.starts_of(collection, 1000, 0)):
        explorations.start(Exploration(collection=collection, budget=60))


def _earlier_captures(sites: dict[str, Site], now: datetime) -> Iterator[Response]:
    """Yield two sites' front pages, in which both still link to a candidate."""
    friend = f'<a href="{sites["Specimen, Spencer"].url}">Spencer Specimen</a>'
    for name, (headlines, days) in _HISTORIES.items():
        files = list(_front_page(sites[name]))
        for back, headline in zip(range(len(headlines), 0, -1), headlines, strict=True):
            at = now - timedelta(days=back * days)
            news = f"<main><p>{at:%A %d %B %Y}. {friend}</p><h2>{_HEADLINES[headline]}</h2>".encode()
            for url, content_type, content in files:
                yield at, url, content_type, content.replace(b"<main>", news)


def _front_page(site: Site) -> Iterator[tuple[str, str, bytes]]:
    resources = site.captures.earliest("captured_at").resources
    for path in ("", "site.css", "emblem.svg"):
        yield site.url + path, *read_body(resources.filter(url=site.url + path)[0], MAX_BYTES)
