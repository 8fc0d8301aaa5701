"""Starting, running and stopping exploring crawls."""

import random
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.links.site_matching import SiteMatcher
from appraisal.analysis.pages import MAX_BYTES
from appraisal.discovery import suggestions
from appraisal.discovery.focused_crawl import PatientGate, Scout, Window
from appraisal.discovery.topics import lessons_of, topic_of
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Exploration, SharedLink
from appraisal.sources import shared_links
from collection.models import Collection, Site
from collection.profiles.crawl_settings import user_agent, usual_profile
from collection.profiles.rules import exclusions_of
from crawler.engine import Engine
from crawler.settings import Rule, Settings

State = Exploration.State

STARTS_SHARE = 4  # at most a quarter of the budget goes on the pages where it starts
MAX_HOPS = 10
MAX_ATTEMPTS = 4
LAST_PRIORITY = 100  # at a host, every capture goes first


def start(exploration: Exploration) -> Exploration:
    """Check and save a new exploration, which makes it due at once."""
    collection = exploration.collection
    first, last = exploration.published_from, exploration.published_until
    if first and last and last < first:
        raise ValidationError({"published_until": _("This is before the first date.")})
    if collection.closed_at:
        raise ValidationError(_("This collection is closed."))
    if collection.explorations.filter(state__in=Exploration.UNDER_WAY).exists():
        raise ValidationError(_("An exploring crawl is already running. Wait for it, or stop it."))
    if not starts_of(collection, 1, 0):
        raise ValidationError(_("There is nowhere to start from. First approve a site or add a source."))
    exploration.due_at = timezone.now()
    exploration.save()
    return exploration


def stop(exploration: Exploration) -> None:
    """Stop the crawl, and keep what it has found."""
    row = Exploration.objects.filter(pk=exploration.pk, state__in=Exploration.UNDER_WAY)
    row.update(is_stopping=True)
    row.filter(lease_until=None).update(state=State.STOPPED, due_at=None)


def new_sites_of(exploration: Exploration) -> list[dict[str, Any]]:
    """Return the new sites that have a page on topic, those with the most such pages first."""
    shown = ("url", "title", "published_on", "pages", "on_topic")
    finds = ((key, find) for key, find in exploration.finds.items() if find["on_topic"] and not find["is_held"])
    rows = [{"site": key} | {name: find[name] for name in shown} for key, find in finds]
    return sorted(rows, key=lambda row: (-row["on_topic"], row["site"]))


def starts_of(collection: Collection, limit: int, seed: int) -> list[str]:
    """Return the sources' best links and the seeds. Where there are too many seeds, each crawl draws others."""
    links = shared_links.ranked_links(collection).filter(problem="").exclude(state=SharedLink.State.DISMISSED)
    shared = list(links.values_list("url", flat=True)[:limit])
    seeds = list(collection.seeds.current().filter(site__state=Site.State.APPROVED).values_list("url", flat=True))
    drawn = random.Random(seed).sample(seeds, min(len(seeds), limit - min(len(shared), limit // 2)))
    return list(dict.fromkeys([*shared[: limit - len(drawn)], *drawn]))


def settings_for(exploration: Exploration) -> Settings:
    """Return settings that fetch pages anywhere on the web, without their embedded files."""
    collection = exploration.collection
    anywhere = Rule(action="include", kind="pattern", value="^http", source="collection")
    return Settings(
        starts_of(collection, max(1, exploration.budget // STARTS_SHARE), exploration.pk),
        rules=[*exclusions_of(collection.pk), anywhere],
        engine="plain",
        max_hops=MAX_HOPS,
        max_embed_hops=0,
        max_file_bytes=MAX_BYTES,
        max_fetch_seconds=30,
        stall_seconds=15,
        max_tries=1,
        max_urls=4 * exploration.budget,  # with robots.txt files and redirects
        delay=0,  # see PatientGate
        user_agent=user_agent(),
    )


def run(exploration: Exploration, context: JobContext) -> None:
    collection = exploration.collection
    if exploration.is_stopping or exploration.attempt > MAX_ATTEMPTS:
        message = "" if exploration.is_stopping else _("It was interrupted too often. The server's log may say why.")
        exploration.ours().update(state=State.FAILED if message else State.STOPPED, message=message, due_at=None)
        return
    exploration.ours().update(state=State.RUNNING)
    topic = topic_of(collection, lessons_of(collection), exploration.keywords)
    window = Window(exploration.published_from, exploration.published_until)
    scout = Scout(topic, SiteMatcher(collection), window, exploration.budget)
    gate = PatientGate(context.gate, usual_profile(collection, None).delay)
    with TemporaryDirectory(prefix="gleanery-exploring-") as folder, ThreadPoolExecutor(1) as crawling:
        options: dict[str, Any] = {"guard": settings.NETWORK_GUARD, "gate": gate, "priority": LAST_PRIORITY}
        engine = Engine(settings_for(exploration), Path(folder), "exploring", rank=scout, **options)
        scout.stop, scout.exclude = engine.stop, engine.exclude
        crawl = crawling.submit(engine.run)
        try:
            while wait([crawl], 1).not_done and not context.cancel.is_set():
                if not exploration.ours().filter(is_stopping=False).update(**_counts(scout)):
                    break
        finally:
            engine.stop()
        outcome = crawl.result()
    if context.leaving.is_set():
        exploration.ours().update(state=State.WAITING)
        return
    is_spent = scout.pages >= exploration.budget
    state = State.STOPPED if outcome.interrupted and not is_spent else State.FINISHED
    message = ""
    if outcome.limit == "disk" or (not scout.finds and state == State.FINISHED):
        problem = next((seed.problem for seed in outcome.seeds if seed.problem), outcome.problem)
        state, message = State.FAILED, _("None of its starting pages could be read. %s") % problem
    elif state == State.FINISHED and not is_spent:
        message = _("It ran out of links to follow before it reached the maximum number of pages.")
    finds = {key: asdict(find) for key, find in scout.finds.items()}
    exploration.ours().update(state=state, message=message, finds=finds, due_at=None, **_counts(scout))
    suggestions.learn(collection)


def _counts(scout: Scout) -> dict[str, int]:
    return {
        "page_count": scout.pages,
        "on_topic_count": scout.on_topic,
        "outside_window_count": scout.outside_window,
        "site_count": sum(bool(find.on_topic) and not find.is_held for find in list(scout.finds.values())),
    }
