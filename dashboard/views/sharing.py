"""A site in several collections: listing it, moving it, and joining twins."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.decision import Condition, enterable_captures, visible_collections
from access.policy.effects import name_of
from access.policy.listings import listing_condition
from access.policy.viewers import PUBLIC
from acquisition.models import Capture
from catalog.records.publication import public_records
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for, require, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.profiles.scope import widened
from collection.sites import listing_actions, moves, twins
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message
from core.web.ids import id_in
from dashboard import sharing
from dashboard.pipeline import real_captures

CAPTURES_SHOWN = 10
MAX_JOINED = 50  # at a time, since each is tried out before the question is put


def panel_of(site: Site, user: Visitor) -> dict[str, Any]:
    """Return the context for the panel on a site's collections. It names none that the user may not know of."""
    viewed = set(collections_for(user, Ability.VIEW).values_list("pk", flat=True))
    managed = set(collections_for(user, Ability.MANAGE).values_list("pk", flat=True))
    named = viewed | set(visible_collections().values_list("pk", flat=True))
    home = site.home
    rows: Any = home.listings.annotate(condition=listing_condition()).select_related("collection", "producer__type")
    known = [row for row in rows.order_by("collection__title", "pk") if row.collection_id in viewed or _is_shown(row)]
    own = profile_of(home)
    return {
        "home": home,
        "home_is_named": home.collection_id in named,
        "home_is_viewed": home.collection_id in viewed,
        "may_move": {home.collection_id, site.collection_id} <= managed,
        "listings": [
            (row, row.collection_id in viewed, Condition(row.condition).label, _is_shown(row)) for row in known
        ],
        "unnamed_count": len(rows) - len(known),
        "is_widened": any(row.state == Site.State.APPROVED and widened(own, profile_of(row)) != own for row in rows),
        "twins": list(twins.twins_of(site).filter(collection__in=viewed).select_related("collection")),
        "managed": managed,
    }


def _is_shown(listing: Any) -> bool:
    return listing.condition == Condition.OPEN


def listing_context(site: Site, user: Visitor) -> dict[str, Any]:
    """Return what a listing's page shows of its home. Staff who have no role there replay only what is public."""
    home = site.home
    condition = Condition(Site.objects.values_list(listing_condition(), flat=True).get(pk=site.pk))
    captures = real_captures().filter(site=home)
    if not collections_for(user, Ability.VIEW).filter(pk=home.collection_id).exists():
        captures = captures.filter(withheld=False, staff_only=False)
    latest = list(captures.order_by("-pk")[:CAPTURES_SHOWN])
    public = enterable_captures(PUBLIC).filter(pk__in=[each.pk for each in latest]).values_list("pk", flat=True)
    return {
        "condition": condition,
        "home_captures": latest,
        "public_ids": set(public),
        "public_record": public_records(PUBLIC).filter(site=home).first(),
        "under_way": any(capture.state in Capture.UNDER_WAY for capture in latest),
    }


def site_collections(request: HttpRequest, pk: int) -> HttpResponse:
    """Offer to list a site in another collection or to move it, and do what the buttons of a site's panel ask."""
    site = site_for(request.user, Ability.CURATE, pk=pk)
    if request.method == "POST":
        with errors_as_message(request):
            match request.POST.get("action"):
                case "list":
                    return _list(request, site)
                case "move":
                    return _move(request, site)
                case "remove":
                    return _remove(request, site)
                case "separate":
                    return _separate(request, site)
            raise BadRequest
        return redirect(site)
    if site.listing_of_id:
        return redirect(site)
    others = collections_for(request.user, Ability.DECIDE).exclude(pk=site.collection_id).filter(closed_at=None)
    may_move = collections_for(request.user, Ability.MANAGE).filter(pk=site.collection_id).exists()
    context = {"collection": site.collection, "site": site, "others": others, "may_move": may_move}
    return render(request, "dashboard/site_collections.html", context)


def _chosen(request: HttpRequest, ability: Ability) -> Collection:
    slug = request.POST.get("collection", "").replace("\0", "")
    collection = collections_for(request.user, Ability.KNOW).filter(slug=slug).first()
    if not collection:
        raise ValidationError(_("Choose a collection."))
    require(request.user, ability, collection)
    return collection


def _list(request: HttpRequest, site: Site) -> HttpResponse:
    if site.listing_of_id:
        raise BadRequest
    listing = moves.list_site(site, _chosen(request, Ability.DECIDE), signed_in(request))
    messages.success(request, _("The site is listed in “%s”.") % listing.collection)
    return redirect(listing)


