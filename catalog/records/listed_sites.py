"""What publishing a collection does about the sites that it lists, but that their homes do not show."""

from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from access.policy import rules
from access.policy.decision import PUBLIC, Condition, Viewer
from access.policy.listings import listing_condition
from access.policy.withholding import set_withheld
from acquisition.models import Capture
from catalog.models import Record
from collection.models import Collection, Site
from collection.permissions import Ability, collections_for
from collection.sites.listings import listings
from collection.sites.moves import move_to
from collection.timeline import Actor
from core.db.id_lists import among

MAX_MOVED = 50  # within one request. The command moves them all.


@dataclass
class Unshown:
    """The listed sites that readers would not find in a collection."""

    movable: list[Site] = field(default_factory=list)  # listings whose sites publishing brings here
    remarks: list[str] = field(default_factory=list)  # on each of the others


def unshown_in(collection: Collection, actor: Actor) -> Unshown:
    own = listings().filter(collection=collection).order_by("pk")
    rows = own.annotate(why=listing_condition(Viewer(launched_collection=collection.pk))).exclude(why=Condition.OPEN)
    movable = list(_movable(own, actor)) if not collection.closed_at else []
    found = Unshown(movable[:MAX_MOVED] if actor else movable)
    later = {site.pk for site in movable}
    now = {site.pk for site in found.movable}
    for pk, url, why in rows.values_list("pk", "url", "why"):
        if pk in now:
            continue
        text = _("%(url)s is listed from another collection, and not shown here: %(why)s.")
        text %= {"url": url, "why": Condition(why).label}
        if pk in later:
            text += " " + _("Publish again to move it here.")
        elif why in (Condition.UNPUBLISHED, Condition.DARK_AT_HOME):
            text += " " + _("Publish it there, or choose “Make this its home” on its page.")
        found.remarks.append(text)
    held = Capture.objects.filter(_made_for(collection), withheld=True, site__in=own.values("listing_of"))
    for url in held.filter(state=Capture.State.FINISHED).values_list("site__url", flat=True).distinct():
        text = _("%s has captures that were made for this collection, and are withheld. Release them in its home.")
        found.remarks.append(text % url)
    return found


def bring_home(movable: list[Site], actor: Actor) -> list[str]:
    """Make each listing's collection the site's home, and return a line about each. Its old home goes on listing it.

    What the old home had captured for itself alone is withheld, since nobody has chosen to publish that.
    """
    reason = _("It was made for a collection that is not launched.")
    lines = []
    for listing in movable:
        home = listing.home
        since = Q(requested_at__gte=listing.created_at, imports=None, is_single_page=False)
        shared = home.captures.filter(since | _made_for(listing.collection))
        others = home.captures.filter(is_test=False, withheld=False).exclude(pk__in=shared.values("pk"))
        try:
            with transaction.atomic():
                withheld = [set_withheld(capture, True, reason, actor) for capture in others.order_by("pk")]
                move_to(home, listing.collection, actor, keep_listed=True)
        except ValidationError as error:
            lines.append(f"{home.url}: {' '.join(error.messages)}")
            continue
        text = _("%s now has its home here, since the other collection that has it is not launched.") % home.url
        if withheld:
            text += " " + _("That one's earlier captures are withheld until you release them on its access page.")
        lines.append(text)
    return lines


def _movable(own: QuerySet[Site], actor: Actor) -> QuerySet[Site]:
    """Return the listings whose homes are not launched, and have neither described the site nor decided on it."""
    homes = Site.objects.filter(rules.dark(PUBLIC, ""), pk__in=own.values("listing_of"), state=Site.State.APPROVED)
    homes = homes.filter(record__state=Record.State.DRAFT, moved_at=None, password=None, listed=None)
    if actor:
        homes = homes.filter(collection__in=collections_for(actor, Ability.MANAGE))
    edits = homes.values_list("pk", "record__edited", "record__amendments")
    untouched = {pk for pk, edited, amendments in edits if not edited and not amendments}
    first = {home: pk for pk, home in own.order_by("-pk").values_list("pk", "listing_of") if home in untouched}
    return own.filter(pk__in=among(list(first.values())))


def _made_for(collection: Collection) -> Q:
    return Q(imports__collection=collection) | Q(crawl_entries__crawl__bucket__collection=collection)
