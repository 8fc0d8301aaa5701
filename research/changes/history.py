"""One page's history, and the comparison of any two moments in it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Max

from access.policy.decision import Viewer
from access.replay.links import timestamp
from collection.models import Site
from crawler.content.differences import NEW, OLD, Passage, words_on
from crawler.surt import url_key
from research.changes.comparisons import lacks_scripts, passages_between
from research.changes.links import path_of, replay_link
from research.changes.pages import page_number
from research.changes.visible import visible_changes, visible_versions
from research.models import Change, Version, Wording

MAX_CAPTURES = 10_000  # of one page: the latest
CONTEXT = 2  # unchanged passages on each side of a change


@dataclass
class Moment:
    """A page as one capture found it."""

    at: datetime
    wording: int | None = None  # none: it was not there
    replay: str = ""
    change: Change | None = None  # that this capture was the first to show
    is_first: bool = False  # of the page, or of what its scripts add

    @property
    def stamp(self) -> str:
        return timestamp(self.at)

    @property
    def comparison(self) -> str:
        return path_of(self.change) if self.change else ""


class History:
    """A page's captures for one site, oldest first. Without a site, it is the one that captured the page last."""

    def __init__(self, viewer: Viewer, url: str, site: int | None = None) -> None:
        self.url = url
        self._viewer = viewer
        self._page = page_number(url_key(url))
        versions = visible_versions(viewer).filter(page=self._page)
        lasts = dict(versions.exclude(wording=None).values_list("site").annotate(Max("at")))
        sites = Site.objects.filter(pk__in=lasts).select_related("producer", "collection")
        self.sites = sorted(sites, key=lambda each: (each.pk == site, lasts[each.pk], each.pk), reverse=True)
        self.site = self.sites[0] if self.sites else None
        self._versions: list[Version] = []
        if self.site:
            latest = versions.filter(site=self.site).only("url", "at", "capture", "wording")
            self._versions = list(latest.order_by("-at", "-capture")[: MAX_CAPTURES + 1])
        self.is_cut = len(self._versions) > MAX_CAPTURES

    @cached_property
    def moments(self) -> list[Moment]:
        if not self._versions:
            return []
        versions = self._versions[:MAX_CAPTURES]
        moments = {
            each.capture_id: Moment(each.at, each.wording_id, replay_link(each, self._viewer)) for each in versions
        }
        changes = visible_changes(self._viewer).filter(page=self._page, site=self.site, at__gte=versions[-1].at)
        for change in changes.defer("excerpt").order_by("is_of_scripts"):
            moments.setdefault(change.old_capture_id, Moment(change.old_at))
            moment = moments.setdefault(change.capture_id, Moment(change.at))
            moment.is_first |= change.kind == Change.Kind.FIRST
            if not (change.kind == Change.Kind.FIRST and change.is_of_scripts):
                moment.change = change
        return [moments[capture] for capture in sorted(moments, key=lambda capture: (moments[capture].at, capture))]

    def comparison(self, one: str, other: str) -> "Comparison | None":
        """Compare the moments with these timestamps, in either order. Return None unless the history has both."""
        old = next((each for each in self.moments if each.stamp == min(one, other)), None)
        new = next((each for each in reversed(self.moments) if each.stamp == max(one, other)), None)
        if not (old and new):
            return None
        if old is new and new.is_first:
            old = Moment(new.at)
        wanted = {pk for pk in (old.wording, new.wording) if pk}
        wordings = Wording.objects.defer("words", "scripted_words").in_bulk(wanted)
        if len(wordings) < len(wanted):
            return None
        return Comparison(old, new, wordings.get(old.wording), wordings.get(new.wording))


class Comparison:
    def __init__(self, old: Moment, new: Moment, before: Wording | None, after: Wording | None) -> None:
        self.old = old
        self.new = new
        wordings = [each for each in (after, before) if each]
        self.title = wordings[0].title if wordings else ""
        self.is_cut = any(each.is_cut for each in wordings)
        self.lacks_scripts = lacks_scripts(before, after) and any(each.scripted for each in wordings)
        self.passages = passages_between(before, after)
        self.words_added = words_on(NEW, self.passages)
        self.words_removed = words_on(OLD, self.passages)

    def around_changes(self) -> list[Passage | None]:
        """Return the changed passages and their neighbours. None stands for those that are left out."""
        changed = [index for index, passage in enumerate(self.passages) if passage.is_changed]
        near = {index + offset for index in changed for offset in range(-CONTEXT, CONTEXT + 1)}
        shown: list[Passage | None] = []
        for index, passage in enumerate(self.passages):
            if index in near:
                shown.append(passage)
            elif not shown or shown[-1]:
                shown.append(None)
        return shown
