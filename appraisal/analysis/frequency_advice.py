"""A site's advised bucket beside its present ones, and following that advice."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import CrawlRequest
from acquisition.schedule.requests import change_request, open_requests, start_requests
from appraisal.analysis.change_rates import yearly_bytes
from appraisal.models import Survey
from collection.buckets import period_of
from collection.models import Bucket, Site
from collection.sites.edits import set_bucket
from collection.timeline import Actor, note
from core.batches import batches

Pace = Survey.Pace


def _repeating() -> QuerySet[CrawlRequest]:
    """Return the open crawl requests that repeat. An event window ends by itself, so it is left alone."""
    return open_requests().filter(window=None).exclude(bucket__rule="")


def with_requests(surveys: QuerySet[Survey]) -> QuerySet[Survey]:
    """Prefetch the crawl requests that `Advice` needs."""
    requests = Prefetch("site__crawl_requests", _repeating().select_related("bucket"), to_attr="repeating_requests")
    return surveys.select_related("site__producer", "advised").prefetch_related(requests)


def advises_a_change() -> Q:
    """Return a filter for roughly those surveys whose `Advice` is a change of bucket."""
    requests = _repeating().filter(site=OuterRef("site"))
    needs_one = ~Q(pace=Pace.NEVER) | Q(Exists(requests))  # the quick test first
    is_there = Exists(requests.filter(bucket=OuterRef("advised")))
    return Q(needs_one, ~is_there, advised__isnull=False, site__state="approved")


@dataclass
class Advice:
    """The advice on one site's bucket, for a survey from `with_requests`."""

    survey: Survey

    def __post_init__(self) -> None:
        requests: list[CrawlRequest] = self.survey.site.repeating_requests  # type: ignore[attr-defined]
        self.requests = sorted(requests, key=lambda request: period_of(request.bucket.rule))
        self.bucket: Bucket | None = self.survey.advised
        quickest = self.requests[0].bucket if self.requests else None
        if self.bucket and self.survey.pace == Pace.NEVER and not self._quicker_than(self.bucket):
            self.bucket = quickest  # that nothing has changed is no reason to capture more often
        elif self.bucket and quickest and period_of(quickest.rule) == period_of(self.bucket.rule):
            self.bucket = quickest  # one of the collection's own, which does as well

    @property
    def present(self) -> str:
        return ", ".join(str(request.bucket) for request in self.requests) or _("None")

    @property
    def moving(self) -> list[CrawlRequest]:
        """Return the crawl requests that are too frequent or, if none is, the most frequent one."""
        if not self.bucket:
            return []
        return self._quicker_than(self.bucket) or [each for each in self.requests[:1] if each.bucket != self.bucket]

    @property
    def is_a_change(self) -> bool:
        is_approved = self.survey.site.state == Site.State.APPROVED
        return is_approved and bool(self.moving or (self.bucket and not self.requests))

    @property
    def extra_bytes(self) -> int:
        """Return how many more bytes a year following the advice would store. A saving is negative."""
        if not self.bucket or not self.is_a_change:
            return 0
        is_there = any(request.bucket == self.bucket for request in self.requests)
        before = sum(yearly_bytes(self.survey, request.bucket) for request in self.moving)
        return (0 if is_there else yearly_bytes(self.survey, self.bucket)) - before

    @property
    def storage(self) -> str:
        if not (extra := self.extra_bytes):
            return ""
        return (_("costs about %s a year") if extra > 0 else _("saves about %s a year")) % filesizeformat(abs(extra))

    @property
    def rate(self) -> str:
        survey = self.survey
        if survey.pace == Pace.UNKNOWN or not survey.interval or not survey.watched:
            return _("Not known yet")
        if survey.pace == Pace.NEVER:
            return _("No change in %s") % span_in_words(survey.watched)
        if survey.pace == Pace.ALWAYS:
            return _("At least once in %s") % span_in_words(survey.interval)
        return _("About once in %s") % span_in_words(survey.interval)

    @property
    def evidence(self) -> str:
        survey = self.survey
        if survey.pace == Pace.UNKNOWN or not survey.watched:
            return _("This needs three captures that contain text, spread over about a day.")
        text = ngettext(
            "Over %(span)s, %(changes)d of %(compared)d capture had different text from the one before.",
            "Over %(span)s, %(changes)d of %(compared)d captures had different text from the one before.",
            survey.compared,
        )
        return text % {"changes": survey.changes, "compared": survey.compared, "span": span_in_words(survey.watched)}

    def _quicker_than(self, bucket: Bucket) -> list[CrawlRequest]:
        return [request for request in self.requests if period_of(request.bucket.rule) < period_of(bucket.rule)]


def span_in_words(span: timedelta) -> str:
    minutes, hours, days = (round(span / timedelta(**{unit: 1})) for unit in ("minutes", "hours", "days"))
    if minutes < 55:
        return ngettext("%d minute", "%d minutes", minutes) % minutes
    if hours < 48:
        return ngettext("%d hour", "%d hours", hours) % hours
    if days < 90:
        return ngettext("%d day", "%d days", days) % days
    months = round(days / 30.4)
    return ngettext("%d month", "%d months", months) % months


@transaction.atomic
def follow(surveys: QuerySet[Survey], actor: Actor) -> int:
    """Move the sites into their advised buckets. Return how many were moved."""
    by_frequency, count = defaultdict(list), 0
    for survey in with_requests(Survey.objects.filter(pk__in=surveys.values("pk"))).iterator(500):
        advice = Advice(survey)
        if not advice.bucket or not advice.is_a_change:
            continue
        count += 1
        text = _("The advice on its frequency was followed. Rate of change: %s") % advice.rate
        note([survey.pk], actor, "advice", text)
        staying = [request for request in advice.requests if request.bucket == advice.bucket]
        # Two crawl requests cannot share a bucket. One under the site's own profile captures more, so it wins.
        profiles = [request.profile for request in staying + advice.moving]
        profile = profiles[0] if profiles and all(profiles) else None
        own = [request for request in advice.moving if request.origin != CrawlRequest.Origin.FREQUENCY]
        for request in own:
            change_request(request, advice.bucket, actor, profile)
        if len(own) < len(advice.moving) or not advice.requests:
            by_frequency[advice.bucket].append(survey.pk)
    for bucket, ids in by_frequency.items():
        for batch in batches(ids):
            sites = Site.objects.filter(pk__in=batch)
            set_bucket(sites, bucket, actor)
            start_requests(sites, bucket, actor)  # for one that had this frequency, but had been taken out
    return count
