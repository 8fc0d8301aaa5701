"""The one access decision. Whatever can reveal archived content starts from these querysets.

Something is visible when no rule of access.policy.rules closes it, so the most restrictive always wins.
A queryset holds today's date: make a new one for each request.
"""

from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache, wraps

from django.db.models import BooleanField, Case, Exists, F, OuterRef, Q, QuerySet, TextField, Value, When

from access.models import EntryPage
from access.policy import rules
from access.policy.rules import Condition as Condition
from access.policy.rules import Rules
from access.policy.viewers import PUBLIC as PUBLIC
from access.policy.viewers import Viewer as Viewer
from access.policy.viewers import viewer_of as viewer_of
from acquisition.models import Capture, Resource
from collection.models import Collection, ProducerType, Site, SitePassword


def _built_daily(build: Callable[[Viewer], QuerySet]) -> Callable[[Viewer], QuerySet]:
    """Build a queryset once a day and copy it, which is far quicker. Only the query is cached, never its result."""

    @lru_cache(256)
    def built(viewer: Viewer, day: date) -> QuerySet:
        return build(viewer)

    return wraps(build)(lambda viewer: built(viewer, rules.today()).all())


def visible_collections(viewer: Viewer = PUBLIC) -> QuerySet[Collection]:
    """Return the collections that are launched, wholly or in part."""
    in_part = ProducerType.objects.exclude(launched_at=None).values("collection")
    return Collection.objects.filter(
        Q(launched_at__isnull=False) | Q(pk__in=in_part) | Q(pk=viewer.launched_collection)
    )


def listed(viewer: Viewer = PUBLIC, via: str = "") -> Q:
    """Return a filter for sites with a public record: published and launched, however closed their captures are."""
    unpublished, dark = unlisted(viewer, via)
    return ~unpublished & ~dark


def unlisted(viewer: Viewer, via: str = "") -> tuple[Q, Q]:
    """Return the two filters that between them find all other sites."""
    return rules.unpublished(viewer, via), rules.dark(viewer, via)


