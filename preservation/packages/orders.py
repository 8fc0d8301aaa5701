"""Asking for a package, handing it out, and taking it back."""

import shutil
from contextlib import suppress
from typing import IO

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import PUBLIC
from acquisition.building import remove_unowned, withdraw
from acquisition.models import Capture
from acquisition.models.builds import KEPT, packages_folder
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for
from collection.timeline import Actor
from core.batches import batches
from core.jobs import enqueue_on_commit
from preservation.models.packages import Clearance, Package
from preservation.packages.formats import check
from preservation.packages.selection import Selection, closed_to

MAX_EACH = 50  # under way or ready, for one user

State = Package.State
_LIVE = (*Package.UNDER_WAY, State.FINISHED)


def packages_for(user: Visitor) -> QuerySet[Package]:
    """Return, to staff, all of their collections' packages, and to partners those that they asked for."""
    own = Q(collection__in=collections_for(user, Ability.KNOW), requested_by=user.pk, for_partners=True)
    found = Package.objects.filter(Q(collection__in=collections_for(user, Ability.VIEW)) | own)
    return found.select_related("collection", "site__producer", "capture", "requested_by")


@transaction.atomic
def request_package(
    collection: Collection,
    kind: str,
    actor: Actor,
    *,
    site: Site | None = None,
    capture: Capture | None = None,
    for_partners: bool = False,
) -> Package:
    """Order a package. Asking again for one that is under way gives that one."""
    selection = Selection(collection, site, capture, for_partners)
    check(selection, kind)
    asked = {"collection": collection, "site": selection.site, "capture": capture, "format": kind}
    own = Package.objects.filter(requested_by=actor)
    if same := own.filter(**asked, for_partners=for_partners, state__in=Package.UNDER_WAY).first():
        return same
    if own.filter(state__in=_LIVE).count() >= MAX_EACH:
        raise ValidationError(_("You have %d packages already. Delete those that you have downloaded.") % MAX_EACH)
    enqueue_on_commit("preservation.packages.tasks.build_packages")
    return Package.objects.create(**asked, for_partners=for_partners, requested_by=actor)


def build_again(package: Package) -> None:
    """Rebuild a package that failed or was withdrawn, or retry at once one that waits for its next attempt."""
    again = Package.objects.filter(pk=package.pk, state__in=[State.WAITING, State.FAILED, State.WITHDRAWN])
    again.update(state=State.WAITING, failures=0, held_until=None, percent=0, message="", ended_at=None)
    enqueue_on_commit("preservation.packages.tasks.build_packages")


def delete_package(package: Package) -> None:
    """Delete a package. A worker that is building it stops at its next heartbeat."""
    folder = package.folder
    package.delete()
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def review(package: Package) -> None:
    """Withdraw a ready package if something that it holds only because that was public is so no longer, or has left."""
    clearance = Clearance.objects.filter(package=package, package__state=State.FINISHED).first()
    if not clearance:
        return
    closed, left_out = closed_to(PUBLIC).values_list("pk", flat=True), set(clearance.left_out)
    own, others = clearance.captures, clearance.earlier_captures
    shown = Selection(package.collection, for_partners=package.for_partners).captures()
    is_open = all(shown.filter(pk__in=batch).count() == len(batch) for batch in batches(own))
    if not is_open or not all(left_out.issuperset(closed.filter(capture__in=batch)) for batch in batches(own + others)):
        reason = _(
            "Some of it has been closed to the public, or has left the collection, since it was made. Build it again."
        )
        withdraw(Package.objects.filter(pk=package.pk, attempt=package.attempt, state=State.FINISHED), reason)
        package.refresh_from_db()


def open_package(package: Package) -> IO[bytes]:
    """Open a package's file, or raise ValidationError if it cannot be handed out now."""
    review(package)
    if package.state == State.FINISHED:
        with suppress(FileNotFoundError):
            return package.path.open("rb")
        withdraw(Package.objects.filter(pk=package.pk), _("Its file is no longer on the server. Build it again."))
        package.refresh_from_db()
    raise ValidationError(_("It is not ready yet.") if package.is_under_way else package.message)


def tidy() -> None:
    """Remove old packages, those that partners may no longer have, and the folders that no package owns."""
    Package.objects.filter(ended_at__lt=timezone.now() - KEPT).delete()
    for package in list(Package.objects.filter(state=State.FINISHED, clearance__isnull=False)):
        review(package)
    remove_unowned(packages_folder(), Package)
