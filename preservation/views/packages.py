import django_filters
from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from acquisition.models import Capture
from acquisition.worker.presence import WORK, idle_queues
from collection.filters import choice_filter, state_filter
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, signed_in
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import moment, person, state_badge
from core.web.ranges import resumable
from preservation.models.packages import Package
from preservation.packages import orders
from preservation.packages.formats import KINDS, omission
from preservation.packages.selection import Selection

Format = Package.Format


class PackageForm(forms.Form):
    site = forms.ModelChoiceField(Site.objects.none(), required=False, widget=forms.HiddenInput)
    capture = forms.ModelChoiceField(Capture.objects.none(), required=False, widget=forms.HiddenInput)
    format = forms.ChoiceField(
        label=_("Format"),
        initial=Format.WACZ,
        widget=forms.RadioSelect,
        choices=[(name, kind.description) for name, kind in KINDS.items()],
    )
    for_partners = forms.BooleanField(label=_("For partners: only what the public may see"), required=False)

    def __init__(self, collection: Collection, *args: object, **options: object) -> None:
        super().__init__(*args, **options)  # type: ignore[arg-type]
        self.fields["site"].queryset = collection.sites.all()  # type: ignore[attr-defined]
        self.fields["capture"].queryset = Capture.objects.filter(site__collection=collection)  # type: ignore[attr-defined]


class PackageFilters(django_filters.FilterSet):
    kind = choice_filter(_("Format"), Format.choices, field_name="format")
    state = state_filter(Package.State.choices)


def subject_of(package: Package) -> str:
    if package.capture:
        return f"{package.site}, {moment(package.capture.captured_at)}"
    return str(package.site or _("The whole collection"))


def badge_of(package: Package) -> Badge:
    badge = state_badge(package)
    return badge._replace(text=f"{badge} {package.percent}%") if package.state == Package.State.RUNNING else badge


COLUMNS = [
    Column("of", _("Package of"), subject_of, "site__sort_name", Package.get_absolute_url),
    Column("format", _("Format"), lambda each: each.get_format_display(), "format"),
    Column("for", _("For"), lambda each: _("Partners") if each.for_partners else _("Staff"), "for_partners"),
    Column("state", _("State"), badge_of, "state"),
    Column("size", _("Size"), lambda each: each.size, "size", style="bytes"),
    Column("asked", _("Asked for"), lambda each: each.requested_at, "requested_at", style="date"),
    Column("by", _("By"), lambda each: person(each.requested_by)),
]


def package_listing(request: HttpRequest, collection: Collection) -> Listing:
    packages = orders.packages_for(request.user).filter(collection=collection)
    return Listing(request, PackageFilters(request.GET, packages), COLUMNS, "-asked")


def new_package(request: HttpRequest, slug: str) -> HttpResponse:
    """Order a package. The query may name a `site` or a `capture`."""
    collection = collection_for(request.user, Ability.VIEW, slug)
    named = PackageForm(collection, request.POST or request.GET)
    named.is_valid()
    given = named.cleaned_data
    if named.has_error("site") or named.has_error("capture"):
        messages.error(request, _("That site or capture is not in this collection."))
        return redirect("exports", slug)
    form = named if request.method == "POST" else PackageForm(collection, initial=request.GET.dict())
    if request.method == "POST" and form.is_valid():
        with errors_on(form):
            return redirect(orders.request_package(collection, given.pop("format"), signed_in(request), **given))
    capture = given["capture"]
    site = capture.site if capture else given["site"]
    context = {"collection": collection, "form": form, "capture": capture, "site": site}
    with timezone.override(collection.time_zone):
        return render(request, "preservation/packages/new.html", context)


@require_safe
def package_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    package = _package(request, slug, pk)
    selection = Selection(package.collection, package.site, package.capture, package.for_partners)
    with timezone.override(package.collection.time_zone):
        context = {
            "omission": omission(selection, package.format),
            "collection": package.collection,
            "package": package,
            "subject": subject_of(package),
            "state": state_badge(package),
            "no_workers": package.is_under_way and WORK in idle_queues(),
        }
        return render(request, "preservation/packages/package.html", context)


@require_safe
def download(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    package = _package(request, slug, pk)
    try:
        return resumable(request, orders.open_package(package), str(package), package.size or 0, package.sha256)
    except ValidationError:  # its page says why
        return redirect(package)


@require_POST
def change(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    package = _package(request, slug, pk)
    if request.POST.get("action") == "again":
        orders.build_again(package)
        return redirect(package)
    if not package.is_under_way:
        title = _("Delete the package %s?") % package
        effect = _("Its download link stops working, also for partners. The archive itself is untouched.")
        question = Question(title, str(effect), str(_("Delete the package")), package.get_absolute_url())
        if page := ask_first(request, question, collection=package.collection):
            return page
    messages.success(request, _("The package %s is deleted. The archive itself is untouched.") % package)
    orders.delete_package(package)
    return redirect("exports", slug)


def _package(request: HttpRequest, slug: str, pk: int) -> Package:
    collection = collection_for(request.user, Ability.VIEW, slug)
    return get_object_or_404(orders.packages_for(request.user), collection=collection, pk=pk)
