from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Column, Listing
from core.web.pieces import person
from notification.filters import OutcomeFilters, RoundFilters
from notification.forms.staff import RoundForm
from notification.models import Attempt, Notice, Round
from notification.outgoing import rounds
from notification.outgoing.letters import wording_of
from notification.preferences import first_letter
from notification.responses import outcomes
from notification.templatetags.notices import standing
from notification.views.notices import act_on, listing_of

State = Notice.State
MAX_NAMED = 100  # of the sites left out for one reason, until all are asked for
COLUMNS = [
    Column("name", _("Round"), str, "name", Round.get_absolute_url, "name"),
    Column("kind", _("Letter"), Round.get_kind_display, "kind"),
    Column("state", _("State"), standing, "state"),
    Column("messages", _("Messages"), lambda each: each.total, "total", style="number"),
    Column("sent", _("Sent"), lambda each: each.sent, "sent", style="number"),
    Column("bounced", _("Undeliverable"), lambda each: each.bounced, "bounced", style="number"),
    Column("released", _("Released"), lambda each: each.released_at, "released_at", style="date"),
    Column("by", _("By"), lambda each: person(each.released_by or each.created_by)),
    Column("drafted", _("Drafted"), lambda each: each.created_at, "created_at", style="date"),
]


def round_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE, slug)
    rows = collection.rounds.select_related("released_by", "created_by").annotate(
        total=Count("notices"),
        sent=Count("notices", filter=Q(notices__state=State.SENT)),
        bounced=Count("notices", filter=Q(notices__state=State.BOUNCED)),
    )
    listing = Listing(request, RoundFilters(request.GET, rows), COLUMNS, "-drafted")
    return listing.respond("notification/rounds.html", {"collection": collection}, f"{slug}-rounds")


def new_round(request: HttpRequest, slug: str) -> HttpResponse:
    """Draft a round. The filters are posted with the form, so that it covers the sites that the page shows."""
    collection = collection_for(request.user, Ability.CURATE, slug)
    filters = OutcomeFilters(request.POST or request.GET, outcomes.with_outcomes(collection), collection)
    form = RoundForm(request.POST or None, initial={"kind": first_letter(collection)})
    if form.is_valid() and filters.is_valid():
        with errors_on(form):
            return redirect(rounds.draft_round(collection, filters.qs, actor=signed_in(request), **form.cleaned_data))
    return render(request, "notification/new_round.html", {"collection": collection, "form": form, "filters": filters})


def round_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    known = Round.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
    shown = get_object_or_404(known.select_related("collection"), pk=pk)
    require(request.user, Ability.CURATE, shown.collection)
    listing = listing_of(request, shown.notices.all(), "id")
    if request.method == "POST":
        with errors_as_message(request):
            return _act(request, shown, listing)
        return redirect(shown)
    first = shown.notices.exclude(attempts=None).order_by("pk").first()
    states = dict(shown.notices.values_list("state").annotate(Count("pk")))
    context = {
        "collection": shown.collection,
        "round": shown,
        "first": first,
        "letter": first and wording_of(first),
        "states": states,
        "total": sum(states.values()),
        "waiting": states.get(State.QUEUED, 0) + states.get(State.SENDING, 0),
        "site_count": Attempt.objects.filter(notice__round=shown).values("site").distinct().count(),
        "guessed": shown.notices.filter(address__startswith="webmaster@").count(),
        "unknown": shown.notices.filter(state=State.UNKNOWN).defer("text")[:20],
        "left_out": rounds.sites_left_out(shown, rounds.MAX_SITES if "left-out" in request.GET else MAX_NAMED),
        "letter_mark": rounds.letter_mark(shown),
    }
    return listing.respond("notification/round.html", context, f"round-{pk}")


def _act(request: HttpRequest, shown: Round, listing: Listing) -> HttpResponse:
    actor = signed_in(request)
    question = _question(request, shown)
    if question and (page := ask_first(request, question, collection=shown.collection)):
        return page
    match request.POST.get("action"):
        case "release":
            count = rounds.release(shown, actor, shown=request.POST.get("letter", ""))
            text = ngettext("Released: %s message is queued.", "Released: %s messages are queued.", count)
            messages.success(request, text % f"{count:,}")
        case "resume":
            count = rounds.resume(shown, actor)
            text = ngettext("Resumed: %s message is queued.", "Resumed: %s messages are queued.", count)
            messages.success(request, text % f"{count:,}")
        case "stop":
            count = rounds.stop(shown, actor)
            text = ngettext("Stopped: %s message is cancelled.", "Stopped: %s messages are cancelled.", count)
            messages.success(request, text % f"{count:,}")
        case "discard":
            rounds.discard(shown)
            messages.success(request, _("The draft is discarded."))
            return redirect("notification:rounds", shown.collection.slug)
        case "remove":
            count = rounds.remove_drafts(shown, listing.selected())
            messages.success(request, ngettext("%d message is removed.", "%d messages are removed.", count) % count)
        case _other:
            return act_on(request, shown.collection, listing.selected())
    return redirect(request.get_full_path())


def _question(request: HttpRequest, shown: Round) -> Question | None:
    """Return what to ask before the step that the button names, if the round's state allows that step."""
    match request.POST.get("action"), shown.state:
        case "release", Round.State.DRAFT:
            words = _("Send these messages?"), _("Mail cannot be taken back."), _("Send them")
            states = [State.DRAFT]
        case "resume", Round.State.PAUSED:
            words = _("Send the rest of this round?"), _("Mail cannot be taken back."), _("Send the rest")
            states = [State.QUEUED, State.REFUSED]
        case "stop", Round.State.RELEASED | Round.State.PAUSED:
            effect = _("Its unsent messages and its reminders are cancelled. A stopped round cannot be resumed.")
            words = _("Stop this round?"), effect, _("Stop the round")
            states = []  # unnamed, since they go on leaving while the question is read
        case "discard", Round.State.DRAFT:
            words = _("Discard this draft?"), _("It is deleted, and nothing is sent."), _("Discard the draft")
            states = []
        case _other:
            return None
    addresses = shown.notices.filter(state__in=states).order_by("pk").values_list("address", flat=True)
    return Question(*words, shown.get_absolute_url(), [Group(_("To"), list(addresses))])
