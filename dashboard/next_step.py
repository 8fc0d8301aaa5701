"""What a new collection needs next, until the public can visit its first site."""

from dataclasses import dataclass

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from access.policy.bulk import BulkDecision
from access.policy.decision import Condition
from acquisition.models import Capture
from collection.models import Collection, Site
from collection.permissions import Ability
from collection.sites.listings import belonging_to
from dashboard.pipeline import Stage


@dataclass(frozen=True)
class Step:
    stage: str  # one of those in `stages_around`
    title: str
    reason: str
    ability: Ability = Ability.VIEW  # which the button needs
    button: str = ""
    href: str = ""
    posts: bool = False


def next_step(collection: Collection, funnel: list[tuple[str, int]]) -> Step | None:
    """Return the first thing that stands between the collection and its readers, or None once a site is open."""
    _all, approved, captured, published, opened = (count for _name, count in funnel)
    if opened or collection.closed_at:
        return None
    if not approved and not captured:
        return _to_choose_sites(collection)
    if not captured:
        return _to_capture(collection)
    holds = BulkDecision().holds()
    ready = collection.sites.filter(~holds[Condition.UNCAPTURED]).exclude(state=Site.State.MERGED)
    untold = Q(holds[Condition.AWAITING_NOTICE]) | Q(holds[Condition.AWAITING_PERMISSION], permission__noticed_on=None)
    if ready.exists() and not ready.exclude(pk__in=ready.filter(untold).values("pk")).exists():
        reason = _("Under this collection's access policy, a site stays closed until its owner has been told.")
        href = _address("notification:sites", collection)
        return Step("owners", _("Tell the owners"), reason, Ability.CURATE, _("Write to the owners"), href)
    if not published or not collection.launched_at:
        return _to_publish(collection)
    reason = _("The collection is launched, but no site is open yet. Owners may still have time to answer.")
    href = _address("access:readiness", collection)
    return Step("public", _("Open the first site"), reason, Ability.VIEW, _("See why the sites are closed"), href)


def stages_around(step: Step, collection: Collection) -> list[Stage]:
    """Return the whole way, with the stages before this step marked as done."""
    names = {
        "sites": _("Add sites"),
        "capture": _("Capture them"),
        "owners": _("Tell their owners"),
        "publish": _("Publish and launch"),
        "public": _("Open to readers"),
    }
    if collection.policy == Collection.Policy.OPEN and step.stage != "owners":
        del names["owners"]
    done = list(names).index(step.stage)
    stages = [Stage(name, "good", _("done")) for name in list(names.values())[:done]]
    stages.append(Stage(names[step.stage], "busy", _("next")))
    return stages + [Stage(name, "") for name in list(names.values())[done + 1 :]]


def _to_choose_sites(collection: Collection) -> Step:
    if collection.sites.filter(state=Site.State.NOMINATED).exists():
        reason = _("Each site is captured as soon as it is approved.")
        href = _address("collection:queue", collection)
        return Step("sites", _("Approve the nominated sites"), reason, Ability.DECIDE, _("Decide on them"), href)
    return Step("sites", _("Add the first sites"), _("Give one address, or a list of them."), Ability.NOMINATE)


def _to_capture(collection: Collection) -> Step:
    captures = Capture.objects.filter(belonging_to(collection, "site__"), is_test=False)
    href = _address("acquisition:captures", collection)
    if captures.filter(state__in=Capture.UNDER_WAY).exists():
        reason = _("Most sites take a few minutes. You may leave this page.")
        return Step("capture", _("Wait for the first capture"), reason, Ability.VIEW, _("Watch it arrive"), href)
    if captures.filter(state=Capture.State.FAILED).exists():
        reason = _("No site has been captured. Each failed capture says what went wrong.")
        return Step("capture", _("Find out why capturing failed"), reason, Ability.VIEW, _("See what failed"), href)
    reason = _("The sites are approved, and none has been captured yet.")
    href = _address("acquisition:capture_collection", collection)
    button = _("Capture all approved sites now")
    return Step("capture", _("Capture the sites"), reason, Ability.CAPTURE, button, href, posts=True)


def _to_publish(collection: Collection) -> Step:
    reason = _("Each site has a record, ready for readers. You will see what becomes public before anything does.")
    button = _("Publish all draft records") if collection.launched_at else _("Publish all records and launch")
    href = _address("catalog:publish_collection", collection)
    return Step("publish", _("Publish the collection"), reason, Ability.MANAGE, button, href, posts=True)


def _address(view: str, collection: Collection) -> str:
    return reverse(view, args=[collection.slug])