@_built_daily
def visible_captures(viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures whose entry page the viewer may replay. For other URLs, see `visible_resources`."""
    return Capture.objects.filter(_allowed(viewer, "", entry_rules(viewer)))


@_built_daily
def enterable_captures(viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures that a link can lead into, each with `opens_at`: its front page, or one that remains."""
    allowed = _allowed(viewer, "", whole_capture_rules(viewer))
    opens_at = Case(When(has_stand_in(viewer), then="entry_page__stand_in_url"), default="entry_url")
    return Capture.objects.filter(allowed).annotate(opens_at=opens_at)


@_built_daily
def visible_resources(viewer: Viewer) -> QuerySet[Resource]:
    return Resource.objects.filter(_allowed(viewer, "capture__", resource_rules(viewer)))


@_built_daily
def closed_resources(viewer: Viewer) -> QuerySet[Resource]:
    """Return all that `visible_resources` leaves out."""
    return Resource.objects.filter(none_of([_allowed(viewer, "capture__", resource_rules(viewer))]))


def opens(viewer: Viewer, via: str, key: str, at: str) -> Q:
    """Return the test of `visible_resources`, for any row that names a capture (by `via`), a key and a time."""
    return _allowed(viewer, via, rules.site_rules(viewer, f"{via}site__") | rules.capture_rules(viewer, via, key, at))


def visible_under(viewer: Viewer, key: str) -> QuerySet[Resource]:
    """Return the resources that would be visible if they had this key, for one that is shown at another's address."""
    closing = rules.per_url_rules(viewer, "capture__", "shown_at", "at")
    return (
        visible_resources(viewer).alias(shown_at=Value(key, TextField())).filter(_allowed(viewer, "capture__", closing))
    )


@_built_daily
def quotable_captures(viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures whose words a record may repeat: those visible once the site is published and launched."""
    apart = (Condition.UNPUBLISHED, Condition.DARK)
    closing = (test for reason, test in entry_rules(viewer).items() if reason not in apart)
    return Capture.objects.filter(none_of(closing), site__merged_into=None)


@_built_daily
def datable_captures(viewer: Viewer) -> QuerySet[Capture]:
    """Return the captures whose dates a record gives: a restricted site's too, but none withheld or taken down."""
    own = closing_rules(viewer)
    hiding = (*rules.per_capture_rules(""), Condition.TAKEN_DOWN)
    return Capture.objects.filter(none_of(own[reason] for reason in hiding))


def entry_rules(viewer: Viewer) -> Rules:
    return rules.site_rules(viewer, "site__") | own_rules(viewer)


def whole_capture_rules(viewer: Viewer) -> Rules:
    return rules.site_rules(viewer, "site__") | closing_rules(viewer)


def resource_rules(viewer: Viewer) -> Rules:
    return rules.site_rules(viewer, "capture__site__") | rules.capture_rules(viewer, "capture__", "key", "at")


def holds(viewer: Viewer = PUBLIC) -> Rules:
    """Return all that can keep a site from this viewer, as tests on Site."""
    captures = Capture.objects.filter(site=OuterRef("pk"), state=Capture.State.FINISHED, is_test=False)
    return rules.site_rules(viewer) | {
        Condition.UNCAPTURED: Q(~Exists(captures)),
        Condition.CAPTURES_CLOSED: Q(
            Exists(captures), ~Exists(captures.filter(none_of(closing_rules(viewer).values())))
        ),
    }


def condition(viewer: Viewer = PUBLIC) -> Case:
    """Return an expression on Site: the first thing that keeps it from the viewer, or `Condition.OPEN`."""
    cases = (When(test, then=Value(reason.value)) for reason, test in holds(viewer).items())
    return Case(*cases, default=Value(Condition.OPEN.value))


def condition_of(site: Site, viewer: Viewer = PUBLIC) -> Condition:
    return Condition(_conditions(viewer).filter(pk=site.pk)[0])


@_built_daily
def _conditions(viewer: Viewer) -> QuerySet:
    return Site.objects.values_list(condition(viewer), flat=True)


def none_of(tests: Iterable[Q]) -> Case:
    """Return an expression that is true if no test is. Unlike NOT, it takes a test on a missing row for false."""
    return Case(*(When(test, then=False) for test in tests), default=True, output_field=BooleanField())


def own_rules(viewer: Viewer) -> Rules:
    """Return what closes a capture's front page, apart from what closes its site, as tests on Capture."""
    return rules.capture_rules(viewer, "", "entry_page__key", "captured_at")


def closing_rules(viewer: Viewer) -> Rules:
    """Return `own_rules` for the whole capture, which stays open while a page stands in for its front page."""
    of_opening_page = rules.capture_rules(viewer, "", "entry_page__opening_key", "captured_at")
    return of_opening_page | {Condition.ERASED: Q(entry_page__stand_in_url="", entry_page__is_erased=True)}


def has_stand_in(viewer: Viewer) -> Q:
    """Return a test on Capture: its front page is taken down for this viewer or erased, and another page remains."""
    is_lost = Q(entry_page__is_erased=True) | own_rules(viewer)[Condition.TAKEN_DOWN]
    return Q(entry_page__stand_in_url__gt="") & is_lost


def behind_closed_fronts(site_ids: Iterable[int], viewer: Viewer = PUBLIC) -> set[int]:
    """Return the ids of those sites that the viewer can enter, but in no capture by the front page."""
    standing_in = EntryPage.objects.filter(capture__site__in=site_ids).exclude(stand_in_url="")
    doubtful = set(standing_in.values_list("capture__site", flat=True))
    if not doubtful:
        return set()
    entries = enterable_captures(viewer).filter(site__in=doubtful).values_list("site", flat=True)
    return set(entries.distinct()) - set(entries.filter(opens_at=F("entry_url")).distinct())


def by_link(viewer: Viewer, closing: Rules, via: str) -> Rules:
    """Return the rules for whoever has an unlisted link to a capture. `via` leads to the capture.

    The link stands in for the launch, for publishing a draft and for opening an unlisted capture, and for nothing else.
    It does not undo a withdrawal, or open what a site keeps behind a password or a curator has restricted elsewhere.
    """
    if Condition.UNPUBLISHED not in closing:
        return closing
    is_withdrawn = Q(**{f"{via}site__record__state": "withdrawn"})
    has_password = Q(**{f"{via}site__password__method": SitePassword.Method.BASIC})
    unshown = closing[Condition.UNPUBLISHED] | closing[Condition.DARK]
    is_restricted = closing[Condition.RESTRICTED_ELSEWHERE] & (unshown | closing[Condition.UNLISTED])
    others = {reason: test for reason, test in closing.items() if reason not in (Condition.DARK, Condition.UNLISTED)}
    return others | {
        Condition.UNPUBLISHED: unshown if viewer.public_only else is_withdrawn | (has_password & unshown),
        Condition.RESTRICTED_ELSEWHERE: is_restricted,
    }


def _allowed(viewer: Viewer, via: str, closing: Rules) -> Q:
    def capture(**lookups: object) -> Q:
        return Q(**{via + name: value for name, value in lookups.items()})

    if viewer.shared is not None:
        return Q(none_of(by_link(viewer, closing, via).values())) & capture(pk__in=viewer.shared)
    allowed, as_staff = Q(none_of(closing.values())), Q()
    if viewer.preview_site:
        as_staff |= capture(site=viewer.preview_site)
    if viewer.staff_of:
        as_staff |= capture(site__collection__in=viewer.staff_of)
    if as_staff:
        allowed |= as_staff & capture(state=Capture.State.FINISHED)
    return allowed & capture(pk=viewer.only_capture) if viewer.only_capture else allowed
