"""Each reason for closing something, as a test that the database makes. access.policy.decision puts them together."""

from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

from django.db.models import (
    Case,
    Exists,
    F,
    FloatField,
    Func,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    TextChoices,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Coalesce, Concat, Greatest, Replace, StrIndex, Substr
from django.db.models.lookups import GreaterThan, LessThan
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Level, Span
from access.models.permissions import NOTICE_DAYS
from access.policy.viewers import Viewer
from acquisition.models import Capture
from collection.models import Collection, Site


class Condition(TextChoices):
    """Why something is closed, or else that it is open."""

    OPEN = "open", _("open to the public")

    # Of a site.
    UNPUBLISHED = "unpublished", _("its record is not published")
    DARK = "dark", _("it is not launched")
    OVERRIDDEN = "overridden", _("a curator has restricted it")
    REFUSED = "refused", _("the owner has refused")
    AWAITING_NOTICE = "awaiting-notice", _("the owner has not had notice")
    NOTICE_PERIOD = "notice-period", _("the days of notice have not run out")
    REPLY_WAITING = "reply-waiting", _("the owner's reply waits in the inbox")
    AWAITING_PERMISSION = "awaiting-permission", _("the owner has not given permission")
    EMBARGOED = "embargoed", _("it is under embargo")
    READING_ROOM = "reading-room", _("the owner allows the reading room only")
    LEGAL_DEPOSIT = "legal-deposit", _("legal deposit allows the reading room only")

    # Of a listing.
    DARK_AT_HOME = "dark-at-home", _("its home collection is not launched")

    # Of a capture, or one URL in it.
    UNFINISHED = "unfinished", _("the capture is not finished")
    TEST = "test", _("it is a test capture")
    WITHHELD = "withheld", _("the capture is withheld")
    SIGNED_IN = "signed-in", _("it was made signed in, and no curator has opened it")
    UNLISTED = "unlisted", _("it was made for an unlisted link, and no curator has opened it")
    TOO_RECENT = "too-recent", _("it is within a rolling embargo")
    TAKEN_DOWN = "taken-down", _("it is taken down")
    OWNER_ELSEWHERE = "owner-elsewhere", _("its owner's answer for another site covers it")
    EMBARGOED_ELSEWHERE = "embargoed-elsewhere", _("an embargo on another site covers it")
    RESTRICTED_ELSEWHERE = "restricted-elsewhere", _("a curator has restricted another site that covers it")
    ERASED = "erased", _("its pages are erased")

    # Of a site's captures together.
    UNCAPTURED = "uncaptured", _("not captured yet")
    CAPTURES_CLOSED = (
        "captures-closed",
        _("every capture is withheld, for staff only, embargoed, taken down, erased or refused"),
    )


Rules = dict[Condition, Q]
_Policy = Collection.Policy
_EMBARGO_HOLDERS = ("permission__", "collection__policy_details__")  # from a site


class _Path:
    """Makes lookups on a related model: `_Path("site__")(url=…)` is `Q(site__url=…)`."""

    def __init__(self, via: str) -> None:
        self._via = via

    def __call__(self, **lookups: object) -> Q:
        return Q(**{self._via + name: value for name, value in lookups.items()})


class DaysBetween(Func):
    """From the second argument to the first. On SQLite, Django's own subtraction calls Python for every row."""

    output_field = FloatField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        (later, first), (earlier, second) = map(compiler.compile, self.get_source_expressions())
        if connection.vendor == "sqlite":
            return f"(julianday({later}) - julianday({earlier}))", [*first, *second]
        # EXTRACT would give an exact decimal, which is several times slower.
        return f"(date_part('epoch', ({later})::timestamptz - ({earlier})::timestamptz) / 86400)", [*first, *second]


def unpublished(viewer: Viewer, via: str) -> Q:
    site = _Path(via)
    rule = site(published_at__isnull=True)
    if viewer.with_drafts:
        rule &= ~(_rehearsed(viewer, via) & site(state__in=Site.COLLECTED))
    return rule


def private(via: str = "") -> Q:
    """Return a test for the sites that a list called private, and that no curator has opened since."""
    return _Path(via)(listed__is_private=True, permission__override=Level.STAFF)


def added_by_import(via: str = "") -> Q:
    """Return a test for the sites that are as an import leaves those which it adds: inactive, and in no list."""
    return _Path(via)(listed__isnull=True, state=Site.State.INACTIVE)


def dark(viewer: Viewer, via: str) -> Q:
    rule = _Path(via)(collection__launched_at__isnull=True, producer__type__launched_at__isnull=True)
    return rule & ~_rehearsed(viewer, via)


def _rehearsed(viewer: Viewer, via: str) -> Q:
    if viewer.launched_collection:
        return _Path(via)(collection=viewer.launched_collection)
    return _Path(via)(pk=viewer.launched_site) if viewer.launched_site else Q()


def site_rules(viewer: Viewer, via: str = "") -> Rules:
    """Return what closes a whole site to this viewer. `via` leads from the queried model to it, such as "site__"."""
    site = _Path(via)
    by_policy = site(permission__override__isnull=True)  # an override stands in for the policy and the answer
    silent = by_policy & (site(permission__answer__isnull=True) | site(permission__answer=""))
    opt_out, deposit = site(collection__policy=_Policy.OPT_OUT), site(collection__policy=_Policy.LEGAL_DEPOSIT)
    since_notice = DaysBetween(Value(today()), F(f"{via}permission__noticed_on"))
    notice_days = Coalesce(f"{via}collection__policy_details__notice_days", NOTICE_DAYS)
    rules = {
        Condition.UNPUBLISHED: unpublished(viewer, via),
        Condition.DARK: dark(viewer, via),
        Condition.OVERRIDDEN: site(permission__override__lt=viewer.level),
        Condition.REFUSED: by_policy & site(permission__answer=Answer.REFUSED) & ~deposit,
        Condition.AWAITING_NOTICE: opt_out & silent & site(permission__noticed_on__isnull=True),
        Condition.NOTICE_PERIOD: opt_out & silent & Q(LessThan(since_notice, notice_days)),
        Condition.REPLY_WAITING: opt_out & silent & site(permission__reply_is_waiting=True),
        Condition.AWAITING_PERMISSION: site(collection__policy=_Policy.OPT_IN) & silent,
        Condition.EMBARGOED: Q(
            site(permission__owner_embargo_until__gt=today()),
            *(
                _binds(viewer, via + holder) & _Path(via + holder)(embargo_until__gt=today())
                for holder in _EMBARGO_HOLDERS
            ),
            _connector=Q.OR,
        ),
    }
    if viewer.level == Level.PUBLIC:
        rules[Condition.READING_ROOM] = by_policy & site(permission__answer=Answer.READING_ROOM)
        rules[Condition.LEGAL_DEPOSIT] = deposit & (silent | by_policy & site(permission__answer=Answer.REFUSED))
    return rules


def listing_rules(viewer: Viewer) -> Rules:
    """Return what keeps a listing out of its collection's public pages, as tests on the listing.

    These never open or close a capture, which the site's home alone decides. They keep a collection from showing what
    its own policy would close, although the home's leaves it open.
    """
    home = _Path("listing_of__")
    by_policy = home(permission__override__isnull=True)
    silent = by_policy & (home(permission__answer__isnull=True) | home(permission__answer=""))
    differs = ~Q(collection__policy=F("listing_of__collection__policy"))
    since_notice = DaysBetween(Value(today()), F("listing_of__permission__noticed_on"))
    notice_days = Coalesce("collection__policy_details__notice_days", NOTICE_DAYS)
    homes_notice_days = Coalesce("listing_of__collection__policy_details__notice_days", NOTICE_DAYS)
    opt_out = Q(collection__policy=_Policy.OPT_OUT) & silent
    holder = "collection__policy_details__"
    embargo = _Path(holder)
    homes_embargo_days = Coalesce(f"listing_of__{holder}embargo_days", 0)
    rules = {
        Condition.UNPUBLISHED: unpublished(viewer, "listing_of__"),
        Condition.DARK: dark(viewer, ""),
        Condition.DARK_AT_HOME: dark(viewer, "listing_of__"),
        Condition.OVERRIDDEN: Q(permission__override__lt=viewer.level),
        Condition.AWAITING_NOTICE: opt_out & differs & home(permission__noticed_on__isnull=True),
        Condition.NOTICE_PERIOD: opt_out
        & (differs | Q(LessThan(homes_notice_days, notice_days)))
        & Q(LessThan(since_notice, notice_days)),
        Condition.AWAITING_PERMISSION: Q(collection__policy=_Policy.OPT_IN) & silent & differs,
        Condition.EMBARGOED: _binds(viewer, holder)
        & (embargo(embargo_until__gt=today()) | embargo(embargo_days__gt=homes_embargo_days)),
    }
    if viewer.level == Level.PUBLIC:
        rules[Condition.LEGAL_DEPOSIT] = Q(collection__policy=_Policy.LEGAL_DEPOSIT) & silent & differs
    return rules


def capture_rules(viewer: Viewer, via: str, key: str, at: str) -> Rules:
    """Return all that closes one URL in a capture. `via` leads to the capture; `key` and `at` name the URL's fields."""
    return per_capture_rules(via) | per_url_rules(viewer, via, key, at)


def per_capture_rules(via: str) -> Rules:
    """Return the rules that close a capture as a whole. They are not told of any URL, so they cannot depend on one."""
    capture = _Path(via)
    for_link = capture(is_single_page=True, signed_in=False)
    return {
        Condition.UNFINISHED: ~capture(state=Capture.State.FINISHED),
        Condition.TEST: capture(is_test=True),
        Condition.WITHHELD: capture(withheld=True),
        Condition.SIGNED_IN: capture(staff_only=True) & ~for_link,
        Condition.UNLISTED: capture(staff_only=True) & for_link,
    }


def per_url_rules(viewer: Viewer, via: str, key: str, at: str) -> Rules:
    """Return the rules that can close one URL of an open capture.

    Whatever hands out several URLs at once, such as a WARC file or a thumbnail, checks every rule that is listed here.
    """
    return dict(_per_url_rules(viewer, via, key, at, start_of(today())))


@lru_cache(1024)
def _per_url_rules(viewer: Viewer, via: str, key: str, at: str, midnight: datetime) -> Rules:
    """Build the tests once a day, since their subqueries are slow to build. They hold nothing that is stored."""
    age = DaysBetween(Value(midnight), F(at))
    holders = [f"{via}site__{holder}" for holder in _EMBARGO_HOLDERS]
    closing = spans_over(OuterRef(key), OuterRef(at)).filter(level__lt=viewer.level)
    opening = spans_over(OuterRef(key)).filter(
        kind=Span.Kind.OVERRIDE, site=OuterRef(f"{via}site"), level__gte=viewer.level
    )
    of_other_sites = closing.exclude(site=OuterRef(f"{via}site"))
    is_running = Q(embargo_until__gt=midnight.date()) | Q(embargo_days__gt=DaysBetween(Value(midnight), OuterRef(at)))
    rules = {
        Condition.TOO_RECENT: Q(
            *(_binds(viewer, holder) & _Path(holder)(embargo_days__gt=age) for holder in holders), _connector=Q.OR
        ),
        Condition.TAKEN_DOWN: Q(Exists(closing.filter(kind=Span.Kind.TAKEDOWN))),
        Condition.OWNER_ELSEWHERE: Q(Exists(of_other_sites.filter(kind=Span.Kind.ANSWER)), ~Exists(opening)),
        Condition.EMBARGOED_ELSEWHERE: Q(Exists(of_other_sites.filter(is_running, kind=Span.Kind.EMBARGO))),
    }
    if viewer.shared is not None:  # pasting its address must be no way round a restriction
        restricting = of_other_sites.filter(kind=Span.Kind.OVERRIDE)
        rules[Condition.RESTRICTED_ELSEWHERE] = Q(Exists(restricting), ~Exists(opening))
    return rules


def embargo_days(viewer: Viewer) -> Func:
    """Return an expression on Site: the days that `TOO_RECENT` reaches back from midnight, or -1 if it closes none."""
    days = (
        Case(
            When(_binds(viewer, holder) & _Path(holder)(embargo_days__isnull=False), then=f"{holder}embargo_days"),
            default=-1,
            output_field=IntegerField(),
        )
        for holder in _EMBARGO_HOLDERS
    )
    return Greatest(*days)


def taken_down(key: Any, at: Any) -> Q:
    """Return a test of whether a takedown closes a key at a time, to anyone. Both are outer references."""
    return Q(Exists(spans_over(key, at).filter(kind=Span.Kind.TAKEDOWN)))


def spans_over(key: Any, at: Any = None) -> QuerySet[Span]:
    """Return the spans that hold a key, and a time if one is given. Both are expressions."""
    text = TextField()
    host = Substr(key, 1, StrIndex(key, Value(")")), output_field=text)
    parameters = Concat(Replace(key, Value("?"), Value("&"), output_field=text), Value("&"), output_field=text)
    spans = Span.objects.filter(
        Q(parameter="") | Q(GreaterThan(StrIndex(parameters, "parameter"), 0)),
        host__in=[host, ""],
        low__lte=key,
        high__gt=key,
    )
    if at is None:
        return spans
    return spans.filter(Q(since=None) | Q(since__lte=at), Q(before=None) | Q(before__gt=at))


def today() -> date:
    """Return the archive's date. The rules depend on the time through this alone, so periods end at its midnight."""
    return timezone.localdate(timezone=timezone.get_default_timezone())


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_default_timezone())


def _binds(viewer: Viewer, holder: str) -> Q:
    """Return a test of whether an embargo applies to this viewer."""
    return Q() if viewer.level == Level.PUBLIC else _Path(holder)(embargo_spares_reading_room=False)
