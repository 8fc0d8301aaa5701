"""The access decision, for lists and counts that put it to a whole collection.

Its tests on a capture are slow, and close few. Here each waits for a quick test that holds wherever it could, so the
answers are those of access.decision. The quick tests read every span, which is too much to do for one site.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from access import decision
from access.decision import PUBLIC, Condition, Viewer, none_of
from access.models import EntryPage
from access.rules import EMBARGO_HOLDERS, Rules, capture_rules
from acquisition.models import Capture, Resource
from collection.models import Site

# A queryset cannot join on a range. CROSS JOIN makes SQLite take the tables in this order.
_SPANNED = """
    SELECT DISTINCT page.capture_id FROM access_span span CROSS JOIN {} page
    WHERE page.key >= span.low AND page.key < span.high
"""


def holds(viewer: Viewer = PUBLIC) -> Rules:
    may_be_closed = Q(
        _has_rolling_embargo(""),
        Q(pk__in=Capture.objects.filter(withheld=True).values("site")),
        Q(pk__in=Capture.objects.filter(pk__in=_spanned(EntryPage)).values("site")),
        _connector=Q.OR,
    )
    return _only_where(may_be_closed, decision.holds(viewer), Condition.CAPTURES_CLOSED)


def open_sites(sites: QuerySet[Site]) -> QuerySet[Site]:
    return sites.filter(none_of(holds().values()))


def open_captures() -> QuerySet[Capture]:
    """As `visible_captures(PUBLIC)`."""
    spanned = Q(pk__in=_spanned(EntryPage))
    closing = _only_where(spanned, decision.entry_rules(PUBLIC), Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE)
    return Capture.objects.filter(none_of(closing.values()))


def may_have_closed_parts(via: str) -> Q:
    """Of an open capture, to which `via` leads. Where this fails, every resource in it is open too."""
    too_recent = capture_rules(PUBLIC, "file__capture__", "key", "at")[Condition.TOO_RECENT]
    recent = Resource.objects.filter(too_recent, file__capture=OuterRef(f"{via}pk"))
    return Q(**{f"{via}pk__in": _spanned(Resource)}) | (_has_rolling_embargo(f"{via}site__") & Q(Exists(recent)))


def _has_rolling_embargo(via: str) -> Q:
    return Q(*((f"{via}{holder}embargo_days__isnull", False) for holder in EMBARGO_HOLDERS), _connector=Q.OR)


def _spanned(model: type[EntryPage | Resource]) -> RawSQL:
    """The ids of the captures that have such a row in any span."""
    return RawSQL(_SPANNED.format(model._meta.db_table), [])


def _only_where(possible: Q, rules: Rules, *slow: Condition) -> Rules:
    return rules | {reason: possible & rules[reason] for reason in slow}
