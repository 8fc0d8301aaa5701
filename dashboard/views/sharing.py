"""A site in several collections: its panel, its page where it is listed, and listing or moving it."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.db import transaction
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from access.policy.decision import Condition, enterable_captures, visible_collections
from access.policy.effects import name_of
from access.policy.listings import listing_condition
from access.policy.viewers import PUBLIC
from acquisition.models import Capture
from acquisition.schedule.sharing import limits_at_home
from catalog.records.publication import public_records
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for, require, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.profiles.scope import widened
from collection.sites import listing_actions, moves, twins
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_as_message
from dashboard import sharing
from dashboard.pipeline import real_captures

CAPTURES_SHOWN = 10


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
    latest = list(captures.order_by(Coalesce("captured_at", "requested_at").desc(), "-pk")[:CAPTURES_SHOWN])
    public = enterable_captures(PUBLIC).filter(pk__in=[each.pk for each in latest]).values_list("pk", flat=True)
    return {
        "condition": condition,
        "limits_at_home": limits_at_home(site, home),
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
