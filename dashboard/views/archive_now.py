"""Archive now: the form, the page on which its captures arrive, the list of links, and what a link shows."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from access.filters import LinkFilters
from access.models import SharedPage, UnlistedLink
from access.policy import staff_only, unlisted_links
from access.policy.viewers import level_of
from acquisition.models import Capture
from acquisition.worker.presence import idle_queues
from catalog.models import Record
from catalog.records.front_pages import NO_PAGE, read_front_pages
from catalog.views.publication import publish_chosen
from collection.permissions import Ability, Visitor, abilities, collections_for, require, signed_in
from core.languages.choice import translated
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.ids import id_in
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person
from dashboard.archive_now import batches
from dashboard.archive_now.forms import ArchiveNowForm
from dashboard.archive_now.progress import State, entries_of, shared_replay_url
from qa.checks.runner import awaiting_checks

LINKS_SHOWN = 5


def _state(link: UnlistedLink) -> Badge:
    return Badge(gettext("Revoked")) if link.revoked_at else Badge(gettext("Works"), "good")


# The link itself is a secret, and so is no column: the list can be downloaded.
COLUMNS = [
    Column("link", _("Link"), str, "pk", UnlistedLink.get_absolute_url),
    Column("first", _("First address"), lambda link: link.first_url, style="url"),
    Column("pages", _("Addresses"), lambda link: link.page_count, style="number"),
    Column("collection", _("Collection"), lambda link: link.collection, "collection__title"),
    Column("state", _("State"), _state, "revoked_at"),
    Column("by", _("By"), lambda link: person(link.created_by)),
    Column("made", _("Made"), lambda link: link.created_at, "created_at", style="date"),
]


def archive_now(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    _require_use(request)
    form = ArchiveNowForm(user, request.POST if request.method == "POST" else None, request.GET.get("collection", ""))
    if form.is_valid():
        pasted = form.cleaned_data["addresses"]
        collection = form.cleaned_data["collection"]
        with errors_on(form):
            return redirect(batches.archive_now(pasted, collection, user))
    latest = _summarised(batches.links_for(user).filter(created_by=user)).order_by("-pk")[:LINKS_SHOWN]
    return render(request, "dashboard/archive_now/form.html", {"form": form, "latest": latest})


@never_cache
def link_page(request: HttpRequest, pk: int) -> HttpResponse:
    link = _link_for(request, pk)
    entries = entries_of(link, request.user)
    captures = Capture.objects.filter(shared_pages__link=link)
    under_way = sum(entry.state == State.UNDER_WAY for entry in entries)
    is_live = bool(under_way) or awaiting_checks(captures).exists()
    can = abilities(request.user, link.collection)
    is_unpublished = _records_of(link).filter(state=Record.State.DRAFT).exists() or (
        Ability.MANAGE in can and not link.collection.launched_at and _records_of(link).exists()
    )
    context = {
        "link": link,
        "in_collection": link.collection,
        "entries": entries,
        "total": sum(bool(entry.page.capture) for entry in entries),
        "captured": sum(entry.state in (State.CLOSED, State.SHARED, State.PUBLIC) for entry in entries),
        "closed": 0 if link.revoked_at else sum(entry.state == State.CLOSED for entry in entries),
        "under_way": under_way,
        "is_live": is_live,
        "no_workers": under_way and idle_queues(),
        # Not while the captures arrive, or the plan would change between the question and its answer.
        "may_publish": Ability.CATALOGUE in can and is_unpublished and not is_live,
        "unlisted": len(_unlisted(link, request.user)),
        "may_launch": Ability.MANAGE in can and not link.collection.launched_at,
    }
    return render(request, "dashboard/archive_now/link_page.html", context)


@require_POST
def change_link(request: HttpRequest, pk: int) -> HttpResponse:
    """Widen one address to its site, or try one again."""
    link = _link_for(request, pk)
    action = "widen" if "widen" in request.POST else "again"
    page = get_object_or_404(link.pages, pk=id_in(request.POST.get(action, "")) or 0)
    with errors_as_message(request):
        if action == "again":
            batches.try_again(page, signed_in(request))
        elif (whole := batches.widen(page, signed_in(request))).capture_id:
            messages.success(request, gettext("The whole of %s is being captured, and joins the link.") % whole.url)
    return redirect(link)


@require_POST
def publish_link(request: HttpRequest, pk: int) -> HttpResponse:
    link = _link_for(request, pk)
    require(request.user, Ability.CATALOGUE, link.collection)
    if "unlisted" in request.POST:
        return _open_unlisted(request, link)
    return publish_chosen(request, link.collection, _records_of(link), link.get_absolute_url())


def _open_unlisted(request: HttpRequest, link: UnlistedLink) -> HttpResponse:
    captures = _unlisted(link, request.user)
    question = Question(
        gettext("Add these pages to their published sites?"),
        gettext("They open at once to everyone who may see their sites, and others may copy them."),
        gettext("Add them"),
        link.get_absolute_url(),
        [Group(gettext("To be opened"), [capture.seed_url for capture in captures])],
    )
    if captures and (asking := ask_first(request, question)):
        return asking
    for capture in captures:
        staff_only.open_capture(capture, signed_in(request))
    return redirect(link)


def _unlisted(link: UnlistedLink, user: Visitor) -> list[Capture]:
    """Return the link's pages of published sites that are not public yet, and that this user may open."""
    own = Capture.objects.filter(site__collection__in=collections_for(user, Ability.MANAGE), staff_only=True)
    finished = own.filter(pk__in=link.pages.values("capture"), state=Capture.State.FINISHED).order_by("pk")
    return [capture for capture in finished.exclude(site__published_at=None) if capture.is_unlisted]


