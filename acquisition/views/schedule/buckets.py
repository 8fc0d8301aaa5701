from itertools import islice

from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from acquisition.forms.schedule import BucketForm
from acquisition.models import Crawl, EventWindow, Handover
from acquisition.schedule.calendar import next_turns, with_counts
from acquisition.schedule.crawls import run_now
from acquisition.schedule.holds import bytes_used, coming_start
from acquisition.schedule.requests import open_requests
from acquisition.schedule.tasks import run_schedule
from acquisition.views.schedule.common import object_for
from collection import buckets
from collection.models import Bucket
from collection.permissions import Ability, collection_for, signed_in
from core.jobs import enqueue_on_commit
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.pieces import moment


def schedule(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    requests = open_requests().filter(bucket__collection=collection)
    sites = dict(requests.values_list("bucket").annotate(Count("site", distinct=True)))
    latest = Crawl.objects.filter(bucket__collection=collection).values("bucket").annotate(last=Max("pk"))
    last = {crawl.bucket_id: crawl for crawl in with_counts(Crawl.objects.filter(pk__in=latest.values("last")))}
    coming = next_turns(collection)
    handed = Handover.objects.in_force().filter(bucket__collection=collection).select_related("agent").in_bulk()
    rows = [
        {"bucket": each, "when": buckets.in_words(each), "is_own": buckets.is_own(each), "next": coming.get(each.pk)}
        | {"sites": sites.get(each.pk, 0), "last": last.get(each.pk), "handover": handed.get(each.pk)}
        for each in collection.buckets.all()
    ]
    context = {
        "collection": collection,
        "rows": rows,
        "coming_start": coming_start(collection),
        "used": bytes_used(collection),
        "windows": collection.event_windows.exclude(state=EventWindow.State.OVER).order_by("starts_at")[:5],
    }
    with timezone.override(collection.time_zone):
        return render(request, "acquisition/schedule/buckets.html", context)


def new_bucket(request: HttpRequest, slug: str) -> HttpResponse:
    return _edit(request, Bucket(collection=collection_for(request.user, Ability.SCHEDULE, slug)))


def edit_bucket(request: HttpRequest, pk: int) -> HttpResponse:
    bucket, collection = object_for(request, Ability.SCHEDULE, Bucket.objects.exclude(slug__in=buckets.STANDARD), pk)
    if request.POST.get("action") != "delete":
        return _edit(request, bucket)
    question = Question(_("Delete the bucket “%s”?") % bucket, _("This cannot be undone."), _("Delete"), request.path)
    if page := ask_first(request, question, collection=collection):
        return page
    with errors_as_message(request):
        buckets.delete_bucket(bucket)
        messages.success(request, _("The bucket “%s” was deleted.") % bucket)
    return redirect("acquisition:schedule", collection.slug)


@require_POST
def run_bucket(request: HttpRequest, pk: int) -> HttpResponse:
    bucket, collection = object_for(request, Ability.SCHEDULE, Bucket.objects.all(), pk)
    with errors_as_message(request):
        crawl = run_now(bucket, signed_in(request))
        enqueue_on_commit(run_schedule)
        return redirect(crawl)
    return redirect("acquisition:schedule", collection.slug)


def _edit(request: HttpRequest, bucket: Bucket) -> HttpResponse:
    collection = bucket.collection
    form = BucketForm(request.POST or None, initial={"name": bucket.name, "rule": bucket.rule})
    with timezone.override(collection.time_zone):
        if form.is_valid():
            with errors_on(form):
                given = {name: form.cleaned_data[name] for name in ("name", "rule")}
                if bucket.pk:
                    bucket = buckets.change_bucket(bucket, **given)
                else:
                    bucket = buckets.add_bucket(collection, **given)
                turns = "; ".join(map(moment, islice(buckets.turns_after(bucket, timezone.now()), 3)))
                text = _("“%(bucket)s” is saved. Its next scheduled crawls are %(turns)s.")
                messages.success(request, text % {"bucket": bucket, "turns": turns})
                return redirect("acquisition:schedule", collection.slug)
        is_unused = bucket.pk and not (bucket.requests.exists() or bucket.crawls.exists())
        context = {"collection": collection, "bucket": bucket, "form": form, "is_unused": is_unused}
        return render(request, "acquisition/schedule/bucket_form.html", context)
