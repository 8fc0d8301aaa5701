"""Administration: the state of the stores, every copy, and the files' history."""

import django_filters
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.external.files import places
from acquisition.worker.presence import WORK, idle_queues
from collection.filters import choice_filter, state_filter
from collection.permissions import require_administrator, signed_in
from core.jobs import enqueue_on_commit
from core.web.confirmation import MAX_NAMES_SHOWN
from core.web.listing import Badge, Column, Listing
from preservation.backups.upgrades import upgrade_backups
from preservation.models import Backup, Copy, FileEvent, Removal, Store, StoredFile
from preservation.models.stores import DATA_FOLDER, INCIDENT
from preservation.stores.audit import ask_for_check
from preservation.stores.registry import StoreRegistry
from preservation.stores.removal import forget_store
from preservation.stores.status import lost_files, status
from preservation.tasks import look_after_stores

_TONES = {Copy.State.GOOD: "good", Copy.State.WAITING: "busy"}
MAX_SHOWN = 10


def _owner_link(copy: Copy) -> str:
    file = copy.file
    if capture_id := file.capture_id or (file.warc and file.warc.capture_id):
        return reverse("acquisition:capture", args=[capture_id])
    if source_id := file.source_id or (file.warc and file.warc.source_id):
        return reverse("acquisition:warc_import", args=[source_id])
    return reverse("preservation:erasure", args=[file.erasure_id]) if file.erasure_id else ""


def _state(copy: Copy) -> Badge:
    return Badge(copy.get_state_display(), _TONES.get(Copy.State(copy.state), "bad"))


def _event(event: FileEvent) -> Badge:
    if not event.succeeded:
        return Badge(str(_("Damage found")), "bad")
    return Badge(event.get_kind_display(), "good" if event.kind == FileEvent.Kind.RECOVERY else "")


COPY_COLUMNS = [
    Column("file", _("File"), lambda copy: copy.file.name, "file__name", _owner_link, "url"),
    Column("kind", _("Kind"), lambda copy: copy.file.get_kind_display(), "file__kind"),
    Column("size", _("Size"), lambda copy: copy.file.size, "file__size", style="bytes"),
    Column("store", _("Store"), lambda copy: copy.store, "store"),
    Column("state", _("State"), _state, "state"),
    Column("checked", _("Last checked"), lambda copy: copy.checked_at, "checked_at", style="date"),
    Column("sha256", _("SHA-256"), lambda copy: copy.file.sha256, style="checksum"),
]
EVENT_COLUMNS = [
    Column("at", _("When"), lambda event: event.at, "at", style="date"),
    Column("kind", _("Event"), _event, "kind"),
    Column("file", _("File"), lambda event: event.name, "name", style="url"),
    Column("store", _("Store"), lambda event: event.store and Store(address=event.store), "store"),
    Column("detail", _("Detail"), lambda event: event.detail),
]


def storage(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    if request.method == "POST":
        _ask(request, ask_for_check(Copy.objects.all()))
        return redirect(request.path)
    incidents = FileEvent.objects.filter(INCIDENT).order_by("-pk")[:MAX_SHOWN]
    found = status()
    context = {
        "status": found,
        "bad": sum(store.bad for store in found.stores if store.is_configured),
        "lost": lost_files(StoreRegistry())[:MAX_SHOWN] if found.lost_files else (),
        "asked": Copy.objects.filter(is_asked=True, store__in=[s.id for s in found.stores if s.is_configured]).count(),
        "incidents": [(event, _event(event), event.store and Store(address=event.store)) for event in incidents],
        "backups": Backup.objects.order_by("-pk")[:3],
        "upgrade_backups": upgrade_backups(),
        "no_workers": WORK in idle_queues(),
    }
    return render(request, "preservation/stores/storage.html", context)


def copies(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    rows = Copy.objects.select_related("file__warc", "store")
    listing = Listing(request, CopyFilters(request.GET, rows), COPY_COLUMNS, "-checked", ids_first=True)
    if request.method == "POST":
        _ask(request, ask_for_check(listing.selected()))
        return redirect(request.get_full_path())
    return listing.respond("preservation/stores/copies.html", {}, "stored-files")


def _ask(request: HttpRequest, count: int) -> None:
    if not count:
        messages.error(request, _("There is nothing to check. Choose copies that have been made."))
        return
    enqueue_on_commit(look_after_stores)
    text = ngettext("%s copy is being checked.", "%s copies are being checked.", count)
    messages.success(request, text % f"{count:,}")


def events(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    listing = Listing(request, EventFilters(request.GET, FileEvent.objects.all()), EVENT_COLUMNS, "-at", ids_first=True)
    return listing.respond("preservation/stores/events.html", {}, "file-history")


def forget(request: HttpRequest, pk: int) -> HttpResponse:
    require_administrator(request.user)
    in_use = [place.address for place in places().values()]
    store = get_object_or_404(Store.objects.exclude(address__in=[DATA_FOLDER, *in_use]), pk=pk)
    if request.method == "POST":
        forget_store(store, signed_in(request))
        enqueue_on_commit(look_after_stores)
        messages.success(request, _("What %s held is forgotten.") % store)
        return redirect("preservation:storage")
    stores = StoreRegistry()
    elsewhere = Copy.objects.filter(store__in=stores.readable, state=Copy.State.GOOD).exclude(store=store)
    only_there = store.copies.filter(state=Copy.State.GOOD).exclude(file__in=elsewhere.values("file"))
    uncleared = store.removals.filter(done_at=None).exclude(erasure=None)
    context = {
        "store": store,
        "is_configured": store in stores.all,
        "only_there": only_there.count(),
        "only_there_names": only_there.order_by("file__name").values_list("file__name", flat=True)[:MAX_NAMES_SHOWN],
        "unerased": uncleared.exclude(name=Removal.STRAYS).values_list("name", flat=True).distinct(),
        "is_unsearched": uncleared.filter(name=Removal.STRAYS).exists(),
    }
    return render(request, "preservation/stores/forget.html", context)


class CopyFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("file__name", "icontains", label=_("File name"))
    state = state_filter(Copy.State.choices)
    store = django_filters.ModelChoiceFilter(
        label=_("Store"), queryset=Store.objects.order_by("pk"), empty_label=_("Any")
    )
    kind = choice_filter(_("Kind"), StoredFile.Kind.choices, field_name="file__kind")


class EventFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("File name"))
    kind = choice_filter(_("Event"), FileEvent.Kind.choices)
    succeeded = choice_filter(_("Result"), [("True", _("Good")), ("False", _("Damage found"))])
