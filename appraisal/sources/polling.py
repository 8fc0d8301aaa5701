"""A source's job: reading its feed, and following its links to where they lead."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from appraisal.analysis.pages import read_page
from appraisal.live_checks.http_client import JobContext, LiveClient, client_for, trouble_in
from appraisal.models import Mention, SharedLink, Source
from appraisal.sources import feeds, shared_links
from appraisal.sources.posts import clean_link
from collection.profiles import Profile
from collection.profiles.crawl_settings import usual_profile
from core.jobs import enqueue_on_commit
from crawler.statuses import Cancelled, FetchError, Status

VISITING_SECONDS = 60  # then other sources get their turn
TITLE_BYTES = 64 * 1024
SLOWEST_RETRY = timedelta(hours=6)
State = Source.State


def run(source: Source, context: JobContext) -> None:
    collection, began = source.collection, timezone.now()
    if source.is_paused or collection.closed_at or collection.has_ended:
        source.ours().update(due_at=None if source.is_paused else began + timedelta(hours=1))
        return
    # A profile's reason for ignoring robots.txt covers the collection's sites, and not the rest of the web.
    with client_for(collection.pk, Profile(delay=usual_profile(collection, None).delay), context) as client:
        if source.url and (not source.tried_at or began >= _next_reading(source)):
            results = _read(source, client)
            if context.leaving.is_set():
                return
            vars(source).update(results | {"tried_at": began})
            source.ours().filter(url=source.url).update(**results, tried_at=began)
        with suppress(Cancelled):
            _visit_links(source, client, context)
    if _unvisited(source).exists():  # it is due again at once, for its links alone
        due: datetime | None = timezone.now()
    else:
        due = _next_reading(source) if source.url else None
    source.ours().filter(due_at=source.due_at).update(due_at=due)  # unless a curator has asked for more, or paused it
    if source.daily_cap:
        enqueue_on_commit("appraisal.tasks.admit_links")


def _next_reading(source: Source) -> datetime:
    usual = timedelta(minutes=source.minutes)
    wait = max(usual, min(usual * 2 ** min(max(source.failures - 2, 0), 10), SLOWEST_RETRY))
    return (source.tried_at or timezone.now()) + wait


def _read(source: Source, client: LiveClient) -> dict[str, Any]:
    """Read the feed and store its posts. Return the changes to make to the source."""

    def failed(state: str, message: str) -> dict[str, Any]:
        return {"state": state, "message": message, "failures": source.failures + 1, "validators": {}}

    try:
        arrival = client.follow(source.url, feeds.MAX_BYTES, source.validators)
    except FetchError as error:
        if error.status == Status.PROXY:  # which is not held against the feed
            return {"message": str(error)}
        is_forbidden = error.status in (Status.ROBOTS, Status.EXCLUDED, Status.BLOCKED)
        return failed(State.FORBIDDEN if is_forbidden else State.DEAD, trouble_in(error, client.reached))
    except Cancelled as error:
        return failed(State.DEAD, trouble_in(error, source.url))
    exchange = arrival.exchange
    good = {"state": State.READ, "message": "", "failures": 0, "read_at": timezone.now()}
    if exchange.status == 304 and source.validators:
        return good
    if not arrival.is_good:
        state = State.FORBIDDEN if exchange.status in (401, 403) else State.DEAD
        return failed(state, _("The server answered with the error %d.") % exchange.status)
    if len(arrival.content) >= feeds.MAX_BYTES:
        return failed(State.MALFORMED, _("The file is larger than 10 MB, which is too large for a feed."))
    try:
        feed = feeds.read_feed(arrival.url, arrival.content)
    except feeds.MalformedFeedError as error:
        return failed(State.MALFORMED, str(error))
    shared_links.store_posts(source, feed.posts)
    if feed.title:
        source.ours().filter(name="").update(name=feed.title)
    if feed.damage:
        saved = _("Posts that could still be read: %d.") % len(feed.posts)
        return good | {"state": State.MALFORMED, "message": f"{feed.damage} {saved}", "validators": {}}
    asking = {"If-None-Match": exchange.header("etag"), "If-Modified-Since": exchange.header("last-modified")}
    usable = {name: value for name, value in asking.items() if value and value.isascii() and value.isprintable()}
    return good | {"validators": usable}


def _unvisited(source: Source) -> QuerySet[SharedLink]:
    """Return the links to follow. A short one counts even if its post does not match, since its target may."""
    mentions = Mention.objects.filter(source=source, link=OuterRef("pk"))
    wanted = Q(Exists(mentions), is_short=True) | Q(Exists(mentions.filter(matches=True)))
    return SharedLink.objects.filter(wanted, collection=source.collection_id, state="open", visited_at=None)


def _visit_links(source: Source, client: LiveClient, context: JobContext) -> None:
    deadline = time.monotonic() + VISITING_SECONDS
    for link in _unvisited(source).order_by("-heat", "pk")[:500]:
        title = problem = ""
        try:
            arrival = client.follow(link.url, TITLE_BYTES)
            if arrival.is_good:
                title = read_page(arrival.url, arrival.html).title
            else:
                problem = _("The page answered with the error %d.") % arrival.exchange.status
        except FetchError as error:
            problem = trouble_in(error, client.reached)
        except Cancelled as error:
            if context.leaving.is_set():
                raise
            problem = trouble_in(error, client.reached)
        shared_links.settle(link, _meant(link, client.reached), title, problem)
        if time.monotonic() > deadline or context.cancel.is_set():
            return


def _meant(link: SharedLink, reached: str) -> str:
    """Return where a link leads. Many articles redirect to one consent or sign-in page, and must stay apart."""
    is_gateway = any(word in reached.lower().partition("?")[0] for word in ("consent", "login", "signin", "sign_in"))
    is_front_page = not link.is_short and reached.count("/") == 3 and reached.endswith("/")
    return link.url if is_gateway or is_front_page else clean_link(reached) or link.url
