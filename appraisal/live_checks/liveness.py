"""Which archived sites are gone from the live web."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture
from appraisal.analysis import surveys
from appraisal.analysis.pages import read_page
from appraisal.analysis.risks import is_elsewhere
from appraisal.discovery.words import commonest, stem
from appraisal.live_checks.http_client import Arrival, JobContext, LiveClient, client_for, trouble_in
from appraisal.models import LiveCheck, Reading
from collection.models import Collection, Site
from collection.profiles.crawl_settings import profile_of
from collection.timeline import note
from core.batches import batches
from core.text import one_line
from crawler.content.parking import any_of, first_match, parked_sign
from crawler.platforms import account_of, platform_of
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import target_of

Verdict = LiveCheck.Verdict

REPEAT = timedelta(days=30)
CONFIRM = timedelta(hours=2)  # a first failure may be the site's bad hour, or ours
MIN_WORDS, MIN_IN_COMMON = 8, 0.1
_GONE = any_of(r"(site|page|blog|account) (is |was )?(not found|no longer|does ?n.t exist)")


def archived_sites(collection: Collection) -> QuerySet[Site]:
    captures = surveys.readable().filter(site=OuterRef("pk"), state=Capture.State.FINISHED)
    return collection.sites.filter(Exists(captures), merged_into=None)


def gravity() -> Case:
    """Return an expression that sorts live checks with the worst news first."""
    return Case(*(When(verdict=one, then=rank) for rank, one in enumerate(Verdict)), default=len(Verdict))


def ask_for(sites: QuerySet[Site], repeats: bool | None = None) -> int:
    """Have the sites checked and, with `repeats`, checked again every month. None leaves that as it is."""
    now, ids = timezone.now(), list(sites.values_list("pk", flat=True))
    for batch in batches(ids):
        LiveCheck.objects.bulk_create(
            (LiveCheck(site_id=pk, due_at=now, repeats=bool(repeats)) for pk in batch),
            update_conflicts=True,
            unique_fields=["site"],
            update_fields=["due_at"] if repeats is None else ["due_at", "repeats"],
        )
    return len(ids)


def stop(collection: Collection) -> None:
    LiveCheck.objects.filter(site__collection=collection).update(due_at=None, repeats=False)


def run(check: LiveCheck, context: JobContext) -> None:
    site = Site.objects.select_related("collection", "producer__type").get(pk=check.pk)
    with client_for(site.collection_id, profile_of(site), context) as client:
        verdict, detail = _look(site, client)
    if context.leaving.is_set():
        return
    now = timezone.now()
    is_new = verdict != check.verdict
    is_doubtful = is_new and verdict in (Verdict.GONE, Verdict.SILENT) and check.verdict in ("", Verdict.LIVE)
    due = now + REPEAT if check.repeats else None
    if is_doubtful:
        detail = _("%s This is the first failure, so it will be tried again in two hours.") % detail
        due = now + CONFIRM
    with transaction.atomic():
        check.ours().exclude(due_at=None).update(due_at=due)  # unless the checks were stopped meanwhile
        stored = check.ours().update(
            verdict=verdict, detail=detail, checked_at=now, since=now if is_new else check.since
        )
        if stored and is_new and (check.verdict or verdict != Verdict.LIVE):
            text = _("On the live web: %(verdict)s. %(detail)s") % {"verdict": verdict.label, "detail": detail}
            note([site.pk], None, "live-check", text.strip())


def _look(site: Site, client: LiveClient) -> tuple[LiveCheck.Verdict, str]:
    try:
        arrival = client.follow(site.url)
    except FetchError as error:
        if error.status in (Status.DNS_FAILED, Status.CONNECT_FAILED):
            return Verdict.GONE, trouble_in(error, client.reached)
        is_closed = error.status in (Status.ROBOTS, Status.EXCLUDED, Status.BLOCKED, Status.PROXY)
        return Verdict.CLOSED if is_closed else Verdict.SILENT, trouble_in(error, client.reached)
    except Cancelled as error:
        return Verdict.SILENT, trouble_in(error, site.url)
    if not arrival.is_good:
        status = arrival.exchange.status
        otherwise = Verdict.SILENT if status >= 500 else Verdict.CLOSED
        verdict = Verdict.GONE if status in (404, 410) else otherwise
        return verdict, _("It answers with the error %d.") % status
    return _compare(site, arrival)


def _compare(site: Site, arrival: Arrival) -> tuple[LiveCheck.Verdict, str]:
    """Compare the live page with the archived site, since a server that answers may no longer serve that site."""
    page = read_page(arrival.url, arrival.html)
    leads = _("It redirects to %s") % arrival.url[:300]
    text = page.visible.text
    sign = parked_sign(page.visible, arrival.html)
    if not sign and len(text) < 1500:
        sign = first_match(_GONE, page.title, text)
    if sign:
        return Verdict.GONE, _("The page now says “%s”.") % one_line(sign)
    if account_of(site.url) and platform_of(arrival.url) and not account_of(arrival.url):
        return Verdict.CLOSED, leads  # the platform wants us to sign in, or the account is closed
    readings = Reading.objects.filter(capture__site=site).exclude(words="").values_list("words", flat=True)
    # By the first capture, since later ones may hold what has taken the site's place.
    known = {stem(word) for words in readings.order_by("at")[:3] for word in words.split()}
    words = commonest(page.words, 40)
    in_common = sum(stem(word) in known for word in words)
    if min(len(known), len(words)) >= MIN_WORDS and in_common < MIN_IN_COMMON * len(words):
        text = _("The page (“%s”) has almost no words in common with the archived site.") % (page.title or arrival.url)
        return Verdict.REPLACED, f"{text} {leads}" if arrival.redirects else text
    if is_elsewhere(arrival.url, [seed.url for seed in site.seeds.all()] or [site.url]):
        return Verdict.MOVED, leads
    if target_of(arrival.url) == "/" and target_of(site.url).count("/") > 1:
        return Verdict.GONE, _("It redirects to its host's front page.")
    return Verdict.LIVE, ""
