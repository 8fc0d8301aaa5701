from django.contrib import messages
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from acquisition.filters import RequestFilters, SiteChoiceFilters
from acquisition.forms.schedule import BucketChoiceForm, BulkRequestForm
from acquisition.models import CrawlRequest
from acquisition.schedule.requests import (
    already_in,
    change_request,
    open_requests,
    outside,
    start_requests,
    stop_requests,
)
from acquisition.views.schedule.common import object_for, profile_label
from collection.forms.profiles import ProfileForm
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, require, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from core.text import some_of
from core.web.confirmation import Group, Question, ask_first
from core.web.listing import Column, Listing
from core.web.pieces import person

COLUMNS = [
    Column("site", _("Site"), lambda r: r.site, "site__sort_name", lambda r: r.site.get_absolute_url()),
    Column("bucket", _("Bucket"), lambda r: r.bucket, "bucket"),
    Column("profile", _("Profile"), lambda r: profile_label(r.profile, _("The site's own"))),
    Column("origin", _("Why"), lambda r: r.window or r.get_origin_display(), "origin"),
    Column("started", _("Started"), lambda r: r.started_at, "started_at", style="date"),
    Column("started_by", _("Started by"), lambda r: person(r.started_by)),
    Column("stopped", _("Stopped"), lambda r: r.stopped_at, "stopped_at", style="date"),
    Column("stopped_by", _("Stopped by"), lambda r: person(r.stopped_by) if r.stopped_at else None),
    Column("reason", _("Reason"), lambda r: r.stop_reason),
]
SITE_COLUMNS = [
    Column("site", _("Site"), str, "sort_name", Site.get_absolute_url),
    Column("url", _("Address"), lambda site: site.url, "url", style="url"),
    Column("type", _("Producer type"), lambda site: site.producer.type, "producer__type__name"),
    Column("buckets", _("Buckets"), lambda site: ", ".join(dict.fromkeys(each.bucket.name for each in site.requests))),
]


