"""Making a crawl's captures from delivered records."""

from django.db.models import OuterRef, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.agents.overdue import State, give_up_earlier
from acquisition.agents.work import asked, close_finished
from acquisition.captures.timeline import QUIET_FOR
from acquisition.imports.sessions import Sessions, describe_capture
from acquisition.models import Capture, Crawl, WarcImport
from acquisition.schedule.alerts import site_captured
from collection.models import Event
from collection.timeline import note
from core.web.pieces import person
from crawler.scope import MAX_REDIRECTS
from crawler.surt import url_key
from crawler.warc.reader import Found

_DELIVERED = "capture-delivered"


class DeliveredSessions(Sessions):
    """A site has one capture in a crawl, however many files it comes in and however long it took."""

    def __init__(self, source: WarcImport, crawl: Crawl) -> None:
        super().__init__(source)
        self._crawl = crawl
        self._captures: dict[int, int] = {}

    def _find(self, site_id: int, record: Found) -> int:
        if site_id not in self._captures:
            ended = (Capture.State.FINISHED, Capture.State.FAILED)
            earlier = Capture.objects.filter(site=site_id, imports__crawl=self._crawl, state__in=ended).first()
            self._captures[site_id] = earlier.pk if earlier else self._new(site_id)
        return self._captures[site_id]

    def finish(self) -> None:
        last_event = Event.objects.filter(site=OuterRef("site")).values("pk")[:1]
        for capture in self._source.captures.select_related("site").annotate(last_event=Subquery(last_event)):
            was_whole = capture.state == Capture.State.FINISHED
            if not (was_whole or _has_seed(capture)):
                describe_capture(capture, failure=_("The agent's files hold no working page at any of its seeds."))
                continue
            describe_capture(capture)
            if not was_whole:
                self._count(capture)
                self._note(capture, capture.last_event)
        close_finished()

    def _count(self, capture: Capture) -> None:
        """Mark the site's entries as captured.

        If our own workers captured it meanwhile, the crawl keeps their capture.
        """
        entries = asked().filter(crawl=self._crawl, request__site=capture.site_id)
        give_up_earlier(entries)
        entries.exclude(state=State.CAPTURED).update(
            capture=capture, state=State.CAPTURED, reason="", detail="", retry_at=None, awaits_agent=False
        )
        if capture.site.high_priority:
            for site in (capture.site, *capture.site.listings.all()):
                site_captured(site)

    def _note(self, capture: Capture, last_event: int | None) -> None:
        """Note a delivery on the timeline. Repeats are noted once a day, or hourly ones would bury the decisions."""
        agent = self._source.uploaded_by
        run = Event.objects.filter(pk=last_event or 0, kind=_DELIVERED, actor=agent, at__gt=timezone.now() - QUIET_FOR)
        if not run.exists():
            text = _("Capture delivered by %(agent)s for %(crawl)s") % {"agent": person(agent), "crawl": self._crawl}
            note([capture.site_id], agent, _DELIVERED, text)


def _has_seed(capture: Capture) -> bool:
    """Return whether a seed led to a working page. As in our own captures, robots.txt and errors do not count."""
    keys = {url_key(url) for url in capture.site.seeds.values_list("url", flat=True)}
    for _hop in range(MAX_REDIRECTS + 1):
        answers = list(capture.resources.filter(key__in=keys).values_list("status", "redirect"))
        if any(200 <= status < 300 for status, _redirect in answers):
            return True
        keys = {url_key(redirect) for _status, redirect in answers if redirect}
    return False