@require_POST
def revoke_link(request: HttpRequest, pk: int) -> HttpResponse:
    link = _link_for(request, pk)
    return _revoke(request, UnlistedLink.objects.filter(pk=pk), link.get_absolute_url())


def link_list(request: HttpRequest) -> HttpResponseBase:
    _require_use(request)
    links = _summarised(batches.links_for(request.user))
    listing = Listing(request, LinkFilters(request.GET, links), COLUMNS, "-made")
    if request.method == "POST":
        return _revoke(request, listing.selected(), request.get_full_path())
    return listing.respond("dashboard/archive_now/links.html", {}, "unlisted-links")


@login_not_required
@translated
@never_cache
def shared(request: HttpRequest, key: str) -> HttpResponse:
    """List what a link opens. It names nothing that is closed, and a revoked link looks like one that never was."""
    link = UnlistedLink.objects.filter(key=key, revoked_at=None).first()
    context = _shown_by(link, level_of(request)) if link else {}
    response = render(request, "dashboard/archive_now/shared.html", context, status=200 if link else 404)
    response["X-Robots-Tag"] = "noindex, nofollow"
    response["Referrer-Policy"] = "no-referrer"
    return response


def _shown_by(link: UnlistedLink, level: int) -> dict[str, Any]:
    pages = {page.capture_id: page for page in link.pages.exclude(capture=None).select_related("capture")}
    ids = unlisted_links.shown_by(link, level)
    fronts = read_front_pages(ids)
    rows = [
        {"capture": page.capture, "title": fronts.get(pk, NO_PAGE).title, "href": shared_replay_url(page)}
        for pk, page in pages.items()
        if pk in ids
    ]
    coming = sum(page.capture.is_under_way for page in pages.values() if page.capture)
    return {"link": link, "rows": rows, "coming": coming}


def _revoke(request: HttpRequest, links: QuerySet[UnlistedLink], back_url: str) -> HttpResponse:
    chosen = UnlistedLink.objects.filter(pk__in=links.values("pk"), revoked_at=None)
    names = [f"{link}: {link.first_url}" for link in _summarised(chosen).order_by("pk")]
    if not names:
        messages.error(request, gettext("Choose at least one link that still works."))
        return redirect(back_url)
    question = Question(
        ngettext("Revoke this link?", "Revoke these links?", len(names)),
        gettext("A revoked link stops working at once, for everyone and for good. Its captures stay in the archive."),
        gettext("Revoke"),
        back_url,
        [Group(gettext("To revoke"), names)],
    )
    if asking := ask_first(request, question):
        return asking
    count = unlisted_links.revoke(chosen, signed_in(request))
    messages.success(request, ngettext("%d link is revoked.", "%d links are revoked.", count) % count)
    return redirect(back_url)


def _require_use(request: HttpRequest) -> None:
    if not (request.user.is_superuser or batches.usable_by(request.user).exists()):
        raise PermissionDenied


def _link_for(request: HttpRequest, pk: int) -> UnlistedLink:
    return get_object_or_404(batches.links_for(request.user), pk=pk)


def _records_of(link: UnlistedLink) -> QuerySet[Record]:
    """Return the records of the sites that the link has captured in its own collection."""
    captured = link.pages.filter(capture__state=Capture.State.FINISHED).values("capture__site")
    return Record.objects.filter(site__in=captured, site__collection=link.collection)


def _summarised(links: QuerySet[UnlistedLink]) -> QuerySet:
    first = SharedPage.objects.filter(link=OuterRef("pk")).exclude(url="").values("url")[:1]
    return links.annotate(first_url=Subquery(first), page_count=Count("pages", filter=~Q(pages__url="")))
