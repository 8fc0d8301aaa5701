"""One press of "Archive now": the captures that it asks for, and their link."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import SharedPage, UnlistedLink
from acquisition.models import Capture, Reason
from acquisition.schedule.holds import collection_hold
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.permissions import Ability, Visitor, collections_for
from collection.timeline import Actor, note
from dashboard.archive_now.pasted import Pasted
from dashboard.archive_now.placing import GENERAL, Placer

SAME_PRESS = timedelta(minutes=5)
_NEEDS_PERMISSION = (Collection.Policy.OPT_IN, Collection.Policy.LEGAL_DEPOSIT)


def usable_by(user: Visitor | None) -> QuerySet[Collection]:
    """Return the collections in which the user may add sites and share their captures. None is a command."""
    return collections_for(user, Ability.DECIDE) if user else Collection.objects.all()


def links_for(user: Visitor) -> QuerySet[UnlistedLink]:
    return UnlistedLink.objects.filter(collection__in=usable_by(user)).select_related("collection", "created_by")


def default_collection(user: User | None) -> Collection | None:
    """Return where a person's pages go if they do not say. None is the general collection, which is yet to be made.

    Raises ValidationError if they have no collection that is open, and may not make one.
    """
    own = usable_by(user).filter(closed_at=None)
    if general := own.filter(slug=GENERAL).first():
        return general
    if (not user or user.is_superuser) and not Collection.objects.filter(slug=GENERAL).exists():
        return None
    sharing = own.filter(policy=Collection.Policy.OPEN) or own  # where a link works at once
    last = UnlistedLink.objects.filter(created_by=user, collection__in=sharing).order_by("pk").last()
    if chosen := last.collection if last else sharing.first():
        return chosen
    raise ValidationError({"collection": _("You have no open collection to add pages to.")})


@transaction.atomic
def archive_now(pasted: Pasted, collection: Collection | None, actor: Actor) -> UnlistedLink:
    """Request a capture of each address, and return their link. A second press within minutes gets the same link.

    An address that cannot be captured is listed with the reason. Raises ValidationError if the collection takes none.
    """
    collection = collection or default_collection(actor) or _make_general()
    placer = _placer(collection, actor)
    urls = list(dict.fromkeys(map(placer.meant_by, pasted.urls)))
    if earlier := _just_made(urls, collection, actor):
        return earlier
    link = UnlistedLink.objects.create(collection=collection, created_by=actor)
    SharedPage.objects.bulk_create(SharedPage(link=link, problem=problem) for problem in pasted.problems)
    pages = [SharedPage(link=link, url=url) for url in urls]
    SharedPage.objects.bulk_create(pages)
    # Front pages first, so that their articles find their sites.
    _capture(link, sorted(pages, key=lambda page: not placer.is_front(page.url)), placer, actor)
    return link


@transaction.atomic
def widen(page: SharedPage, actor: Actor) -> SharedPage:
    """Add the whole site that a page belongs to to its link, and return the site's entry."""
    placer = _placer(page.link.collection, actor)
    url = placer.front_for(page)
    if not url:
        raise ValidationError(_("This address does not show which site it belongs to. Paste the site's front page."))
    whole = page.link.pages.filter(url=url).first() or page.link.pages.create(url=url)
    if not whole.capture_id:
        _capture(page.link, [whole], placer, actor)
    return whole


@transaction.atomic
def try_again(page: SharedPage, actor: Actor) -> None:
    """Ask for a new capture of an address that got none, or whose capture ended with nothing."""
    placer = _placer(page.link.collection, actor)
    page.refresh_from_db()
    if can_be_tried_again(page):
        _capture(page.link, [page], placer, actor)


def can_be_tried_again(page: SharedPage) -> bool:
    return bool(page.url) and (not page.capture or page.capture.state in (Capture.State.FAILED, Capture.State.STOPPED))


def _placer(collection: Collection, actor: Actor) -> Placer:
    """Lock the collection, so that a double click adds nothing twice, and return a placer for it."""
    collection = Collection.objects.select_for_update().get(pk=collection.pk)
    if reason := collection_hold(collection, by_hand=True):
        raise ValidationError({"collection": Reason(reason).label})
    return Placer(collection, usable_by(actor), actor)


def _capture(link: UnlistedLink, pages: list[SharedPage], placer: Placer, actor: Actor) -> None:
    if link.revoked_at:
        raise ValidationError(_("This link is revoked. Paste the address again for a new one."))
    for page in pages:
        page.problem = ""
        try:
            placer.place(page)
        except ValidationError as error:
            page.capture = None
            page.problem = " ".join(error.messages)
        page.save()
    site_ids = {page.site_id for page in pages if page.site_id and page.capture_id}
    note(site_ids, actor, "link-shared", _("Archive now: capture requested for the unlisted link no. %d") % link.pk)


def _just_made(urls: list[str], collection: Collection, actor: Actor) -> UnlistedLink | None:
    recent = collection.unlisted_links.filter(created_by=actor, created_at__gt=timezone.now() - SAME_PRESS)
    for link in recent.filter(revoked_at=None).order_by("-pk")[:5]:
        pages = list(link.pages.exclude(url="").select_related("capture"))
        if {page.url for page in pages} == set(urls) and not all(map(can_be_tried_again, pages)):
            return link
    return None


def general_policy() -> str:
    """Return the policy for a new general collection: open, unless every other one needs owners' permission."""
    policies = list(Collection.objects.order_by("pk").values_list("policy", flat=True))
    is_strict = bool(policies) and all(policy in _NEEDS_PERMISSION for policy in policies)
    return policies[0] if is_strict else Collection.Policy.OPEN


def _make_general() -> Collection:
    return create_collection(GENERAL, _("Archived pages"), policy=general_policy())
