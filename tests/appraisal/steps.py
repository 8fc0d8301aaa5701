import threading
from datetime import timedelta
from types import SimpleNamespace

from django.conf import settings

from appraisal.discovery import explorations, suggestions
from appraisal.live_checks import live_jobs
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Exploration
from collection.lifecycle import update_collection
from crawler.engine import Engine
from crawler.frontier import Hop
from crawler.politeness import LocalGate
from tests.support import make
from tests.support.stored import ELECTION_DAY, stored_capture

FLOOD = "The river flood broke the levee. Volunteers carry sandbags, and the shelter takes evacuated families."
COOKING = "Whisk butter, sugar and flour for the pastry. Bake the apple tart with cinnamon, cream and almonds."


def without_pauses(collection):
    update_collection(collection, None, default_profile=make.WITHOUT_PAUSES)
    return collection


def run_due_jobs(gate=None):
    """All that are due, in this thread, as a crawl worker would."""
    context = JobContext(gate or LocalGate(), threading.Event(), threading.Event())
    for lane in live_jobs.LANES:
        while job := live_jobs.claim(lane):
            lane.run(job, context)
            job.ours().update(lease_until=None, tries=0)


def link(url, text, before="", after=""):
    return f'<p>{before} <a href="{url}">{text}</a> {after}</p>'


def archived(collection, name, *links, text=FLOOD, days=0):
    """A capture of NAME.example, whose front page has these links."""
    url = f"http://{name}.example/"
    site = collection.sites.filter(url=url).first() or make.approved_site(collection, url, name.title())
    return stored_capture(site, {url: f"<p>{text}</p>{''.join(links)}"}, ELECTION_DAY + timedelta(days=days))


def suggested(collection):
    suggestions.refresh(collection)
    return list(suggestions.undecided(collection))


def score_suggestions(collection, web):
    """How many of the first 20 are on topic: as ranked, and by the number of linking sites alone."""
    for site in web.of_kind("collected"):
        make.capture(make.approved_site(collection, web.url(site)))
    found = suggested(collection)
    by_links = sorted(found, key=lambda one: -one.linker_count)
    return [sum(web.kind_of(one.url) == "planted" for one in ranked[:20]) for ranked in (found, by_links)]


def score_exploring(collection, web, budget, folder):
    """For best first and then breadth first: the on-topic pages, and those of them outside the collection."""

    def score():
        counts = web.pages_served("collected", "planted"), web.pages_served("planted")
        web.server.log.clear()
        return counts

    def observe(candidate, exchange, found):
        seen.append(candidate.url)
        if len(seen) >= budget:
            engine.stop()

    web.server.log.clear()
    exploration = explorations.start(Exploration(collection=collection, budget=budget))
    run_due_jobs()
    best_first, seen = score(), []
    in_order = SimpleNamespace(
        observe=observe, rank=lambda _candidate, link: 0 if link.hop == Hop.LINK and "/share" not in link.url else None
    )
    engine = Engine(explorations.settings_for(exploration), folder, "wide", guard=settings.NETWORK_GUARD, rank=in_order)
    engine.run()
    return best_first, score()
