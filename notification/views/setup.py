"""A collection's letters, blanket permissions and settings for notice."""

from functools import partial

from django.contrib import messages
from django.db.models import Count, F, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from access.policy.effects import do_or_ask
from collection.models import Collection
from collection.permissions import Ability, abilities, collection_for, signed_in
from core.languages.catalogues import archives_language, offered
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on, succeeds
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person
from notification.filters import BlanketFilters
from notification.forms.staff import BlanketForm, LetterForm, SettingsForm
from notification.models import Blanket, LetterKind, NoticeSettings
from notification.outgoing import letters
from notification.outgoing.reminders import CHANGEABLE, change_settings
from notification.preferences import settings_of
from notification.responses import blankets
from notification.views.questions import answer_or_ask


def _state(blanket: Blanket) -> Badge:
    return Badge(str(_("Withdrawn"))) if blanket.withdrawn_at else Badge(str(_("In force")), "good")


BLANKET_COLUMNS = [
    Column("domain", _("Domain"), lambda each: each.domain, "domain"),
    Column("answer", _("Answer"), Blanket.get_answer_display, "answer"),
    Column("source", _("Source"), lambda each: each.source),
    Column("sites", _("Sites"), lambda each: each.site_count, "site_count", style="number"),
    Column("state", _("State"), _state, "withdrawn_at"),
    Column("by", _("By"), lambda each: person(each.created_by)),
    Column("made", _("Recorded"), lambda each: each.created_at, "created_at", style="date"),
]


def letter_list(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    may_manage = Ability.MANAGE in abilities(request.user, collection)
    return _letters_page(request, collection, SettingsForm(instance=settings_of(collection)) if may_manage else None)


def _letters_page(request: HttpRequest, collection: Collection, form: SettingsForm | None) -> HttpResponse:
    theirs = [letters.letter_of(collection, kind) for kind in LetterKind.values]
    return render(request, "notification/letters.html", {"collection": collection, "letters": theirs, "form": form})


def letter_page(request: HttpRequest, slug: str, kind: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    action = request.POST.get("action")
    language = request.GET.get("language") or archives_language()
    if kind not in LetterKind.values or language not in offered():
        raise Http404
    here = request.get_full_path()
    if action == "restore":
        question = Question(
            title=str(_("Go back to the standard wording?")),
            effect=str(_("This collection's own wording of the letter is deleted, and cannot be brought back.")),
            button=str(_("Use the standard wording")),
            cancel_url=here,
        )
        if page := ask_first(request, question, collection=collection):
            return page
        letters.restore_letter(collection, kind, language)
        messages.success(request, _("The standard wording has been restored."))
        return redirect(here)
    sent = letters.letter_of(collection, kind, language)
    letter = sent if sent.language == language else letters.standard_letter(collection, kind, language)
    wording = letters.Wording(letter.subject, letter.text)
    form = LetterForm(request.POST or None, initial=wording._asdict())
    if form.is_valid():
        with errors_on(form):
            wording = letters.checked_wording(kind, form.cleaned_data["subject"], form.cleaned_data["text"])
            if action != "preview":
                letters.save_letter(collection, kind, *wording, language)
                messages.success(request, _("Saved. Rounds that have already been released keep their wording."))
                return redirect(here)
    context = {"collection": collection, "letter": letter, "form": form, "placeholders": letters.placeholders_for(kind)}
    context["preview"] = letters.example_of(collection, kind, wording, language)
    context |= {"language": language, "sent": sent, "versions": letters.versions_of(collection, kind)}
    context["edited"] = collection.letters.filter(kind=kind).exclude(language=language).order_by("language")
    return render(request, "notification/letter.html", context)


def blanket_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE, slug)
    actor = signed_in(request)
    governed = Q(holdings__blanket_source=F("holdings__site__permission__source"))
    rows = collection.blankets.select_related("created_by").annotate(site_count=Count("holdings", filter=governed))
    listing = Listing(request, BlanketFilters(request.GET, rows), BLANKET_COLUMNS, "domain")
    if request.POST.get("action") == "withdraw":
        return _withdraw_blankets(request, collection, list(listing.selected().filter(withdrawn_at=None)))
    form = BlanketForm(request.POST or None)
    if form.is_valid():
        add = partial(blankets.add_blanket, collection, actor, **form.cleaned_data)
        site_ids = list(collection.sites.values_list("pk", flat=True))
        if page := answer_or_ask(request, form, add, site_ids, collection):
            return page
        if not form.errors:
            messages.success(request, _("Recorded. It covers the domain's sites that have no answer of their own."))
            return redirect(request.path)
    context = {"collection": collection, "form": form}
    return listing.respond("notification/blankets.html", context, f"{slug}-blanket-permissions")


def _withdraw_blankets(request: HttpRequest, collection: Collection, chosen: list[Blanket]) -> HttpResponse:
    question = Question(
        title=str(_("Withdraw these blanket permissions?")),
        effect=str(_("Their sites lose this answer at once, and come under the collection's policy again.")),
        button=str(_("Withdraw them")),
        cancel_url=request.get_full_path(),
        groups=[Group(str(_("To withdraw")), [f"{each.domain}: {each.get_answer_display()}" for each in chosen])],
    )
    rows = Blanket.objects.filter(pk__in=[each.pk for each in chosen])
    withdraw = partial(blankets.withdraw, rows, signed_in(request))
    if page := do_or_ask(request, withdraw, question, collection.sites.all(), collection):
        return page
    text = ngettext("%d blanket permission is withdrawn.", "%d blanket permissions are withdrawn.", len(chosen))
    messages.success(request, text % len(chosen))
    return redirect(request.get_full_path())


def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = SettingsForm(request.POST or None, instance=settings_of(collection))
    if form.is_valid() and "last_resort" in form.changed_data:
        question = _last_resort_question(request, form.instance)
        if question and (page := ask_first(request, question, collection=collection)):
            return page

    def save() -> None:
        change_settings(collection, signed_in(request), **{name: form.cleaned_data[name] for name in CHANGEABLE})

    if succeeds(form, save):
        messages.success(request, _("Saved."))
        return redirect("notification:dashboard", slug)
    return _letters_page(request, collection, form)


def _last_resort_question(request: HttpRequest, wanted: NoticeSettings) -> Question | None:
    """Return what to ask if the new choice reaches sites that count as unreachable already."""
    sites = wanted.collection.sites.filter(notice_progress__exhausted_at__isnull=False)
    urls = list(sites.order_by("sort_name", "pk").values_list("url", flat=True))
    if not urls:
        return None
    return Question(
        title=str(_("Change what happens when every attempt fails?")),
        effect=_("This may open or close the sites below. The new choice: %s.") % wanted.get_last_resort_display(),
        button=str(_("Save")),
        cancel_url=request.path,
        groups=[Group(str(_("Sites that count as unreachable")), urls)],
    )
