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
    """An event window ends by itself, so it is left alone."""
    return open_requests().filter(window=None).exclude(bucket__rule="")


def with_stays(surveys: QuerySet[Survey]) -> QuerySet[Survey]:
    """For `Advice`."""
    stays = Prefetch("site__crawl_requests", _repeating().select_related("bucket"), to_attr="stays")
    return surveys.select_related("site__producer", "advised").prefetch_related(stays)


def unheeded() -> Q:
    """On Survey: roughly, those whose `Advice` is a change."""
    stays = _repeating().filter(site=OuterRef("site"))
    needs_one = ~Q(pace=Pace.NEVER) | Q(Exists(stays))  # the quick test first
    return Q(
        needs_one, ~Exists(stays.filter(bucket=OuterRef("advised"))), advised__isnull=False, site__state="approved"
    )


@dataclass
class Advice:
    """For a survey from `with_stays`."""

    survey: Survey

    def __post_init__(self) -> None:
        stays: list[CrawlRequest] = self.survey.site.stays  # type: ignore[attr-defined]
        self.stays = sorted(stays, key=lambda stay: period_of(stay.bucket.rule))
        self.bucket: Bucket | None = self.survey.advised
        if self.bucket and self.survey.pace == Pace.NEVER and not self._quicker_than(self.bucket):
            # That nothing has changed is no reason to capture more often.
            self.bucket = self.stays[0].bucket if self.stays else None
        elif self.bucket and self.stays and period_of(self.stays[0].bucket.rule) == period_of(self.bucket.rule):
            self.bucket = self.stays[0].bucket  # one of the collection's own, which does as well

    @property
    def present(self) -> str:
        return ", ".join(str(stay.bucket) for stay in self.stays) or _("None")

    @property
    def moving(self) -> list[CrawlRequest]:
        """The stays that are too quick or, if none is, the quickest."""
        if not self.bucket:
            return []
        return self._quicker_than(self.bucket) or [stay for stay in self.stays[:1] if stay.bucket != self.bucket]

    @property
    def is_a_change(self) -> bool:
        is_approved = self.survey.site.state == Site.State.APPROVED
        return is_approved and bool(self.moving or (self.bucket and not self.stays))

    @property
    def extra_bytes(self) -> int:
        """In a year, if it is followed. Negative for a saving."""
        if not self.bucket or not self.is_a_change:
            return 0
        is_there = any(stay.bucket == self.bucket for stay in self.stays)
        before = sum(yearly_bytes(self.survey, stay.bucket) for stay in self.moving)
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
            return _("That takes three captures with text in them, over a day or so.")
        text = _("Over %(span)s, %(changes)d of %(compared)d captures had other text than the one before.")
        return text % {"changes": survey.changes, "compared": survey.compared, "span": span_in_words(survey.watched)}

    def _quicker_than(self, bucket: Bucket) -> list[CrawlRequest]:
        return [stay for stay in self.stays if period_of(stay.bucket.rule) < period_of(bucket.rule)]


def span_in_words(span: timedelta) -> str:
    minutes, hours, days = (round(span / timedelta(**{unit: 1})) for unit in ("minutes", "hours", "days"))
    if minutes < 55:
        return ngettext("%d minute", "%d minutes", minutes) % minutes
    if hours < 48:
        return ngettext("%d hour", "%d hours", hours) % hours
    return _("%d days") % days if days < 90 else _("%d months") % round(days / 30.4)


@transaction.atomic
def follow(surveys: QuerySet[Survey], actor: Actor) -> int:
    """Move the sites into their advised buckets. Returns how many were moved."""
    by_frequency, count = defaultdict(list), 0
    for survey in with_stays(Survey.objects.filter(pk__in=surveys.values("pk"))).iterator(500):
        advice = Advice(survey)
        if not advice.bucket or not advice.is_a_change:
            continue
        count += 1
        note(
            [survey.pk],
            actor,
            "advice",
            _("The advice on its frequency was followed. Rate of change: %s") % advice.rate,
        )
        staying = [stay for stay in advice.stays if stay.bucket == advice.bucket]
        # Two stays cannot share a bucket. One under the site's own profile takes more, and so prevails.
        profiles = [stay.profile for stay in staying + advice.moving]
        profile = profiles[0] if profiles and all(profiles) else None
        own = [stay for stay in advice.moving if stay.origin != CrawlRequest.Origin.FREQUENCY]
        for stay in own:
            change_request(stay, advice.bucket, actor, profile)
        if len(own) < len(advice.moving) or not advice.stays:
            by_frequency[advice.bucket].append(survey.pk)
    for bucket, ids in by_frequency.items():
        for batch in batches(ids):
            set_bucket(sites := Site.objects.filter(pk__in=batch), bucket, actor)
            start_requests(sites, bucket, actor)  # for one that had this frequency, but had been taken out
    return count
