"""The access decision, for lists and counts that put it to a whole collection.

Its tests on a capture are slow, and close few. Here each waits for a quick test that holds wherever it could, so the
answers are those of access.decision. The quick tests read every span once, which one site or capture should not pay for.
"""

from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from access import decision
from access.decision import PUBLIC, Condition, Viewer, none_of
from access.rules import EMBARGO_HOLDERS, Rules
from acquisition.models import Capture
from collection.models import Site

# A queryset cannot join on a range. CROSS JOIN makes SQLite take the tables in this order.
_SPANNED = """
    SELECT DISTINCT capture.{} FROM access_span span
    CROSS JOIN access_entrypage page CROSS JOIN acquisition_capture capture
    WHERE page.key >= span.low AND page.key < span.high AND capture.id = page.capture_id
"""


def holds(viewer: Viewer = PUBLIC) -> Rules:
    may_be_closed = Q(
        *(Q(**{f"{holder}embargo_days__isnull": False}) for holder in EMBARGO_HOLDERS),
        Q(pk__in=Capture.objects.filter(withheld=True).values("site")),
        Q(pk__in=RawSQL(_SPANNED.format("site_id"), [])),
        _connector=Q.OR,
    )
    return _only_where(may_be_closed, decision.holds(viewer), Condition.CAPTURES_CLOSED)


def open_sites(sites: QuerySet[Site]) -> QuerySet[Site]:
    return sites.filter(none_of(holds().values()))


def open_captures() -> QuerySet[Capture]:
    """As `visible_captures(PUBLIC)`."""
    spanned = Q(pk__in=RawSQL(_SPANNED.format("id"), []))
    closing = _only_where(spanned, decision.entry_rules(PUBLIC), Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE)
    return Capture.objects.filter(none_of(closing.values()))


def _only_where(possible: Q, rules: Rules, *slow: Condition) -> Rules:
    return rules | {reason: possible & rules[reason] for reason in slow}
