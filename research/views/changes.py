"""The public pages on what changed."""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control

from access.policy.decision import viewer_of
from access.replay.links import calendar_url
from catalog.formats.xml import xml_response
from collection.models import Collection, Site
from core.languages.choice import translated
from core.web.listing import page_of
from research.changes import feeds
from research.changes.history import History
from research.changes.links import history_path, path_of
from research.changes.lists import OWN_PARAMETERS, ChangeList, Order, drill_for
from research.changes.phrases import Trace
from research.changes.questions import ComparisonForm, ListForm, PageForm, PhraseForm, known_collection, known_site
from research.models import Change

PER_PAGE = 25
CAPTURES_PER_PAGE = 100
MAX_CHOICES = 500  # of the captures to compare. Beyond that, only those with a change are offered


@login_not_required
@translated
def collection_changes(request: HttpRequest, slug: str) -> HttpResponse:
    collection = known_collection(viewer_of(request), slug)
    return _list_page(request, collection, {"collection": collection})


@login_not_required
@translated
def site_changes(request: HttpRequest, pk: int) -> HttpResponse:
    site = known_site(viewer_of(request), pk)
    return _list_page(request, site, {"site": site})


def _list_page(request: HttpRequest, of: Collection | Site, context: dict[str, Any]) -> HttpResponse:
    viewer = viewer_of(request)
    form = ListForm(request.GET)
    drill = drill_for(viewer, of, request.GET) if isinstance(of, Collection) else None
    own = urlencode({name: request.GET[name] for name in OWN_PARAMETERS if request.GET.get(name)})
    context |= {"form": form, "path": drill, "own": own, "remarks": drill.remarks() if drill else []}
    if form.is_valid():
        changes = ChangeList(viewer, of, drill, **form.cleaned_data)
        page, about_page = page_of(changes, PER_PAGE, request.GET.get("page"))
        followed = [*((step.key, step.value) for step in drill.steps)] if drill else []
        followed += [("kind", form.cleaned_data["kind"])] if form.cleaned_data["kind"] else []
        context |= {
            "changes": changes,
            "page": page,
            "rows": [(change, path_of(change), history_path(change.url, change.site_id)) for change in page],
            "counts": [(Change(kind=kind), changes.counts[kind]) for kind in Change.Kind if changes.counts[kind]],
            "facets": [offer for offer in drill.offers() if offer.key != "letter"] if drill else [],
            "feed": f"{request.path}feed.xml{'?' if followed else ''}{urlencode(followed)}",
            "remarks": list(filter(None, [*context["remarks"], about_page])),
        }
    return render(request, "research/changes/list.html", context)


@login_not_required
@cache_control(private=True)  # the reading room sees more
def collection_feed(request: HttpRequest, slug: str) -> HttpResponse:
    collection = known_collection(viewer_of(request), slug)
    return _feed(request, collection, reverse("research:collection_changes", args=[slug]))


@login_not_required
@cache_control(private=True)
def site_feed(request: HttpRequest, pk: int) -> HttpResponse:
    site = known_site(viewer_of(request), pk)
    return _feed(request, site, reverse("research:site_changes", args=[site.pk]))


def _feed(request: HttpRequest, of: Collection | Site, page: str) -> HttpResponse:
    viewer = viewer_of(request)
    form = ListForm(request.GET)
    drill = drill_for(viewer, of, request.GET) if isinstance(of, Collection) else None
    problems = [f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items()]
    if problems := problems + (drill.remarks() if drill else []):
        return HttpResponseBadRequest("\n".join(problems), content_type="text/plain; charset=utf-8")
    form.cleaned_data["order"] = Order.NEWEST
    changes = ChangeList(viewer, of, drill, **form.cleaned_data, most=feeds.PER_FEED)
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    address, page = (settings.APP_URL + path + query for path in (request.path, page))
    return xml_response(feeds.atom(_("%s: what changed") % of, address, page, changes[:]), "application/atom+xml")


@login_not_required
@translated
def phrase_page(request: HttpRequest, pk: int) -> HttpResponse:
    viewer = viewer_of(request)
    site = known_site(viewer, pk)
    form = PhraseForm(request.GET if request.GET.get("phrase", "").strip() else None)
    context: dict[str, Any] = {"site": site, "form": form}
    if form.is_valid():
        try:
            trace = Trace(viewer, site, form.cleaned_data["phrase"])
        except ValidationError as error:
            form.add_error("phrase", error)
        else:
            page = page_of(trace.events, CAPTURES_PER_PAGE, request.GET.get("page"))[0]
            context |= {"trace": trace, "page": page, "rows": [(*event, path_of(event.change)) for event in page]}
    return render(request, "research/changes/phrase.html", context)


@login_not_required
@translated
def page_history(request: HttpRequest) -> HttpResponse:
    form = PageForm(request.GET or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        history = History(viewer_of(request), **form.cleaned_data)
        moments = history.moments
        changed = [each for each in moments if each.change]
        listed = changed if request.GET.get("only") == "changes" else moments
        context |= _about(history) | {
            "page": page_of(listed[::-1], CAPTURES_PER_PAGE, request.GET.get("page"))[0],
            "change_count": sum(each.change.kind != Change.Kind.FIRST for each in changed if each.change),
            "old": moments[0].stamp if moments else "",
            "new": moments[-1].stamp if moments else "",
        }
    return render(request, "research/changes/history.html", context)


@login_not_required
@translated
def comparison_page(request: HttpRequest) -> HttpResponse:
    form = ComparisonForm(request.GET)
    if not form.is_valid():
        return render(request, "research/changes/comparison.html", {"form": form})
    given = form.cleaned_data
    history = History(viewer_of(request), given["url"], given["site"])
    comparison = history.comparison(given["old"], given["new"])
    if not comparison:
        return render(request, "research/changes/comparison.html", _about(history), status=404)
    is_whole = request.GET.get("text") == "whole"
    changed = [each for each in history.moments if each.change and each.change.kind != Change.Kind.FIRST]
    context = _about(history, comparison.old.stamp, comparison.new.stamp) | {
        "comparison": comparison,
        "passages": comparison.passages if is_whole else comparison.around_changes(),
        "is_whole": is_whole,
        "side_by_side": request.GET.get("view") == "sides",
        "earlier": next((each for each in reversed(changed) if each.at < comparison.new.at), None),
        "later": next((each for each in changed if each.at > comparison.new.at), None),
        "old": comparison.old.stamp,
        "new": comparison.new.stamp,
    }
    return render(request, "research/changes/comparison.html", context)


def _about(history: History, *chosen: str) -> dict[str, Any]:
    """Return the context that a history and a comparison share."""
    choices = history.moments
    if len(choices) > MAX_CHOICES:
        marked = [each for each in choices if each.change][-MAX_CHOICES:]
        stamps = {*chosen, *(each.stamp for each in (choices[0], *marked, choices[-1]))}
        choices = [each for each in choices if each.stamp in stamps]
    return {
        "history": history,
        "site": history.site,
        "choices": choices,
        "calendar": calendar_url(history.url),
        "history_path": history.site and history_path(history.url, history.site.pk),
        "elsewhere": [(site, history_path(history.url, site.pk)) for site in history.sites[1:]],
    }
