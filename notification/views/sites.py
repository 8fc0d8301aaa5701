"""One site's contacts and correspondence, and its letter about robots.txt."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.effects import do_or_ask
from access.policy.permissions import permission_of
from access.policy.statements import statement_of
from collection.models import Contact, Site
from collection.permissions import Ability, abilities, signed_in, site_for
from core.languages.catalogues import offered
from core.web.confirmation import Question
from core.web.form_errors import errors_as_message, errors_on
from core.web.ids import id_in
from notification.contacts import discovery
from notification.contacts.recipients import next_recipients
from notification.forms.staff import LogForm, PermissionForm, RobotsForm
from notification.models import Attempt, LetterKind, Notice
from notification.outgoing import languages, robots_paths, rounds
from notification.outgoing.letters import Writer
from notification.preferences import first_letter
from notification.responses import answers, outcomes
from notification.views.questions import answer_or_ask, report_answer

MAX_SHOWN = 50


def site_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    actor = signed_in(request)
    if site.merged_into_id:
        return redirect("notification:site", site.merged_into_id)
    action = request.POST.get("action")
    log = LogForm(request.POST if action == "log" else None, prefix="log")
    permission = PermissionForm(request.POST if action == "permission" else None)
    if log.is_valid():
        with errors_on(log):
            logged: list[Notice] = []
            effect = _("It counts as notice from the day that you gave.")
            question = Question(_("Log this contact?"), effect, _("Log the contact"), request.path)
            if page := do_or_ask(
                request,
                lambda: logged.append(answers.log_contact(site, actor, **log.cleaned_data)),
                question,
                Site.objects.filter(pk=pk),
                site.collection,
            ):
                return page
            notice = logged[0]
            messages.success(request, _("The contact is logged, and counts as notice."))
            return redirect(request.path if notice.channel == Contact.Kind.PHONE else notice)
    elif permission.is_valid():
        record = partial(answers.decide, [site.pk], actor=actor, **permission.cleaned_data)
        if page := answer_or_ask(request, permission, record, [site.pk], site.collection):
            return page
        if not permission.errors:
            report_answer(request, [site.pk])
            return redirect(request.path)
    elif action == "write":
        chosen = Site.objects.filter(pk=pk)
        kind = first_letter(site.collection)
        return redirect(rounds.draft_round(site.collection, chosen, kind, actor, name=str(site)))
    elif action == "language":
        with errors_as_message(request):
            languages.set_language(site, request.POST.get("language", ""), actor)
            messages.success(request, _("Saved."))
        return redirect(request.path)
    elif action == "search":
        count = discovery.search([site])
        messages.success(request, ngettext("%d contact is suggested.", "%d contacts are suggested.", count) % count)
        return redirect(request.path)
    elif action in ("accept", "dismiss"):
        found = get_object_or_404(site.found_contacts, pk=id_in(request.POST.get("found", "")))
        if action == "accept":
            discovery.accept(found, actor)
        else:
            discovery.dismiss(found)
        return redirect(request.path)
    outcome = outcomes.with_outcomes(site.collection).filter(pk=pk).values_list("outcome", flat=True).first()
    attempts = site.notice_attempts.exclude(notice__state=Notice.State.DRAFT).select_related("notice__round")
    recipient = next_recipients(site.collection, [site]).get(site.pk)
    address = recipient.address if recipient else ""
    context = {
        "collection": site.collection,
        "site": site,
        "outcome": outcome and outcomes.badge_of(outcome),
        "held": permission_of(site),
        "condition": statement_of(site),
        "contacts": site.producer.contacts.all(),
        "next": recipient,
        "languages": offered(),
        "staff_choice": languages.staff_choice(site),
        "owners_choice": languages.owners_choice(address),
        "language": languages.language_for(address, [site.pk]),
        "may_write": outcomes.unreached(Site.objects.filter(~outcomes.out_of_attempts(), pk=pk)).exists(),
        "suggested": discovery.suggested().filter(site=site),
        "attempts": attempts.defer("notice__text").order_by("-notice")[:MAX_SHOWN],
        "incoming": site.incoming.defer("original", "text").order_by("-pk")[:MAX_SHOWN],
        "decisions": site.decisions.select_related("recorded_by").order_by("-pk")[:MAX_SHOWN],
        "log": log,
        "permission": permission,
    }
    return render(request, "notification/site.html", context)


def robots_letter(request: HttpRequest, pk: int) -> HttpResponse:
    """Draft a letter about robots.txt. A reviewer may do so, but only those who may see contacts can release it."""
    site = site_for(request.user, Ability.CAPTURE, pk=pk)
    actor = signed_in(request)
    asked = id_in(request.GET.get("capture", ""))
    capture = get_object_or_404(site.captures, pk=asked) if asked else robots_paths.last_capture(site)
    blocked = paths = robots_paths.blocked_paths(site, capture) if capture else []
    kind = str(LetterKind.BLOCK if request.GET.get("kind") == LetterKind.BLOCK else LetterKind.UNBLOCK)
    form = RobotsForm(request.POST or None, initial={"kind": kind, "paths": "\n".join(paths)})
    may_release = Ability.CURATE in abilities(actor, site.collection)
    recipient = next_recipients(site.collection, [site]).get(site.pk)
    if form.is_valid():
        with errors_on(form):
            kind = form.cleaned_data["kind"]
            paths = robots_paths.typed_paths(site, form.cleaned_data["paths"].splitlines())
            if request.POST.get("action") == "draft":
                made = rounds.draft_robots_letter(site, kind, paths, actor)
                if not may_release:
                    messages.success(request, _("The letter is drafted, and waits for a curator to release it."))
                return redirect(made if may_release else site)
    notice = Notice(kind=kind, token="0" * 40, address=recipient.address if recipient else "")
    letter = Writer(site.collection).write(notice, [Attempt(site=site, paths=paths)])
    context = {
        "collection": site.collection,
        "site": site,
        "capture": capture,
        "blocked": blocked,
        "form": form,
        "letter": letter,
        "language": notice.language,
        "has_address": bool(recipient),
    }
    return render(request, "notification/robots_letter.html", context)
