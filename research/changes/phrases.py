"""When a phrase first appeared on a site, and when it went."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db.models import Case, Q, When
from django.utils.translation import gettext as _

from access.policy.decision import Viewer
from collection.models import Site
from core.db.id_lists import among
from research.changes.visible import visible_changes
from research.models import Change, Wording

MAX_CHANGES = 10_000  # of the pages that have ever held the phrase


class Event(NamedTuple):
    change: Change
    has_appeared: bool  # or else it has gone


class Trace:
    """Each time that a phrase came to one of a site's pages or left it, oldest first."""

    def __init__(self, viewer: Viewer, site: Site, words: str) -> None:
        """`words` are as catalog.fulltext.words.spaced gives them. Raises ValidationError if they are too common."""
        holds = Q(new__wording__words__contains=words)
        changes = visible_changes(viewer).filter(site=site, is_own=True)
        pages = set(changes.filter(holds).values_list("page", flat=True).distinct()[: MAX_CHANGES + 1])
        rows: list[Any] = []
        if pages:
            tests = {
                "holds": holds,
                "is_scripted": Q(new__wording__scripted_words__contains=words),
                "is_partial": Q(new__wording__basis=Wording.Basis.PARTIAL),
            }
            verdicts = {name: Case(When(test, then=True), default=False) for name, test in tests.items()}
            judged = changes.filter(page__in=among(pages)).annotate(**verdicts)
            rows = list(judged.defer("excerpt").order_by("at", "key", "-is_of_scripts")[: MAX_CHANGES + 1])
        if len(rows) > MAX_CHANGES:
            raise ValidationError(_("These words are on too many pages to follow. Try a longer phrase."))
        holding: set[int] = set()
        scripted: set[int] = set()  # the pages to which a script added it
        self.events: list[Event] = []
        for change in rows:
            if change.page in scripted and change.is_partial and not change.holds:
                continue  # no browser looked
            if change.is_of_scripts and not change.is_scripted and change.page not in scripted:
                continue  # the change in the page's own text tells, which comes next
            if change.is_scripted:
                scripted.add(change.page)
            else:
                scripted.discard(change.page)
            if change.holds != (change.page in holding):
                holding ^= {change.page}
                self.events.append(Event(change, change.holds))
        self.remaining = len(holding)  # pages that had it when they were last captured

    @property
    def appeared(self) -> Change | None:
        return self.events[0].change if self.events else None

    @property
    def went(self) -> Change | None:
        """Return the change with which it left the last page that had it."""
        return self.events[-1].change if self.events and not self.remaining else None
