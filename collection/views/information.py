"""A collection's information pages, the footer's pages, and the page for site owners."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from collection.forms.collections import FooterPageForm, InformationPageForm
from collection.information import footer_pages, save_page
from collection.models import FooterPage
from collection.permissions import Ability, collection_for, require_administrator
from collection.views.collections import deletion, move_as_asked, stored_or_new
from core.languages.choice import translated
from core.web.confirmation import ask_first
from core.web.form_errors import errors_on
from crawler.links.headers import TOKEN


def page_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    pages = collection.information_pages.all()
    if request.method == "POST":
        move_as_asked(request, pages)
        return redirect(request.path)
    return render(request, "collection/setup/pages.html", {"collection": collection, "pages": pages})


def edit_page(request: HttpRequest, slug: str, pk: int | None = None) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    page = stored_or_new(collection.information_pages.all(), pk, collection=collection)
    form = InformationPageForm(request.POST or None, instance=page)
    if form.is_valid():
        with errors_on(form):
            save_page(page)
            messages.success(request, _("The page “%(title)s” is saved.") % {"title": page})
            return redirect("collection:pages", slug)
    return render(request, "collection/setup/page.html", {"collection": collection, "form": form, "item": page})


def delete_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    page = get_object_or_404(collection.information_pages, pk=pk)
    effect = _("Its text will be lost. To hide it and keep it, make it a draft instead.")
    question = deletion(page, effect, reverse("collection:page", args=[slug, pk]))
    if asking := ask_first(request, question, collection=collection):
        return asking
    page.delete()
    messages.success(request, _("The page “%(title)s” is deleted.") % {"title": page})
    return redirect("collection:pages", slug)


@login_not_required
@translated
def for_owners(request: HttpRequest) -> HttpResponse:
    """Show the page that the crawler's User-Agent links to."""
    return render(request, "collection/for_owners.html", {"token": TOKEN, "contact": settings.CONTACT})


def archive_settings(request: HttpRequest) -> HttpResponse:
    require_administrator(request.user)
    stored = FooterPage.objects.in_bulk()
    forms = []
    for kind in FooterPage.Kind.values:
        data = request.POST if request.POST.get("action") == kind else None
        form = FooterPageForm(data, instance=stored.get(kind) or FooterPage(kind), prefix=kind)
        if form.is_valid():
            form.save()
            messages.success(request, _("Saved."))
            return redirect(request.path)
        forms.append(form)
    return render(request, "collection/setup/archive_settings.html", {"forms": forms})


@login_not_required
@translated
def footer_page(request: HttpRequest, kind: str) -> HttpResponse:
    page = get_object_or_404(footer_pages(), kind=kind)
    return redirect(page.url) if page.url else render(request, "collection/footer_page.html", {"page": page})
