"""What a search asks, and the form of its matches."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet, TextChoices
from django.utils.translation import gettext_lazy as _

from access.policy.rules import start_of
from catalog.fulltext.syntax import Node
from collection.models import Collection, Site

_ALWAYS = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class Order(TextChoices):
    BEST = "best", _("Best match")
    NEWEST = "newest", _("Newest")
    OLDEST = "oldest", _("Oldest")


@dataclass
class Question:
    query: Node | None = None  # none: every page that passes the filters
    collection: Collection | None = None
    sites: QuerySet[Site] | None = None
    since: date | None = None
    until: date | None = None  # inclusive
    kind: str = ""
    order: str = Order.BEST
    choices: dict[str, str] = field(default_factory=dict)  # a value for each of some facets, by the facet's key

    @property
    def period(self) -> tuple[datetime, datetime]:
        start = start_of(self.since) if self.since else _ALWAYS[0]
        end = start_of(self.until + timedelta(days=1)) if self.until else _ALWAYS[1]
        return start, end


class Match(NamedTuple):
    """One capture of a matching page."""

    resource_id: int
    capture_id: int
    site_id: int
    text_id: int
    page: int  # which the captures of one URL share
    at: datetime