def with_open_requests(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Load what SITE_COLUMNS show."""
    requests = open_requests().select_related("bucket").order_by("bucket")
    return sites.select_related("producer__type").prefetch_related(Prefetch("crawl_requests", requests, "requests"))


def request_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    requests = CrawlRequest.objects.filter(bucket__in=collection.buckets.all())
    requests = requests.select_related("site__producer", "bucket", "window", "started_by", "stopped_by")
    filters = RequestFilters(request.GET, requests, collection=collection)
    listing = Listing(request, filters, COLUMNS, "-started", ids_first=True)
    if request.method == "POST":
        require(request.user, Ability.SCHEDULE, collection)
        return _stop_or_ask(request, collection, listing.selected(), request.get_full_path())
    with timezone.override(collection.time_zone):
        return listing.respond("acquisition/schedule/requests.html", {"collection": collection}, f"{slug}-requests")


def choose_sites(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.SCHEDULE, slug)
    sites = with_open_requests(collection.sites.filter(state=Site.State.APPROVED))
    filters = SiteChoiceFilters(request.GET, sites, collection=collection)
    listing = Listing(request, filters, SITE_COLUMNS, "site", ids_first=True)
    form = BulkRequestForm(collection, request.POST or None, initial={"bucket": request.GET.get("into")})
    if form.is_valid():
        bucket, profile = form.cleaned_data["bucket"], form.cleaned_data["profile"]
        ticked = listing.selected()
        skipped = already_in(ticked, bucket, profile, any_profile=not profile)
        chosen = ticked if profile else outside(ticked, bucket)
        if count := start_requests(chosen, bucket, signed_in(request), profile):
            text = ngettext("%(n)d site was put into “%(bucket)s”.", "%(n)d sites were put into “%(bucket)s”.", count)
            messages.success(request, text % {"n": count, "bucket": bucket})
            if skipped:
                messages.info(request, _("Left out, as they are there already: %s") % some_of(skipped))
        else:
            messages.error(request, _("Nothing changed. Tick some sites that are not in this bucket yet."))
        return redirect(request.get_full_path())
    context = {"collection": collection, "form": form}
    return listing.respond("acquisition/schedule/choose_sites.html", context, f"{slug}-buckets")


def schedule_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.SCHEDULE, pk=pk)
    existing = open_requests().filter(site=site, window=None, bucket__slug=request.GET.get("bucket", "")).first()
    form = BucketChoiceForm(site.collection, request.POST or None, initial={"bucket": request.GET.get("bucket")})
    current = existing.profile if existing else None
    profile_form = ProfileForm(request.POST or None, profile=current, default=profile_of(site), url=site.url)
    if form.is_valid() and profile_form.is_valid() and _is_as_shown(request, form, site, existing):
        bucket = form.cleaned_data["bucket"]
        if existing:
            change_request(existing, bucket, signed_in(request), profile_form.profile())
        else:
            start_requests(Site.objects.filter(pk=pk), bucket, signed_in(request), profile_form.profile())
        if site.state == Site.State.APPROVED:
            messages.success(request, _("The site is in the bucket “%s”.") % bucket)
        else:
            messages.error(request, _("Only an approved site can be put into a bucket."))
        return redirect(site)
    context = {
        "collection": site.collection,
        "site": site,
        "existing": existing,
        "form": form,
        "profile_form": profile_form,
    }
    return render(request, "acquisition/schedule/site_form.html", context)


def _is_as_shown(request: HttpRequest, form: BucketChoiceForm, site: Site, shown: CrawlRequest | None) -> bool:
    """Return whether saving replaces only the request that the form showed. If not, the form says so, once."""
    bucket = form.cleaned_data["bucket"]
    present = str(shown.pk) if shown else ""
    other = open_requests().filter(site=site, window=None, bucket=bucket).exclude(pk=present or 0).first()
    if request.POST.get("existing", present) != present:
        text = _("Someone else has changed or stopped this request meanwhile. Save again to replace that with yours.")
        form.add_error("bucket", text)
    elif other and other.profile and request.POST.get("replaces") != str(other.pk):
        text = _("The site is in this bucket already, with a profile of its own: %s. Save again to replace that.")
        form.add_error("bucket", text % profile_label(other.profile, ""))
        form.replaces = other.pk
    return not form.errors


@require_POST
def stop_request(request: HttpRequest, pk: int) -> HttpResponse:
    item, collection = object_for(request, Ability.SCHEDULE, CrawlRequest.objects.all(), pk, "site__collection")
    return _stop_or_ask(request, collection, CrawlRequest.objects.filter(pk=pk), item.site.get_absolute_url())


def _stop_or_ask(
    request: HttpRequest, collection: Collection, requests: QuerySet[CrawlRequest], back: str
) -> HttpResponse:
    """Ask unless it is one plain request, whose site is simply put into the bucket again."""
    current = open_requests().filter(pk__in=requests.values("pk")).order_by("pk")
    rows = list(current.values_list("site__url", "bucket__name", "profile"))
    if len(rows) > 1 or any(profile for _url, _bucket, profile in rows):
        question = Question(
            ngettext("Stop this crawl request?", "Stop these crawl requests?", len(rows)),
            _("A stopped request cannot be resumed. A new one must be made, and given any profile of its own again."),
            _("Stop"),
            back,
            [Group(_("To stop"), [f"{url} ({bucket})" for url, bucket, _profile in rows])],
        )
        if page := ask_first(request, question, collection=collection):
            return page
    _stop(request, requests)
    return redirect(back)


def _stop(request: HttpRequest, requests: QuerySet[CrawlRequest]) -> None:
    stopped = requests.exclude(pk__in=open_requests()).select_related("site__producer", "bucket")
    skipped = [f"{each.site} ({each.bucket})" for each in stopped]
    if count := stop_requests(requests, signed_in(request), request.POST.get("reason", "").strip()[:500]):
        messages.success(request, ngettext("%d request was stopped.", "%d requests were stopped.", count) % count)
        if skipped:
            messages.info(request, _("Left out, as they had stopped already: %s") % some_of(skipped))
    else:
        messages.error(request, _("Nothing was stopped: choose requests that are current."))
