"""The pages on which datasets are asked for, described and downloaded, and the setting for who may."""

from typing import Any
from urllib.parse import parse_qsl

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from access import usage_stats
from access.models import Audience, PolicyDetails
from access.policy.decision import PUBLIC, viewer_of, visible_collections
from access.policy.permissions import details_of, set_dataset_audience
from collection.models import Collection
from collection.permissions import Ability, collection_for, collections_for, signed_in
from core.languages.choice import retranslated, translated
from core.web.confirmation import Question, ask_first
from core.web.form_errors import succeeds
from core.web.merging_form import MergingForm
from core.web.pieces import state_badge
from core.web.ranges import resumable
from research.datasets import orders
from research.datasets.kinds import KINDS
from research.datasets.limits import BusyError
from research.datasets.subjects import Subject, offered_to, subject_of
from research.models import Dataset

LISTED = 20
_CHOICES = {f"{name}.{each}": (name, each) for name, kind in KINDS.items() for each in kind.formats}
_STORED_WITH_VALUES = [  # by the builder, in English
    gettext_noop("It would be larger than %s."),
    gettext_noop("It would take longer than %d minutes."),
    gettext_noop("Narrow the search, or ask the staff of the archive for it."),
    gettext_noop("%s. Semicolons separate several values."),
    gettext_noop("One of: %s, other."),
]


class AudienceForm(MergingForm, forms.ModelForm):
    class Meta:
        model = PolicyDetails
        fields = ["datasets"]
        widgets = {"datasets": forms.RadioSelect}


@login_not_required
@translated
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def datasets(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    """Offer the datasets of a collection or of all. The query may narrow them by a `search` or by `sites`."""
    collection = _known_collection(request, slug) if slug else None
    offered = offered_to(request.user).filter(pk=collection.pk) if collection else offered_to(request.user)
    context: dict[str, Any] = {"collection": collection, "own": _own(request, collection)}
    if collection:
        context["audience"] = details_of(collection).datasets
        context["is_dark"] = not visible_collections().filter(pk=collection.pk).exists()
    if not offered:
        return _offer(request, context, 403 if request.method == "POST" else 200)
    try:
        subject = subject_of(offered, request.GET.get("search", ""), request.GET.get("sites", ""))
        context |= _described(subject) | {"kinds": [(Dataset.Kind(name), kind) for name, kind in KINDS.items()]}
        if request.method != "POST":
            return _offer(request, context, 200)
        if request.POST.get("dataset") not in _CHOICES:
            raise ValidationError(_("Choose one of these datasets."))
        return redirect(orders.request_dataset(subject, *_CHOICES[request.POST["dataset"]], request.user))
    except ValidationError as error:
        return _offer(request, context | {"problems": error.messages}, 429 if isinstance(error, BusyError) else 400)


@login_not_required
@translated
@never_cache
@require_safe
def dataset_page(request: HttpRequest, key: str) -> HttpResponse:
    dataset = _dataset(request, key)
    subject = orders.subject_in(dataset)
    context = {
        "dataset": dataset,
        "collection": subject.only_collection,
        "kind": KINDS[dataset.kind],
        "state": state_badge(dataset),
        "message": retranslated(dataset.message, _STORED_WITH_VALUES),
        "columns": [(each, retranslated(each["description"], _STORED_WITH_VALUES)) for each in dataset.columns],
    }
    return render(request, "research/datasets/dataset.html", context | _described(subject))


@login_not_required
@require_safe
def download(request: HttpRequest, key: str) -> HttpResponseBase:
    dataset = _dataset(request, key)
    try:
        return download_of(request, dataset)
    except ValidationError:  # its page says why
        return redirect(dataset)


def download_of(request: HttpRequest, dataset: Dataset) -> HttpResponseBase:
    response = resumable(request, orders.open_dataset(dataset), dataset.name, dataset.size or 0, dataset.sha256)
    collection = orders.subject_in(dataset).only_collection
    response.collection_slug = collection.slug if collection else ""  # type: ignore[attr-defined]
    if request.method == "GET" and "Range" not in request.headers:
        usage_stats.count(request, viewer_of(request), usage_stats.Kind.DOWNLOAD, collection)
    return response


def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    details = details_of(collection)
    wider = Audience.values[Audience.values.index(details.datasets) + 1 :]
    form = AudienceForm(request.POST if request.method == "POST" else None, instance=details)
    if form.is_valid() and form.cleaned_data["datasets"] in wider:
        title = _("Offer datasets to %s?") % Audience(form.cleaned_data["datasets"]).label.lower()
        effect = _("They can download the open sites' data in bulk. A downloaded file cannot be taken back.")
        if page := ask_first(request, Question(title, effect, _("Offer them"), request.path), collection=collection):
            return page
    if succeeds(form, lambda: set_dataset_audience(collection, signed_in(request), form.cleaned_data["datasets"])):
        messages.success(request, _("Who may download datasets: %s.") % Audience(form.cleaned_data["datasets"]).label)
        return redirect("research:dataset_settings", slug)
    return render(request, "research/datasets/settings.html", {"collection": collection, "form": form})


def _offer(request: HttpRequest, context: dict[str, Any], status: int) -> HttpResponse:
    return render(request, "research/datasets/offer.html", context, status=status)


def _known_collection(request: HttpRequest, slug: str) -> Collection:
    """Return a public collection, or one in which the user is staff or a researcher."""
    own = collections_for(request.user, Ability.VIEW) | collections_for(request.user, Ability.RESEARCH)
    return own.filter(slug=slug).first() or get_object_or_404(visible_collections(PUBLIC), slug=slug)


def _own(request: HttpRequest, collection: Collection | None) -> list[Dataset]:
    if not request.user.is_authenticated:
        return []
    own = orders.datasets_for(request.user).filter(listed_for=request.user.pk)
    return list((own.filter(collections=collection) if collection else own).order_by("-pk")[:LISTED])


def _dataset(request: HttpRequest, key: str) -> Dataset:
    return orders.reviewed(get_object_or_404(orders.datasets_for(request.user), key=key))


def _described(subject: Subject) -> dict[str, Any]:
    """Return a subject, with the terms and the address of its search."""
    one = subject.only_collection
    if subject.search:
        href = f"{reverse('catalog:search')}?{subject.search}" + (f"&collection={one.slug}" if one else "")
    else:
        path = reverse("catalog:collection", args=[one.slug]) if one else reverse("catalog:sites")
        href = f"{path}?{subject.sites}"
    terms = [(key.removeprefix("by-"), value) for key, value in parse_qsl(subject.search or subject.sites)]
    return {"subject": subject, "terms": terms, "search_address": href}