def _move(request: HttpRequest, site: Site) -> HttpResponse:
    home = site.home
    target = site.collection if site.listing_of_id else _chosen(request, Ability.MANAGE)
    source = home.collection
    sharing.require_both(request.user, source, target)
    keep_listed = bool(site.listing_of_id or request.POST.get("keep_listed"))
    names = {"site": name_of(home), "source": source, "target": target}
    effect = _(
        "Its captures, record, timeline and owner's answer go with it, and keep their addresses. From then on the "
        "policy and the launch of “%(target)s” decide who sees it."
    )
    fate = _("It stays listed in “%(source)s”.") if keep_listed else _("It is taken out of “%(source)s”.")
    title = _("Move %(site)s to “%(target)s”?") % names
    with transaction.atomic():
        outcome = sharing.move(home, target, signed_in(request), keep_listed=keep_listed)
        question = Question(title, f"{effect} {fate}" % names, _("Move it"), site.get_absolute_url(), outcome.groups())
        if page := ask_first(request, question):
            transaction.set_rollback(True)
            return page
    messages.success(request, _("“%s” is now the site's home.") % target)
    return redirect(home)


def _remove(request: HttpRequest, site: Site) -> HttpResponse:
    if not site.listing_of_id:
        raise ValidationError(_("This site is not a listing."))
    effect = _("Its captures and its record stay in its home collection. You can list it here again.")
    question = Question(
        _("Take %s out of this collection?") % name_of(site), effect, _("Take it out"), site.get_absolute_url()
    )
    if page := ask_first(request, question, collection=site.collection):
        return page
    listing_actions.remove_listings(Site.objects.filter(pk=site.pk), signed_in(request))
    messages.success(request, _("The site is no longer in this collection."))
    return redirect("site_list", site.collection.slug)


def _separate(request: HttpRequest, site: Site) -> HttpResponse:
    require(request.user, Ability.MANAGE, site.collection)
    if site.listing_of_id:
        effect = _(
            "It gets a draft record of its own, and is captured separately, so the site is fetched twice. The earlier "
            "captures stay in the other collection, and this one writes to the owner itself."
        )
        title = _("Keep %s apart from the other collection's?") % name_of(site)
        if page := ask_first(
            request, Question(title, effect, _("Keep it apart"), site.get_absolute_url()), collection=site.collection
        ):
            return page
    listing_actions.keep_apart(site, signed_in(request))
    messages.success(request, _("The site is kept apart."))
    return redirect(site)


def twin_list(request: HttpRequest) -> HttpResponse:
    """List the twins in the collections that the user curates, and join those that are ticked."""
    managed = collections_for(request.user, Ability.MANAGE)
    if request.method == "POST":
        with errors_as_message(request):
            return _act_on_twins(request, Site.objects.filter(collection__in=managed))
        return redirect(request.get_full_path())
    page = Paginator(twins.pairs_in(managed), MAX_JOINED).get_page(request.GET.get("page"))
    return render(request, "dashboard/twins.html", {"page": page})


def _act_on_twins(request: HttpRequest, allowed: Any) -> HttpResponse:
    ticked = list(dict.fromkeys(request.POST.getlist("pair")))
    if not 0 < len(ticked) <= MAX_JOINED:
        raise ValidationError(_("Tick from 1 to %d sites.") % MAX_JOINED)
    allowed = allowed.select_related("collection", "producer")
    pairs = []
    for text in ticked:
        twin, _dash, home = text.partition("-")
        pairs.append(twins.Pair(*(get_object_or_404(allowed, pk=id_in(pk)) for pk in (twin, home))))
    if request.POST.get("action") != "separate":
        return _join(request, pairs)
    with transaction.atomic():
        for pair in pairs:
            if not pair.twin.listing_of_id:
                listing_actions.keep_apart(pair.twin, signed_in(request))
    messages.success(request, _("They stay apart. You can still join them from a site's page."))
    return redirect("twins")


def _join(request: HttpRequest, pairs: list[twins.Pair]) -> HttpResponse:
    back = pairs[0].home.get_absolute_url() if "from_site" in request.POST else reverse("twins")
    effect = _(
        "Each becomes one site, with all the captures, one record and the stricter of the owner's answers. The other "
        "collection goes on listing it, with its own fields and frequency. This cannot be undone."
    )
    whole = sharing.Outcome()
    joined, refused = [], []
    with transaction.atomic():
        for twin, home in pairs:
            names = {"site": name_of(home), "home": home.collection, "other": twin.collection}
            try:
                outcome = sharing.join_twin(twin, home, signed_in(request))
            except ValidationError as error:
                refused.append(f"{names['site']}: {' '.join(error.messages)}")
                continue
            joined.append(_("%(site)s: at home in “%(home)s”, listed in “%(other)s”") % names)
            prefix = f"{names['site']}: " if len(pairs) > 1 else ""
            whole.opened += outcome.opened
            whole.closed += outcome.closed
            whole.gained += [prefix + line for line in outcome.gained]
            whole.left_out += [prefix + line for line in outcome.left_out]
        if not joined:
            messages.error(request, " ".join(refused[:3]))
            return redirect(back)
        groups = [Group(_("Joined"), joined), Group(_("Cannot be joined"), refused, is_warning=True), *whole.groups()]
        title = ngettext("Join %d pair of twins?", "Join %d pairs of twins?", len(joined)) % len(joined)
        if page := ask_first(request, Question(title, effect, _("Join"), back, groups)):
            transaction.set_rollback(True)
            return page
    messages.success(request, ngettext("%d site is joined.", "%d sites are joined.", len(joined)) % len(joined))
    return redirect(back)
