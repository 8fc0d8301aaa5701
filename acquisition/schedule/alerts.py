"""Raising and clearing alerts, and naming who gets them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Alert, AlertRecipient, Capture
from acquisition.schedule.health_checks import current_problems
from collection.audit.watching import changing
from collection.models import Collection, Role, Site
from collection.permissions import Ability, abilities
from collection.timeline import Actor, note

MAIL_DELAY = timedelta(seconds=30)  # a worker that is only restarting is not worth a mail


def review_alerts() -> None:
    """Bring the stored alerts into line with what is wrong. Any number of processes may do so at once."""
    now = timezone.now()
    found = {(alert.kind, alert.key): alert for alert in current_problems(Collection.objects.all())}
    for alert in Alert.objects.filter(cleared_at=None).exclude(kind=Alert.Kind.SITE):
        if not found.pop((alert.kind, alert.key), None):
            Alert.objects.filter(pk=alert.pk, mailer="").delete()  # it passed before anyone was told
            Alert.objects.filter(pk=alert.pk, cleared_at=None).update(cleared_at=now)
    for alert in found.values():
        alert.mail_at = now + MAIL_DELAY
    Alert.objects.bulk_create(found.values(), ignore_conflicts=True)


def follow_captures(captures: list[Capture]) -> None:
    """Raise a high-priority site's alert at its first failure, and clear it at its next good capture.

    Each collection that lists the site, and gives it high priority, has an alert of its own.
    """
    ids = [capture.site_id for capture in captures]
    watched = defaultdict(list)
    concerned = Q(pk__in=ids) | Q(listing_of__in=ids, state=Site.State.APPROVED)
    for site in Site.objects.filter(concerned, high_priority=True):
        watched[site.home_id].append(site)
    for capture in captures:
        for site in () if capture.is_imported or capture.is_single_page else watched[capture.site_id]:
            if capture.state == Capture.State.FINISHED:
                site_captured(site)
            elif capture.state == Capture.State.FAILED:
                site_failed(site, capture.message)


def site_captured(site: Site) -> None:
    Alert.objects.filter(kind=Alert.Kind.SITE, site=site, cleared_at=None).update(cleared_at=timezone.now())


def site_failed(site: Site, why: str) -> None:
    """Raise an alert about a high-priority site, unless it has an open one."""
    text = _("The high-priority site %(site)s failed. %(why)s") % {"site": site, "why": why}
    alert = Alert(kind=Alert.Kind.SITE, key=str(site.pk), collection_id=site.collection_id, site=site, text=text)
    Alert.objects.bulk_create([alert], ignore_conflicts=True)


def failed_sites(collections: QuerySet[Collection]) -> QuerySet[Alert]:
    watched = Q(site__high_priority=True, site__state=Site.State.APPROVED)
    return Alert.objects.filter(watched, kind=Alert.Kind.SITE, cleared_at=None, collection__in=collections)


@transaction.atomic
def dismiss(alerts: QuerySet[Alert], actor: Actor) -> int:
    """Dismiss and count the alerts about failed sites. Other alerts end only when their cause does."""
    chosen = Alert.objects.filter(pk__in=alerts.values("pk"), kind=Alert.Kind.SITE, cleared_at=None)
    note(list(chosen.values_list("site", flat=True)), actor, "alert-dismissed", _("Alert about its failure dismissed"))
    return chosen.update(cleared_at=timezone.now())


def nameable(collection: Collection) -> QuerySet[User]:
    """Return the people who can be sent alerts: those with an address who may read the collection's staff pages."""
    people = User.objects.filter(Q(is_superuser=True) | Q(roles__collection=collection), is_active=True).distinct()
    ids = [user.pk for user in people if Ability.VIEW in abilities(user, collection)]
    return User.objects.filter(pk__in=ids).exclude(email="").order_by("first_name", "username")


def named(collection: Collection) -> QuerySet[User]:
    return nameable(collection).filter(pk__in=collection.alert_recipients.values("user"))


@transaction.atomic
def name_recipients(collection: Collection, users: Iterable[User]) -> None:
    chosen = set(users)
    if not chosen <= set(nameable(collection)):
        raise ValidationError({"recipients": _("Name only the collection's staff who have an e-mail address.")})
    rows = [AlertRecipient(collection=collection, user=user) for user in chosen]
    with changing(collection.alert_recipients.all()):
        collection.alert_recipients.exclude(user__in=chosen).delete()
        AlertRecipient.objects.bulk_create(rows, ignore_conflicts=True)


def recipients(collection: Collection | None) -> list[User]:
    """Return the named staff, or else the curators, or else the administrators. Archive-wide alerts go to them all."""
    administrators = list(User.objects.filter(is_superuser=True, is_active=True).exclude(email=""))
    if not collection:
        everyone = (user for each in Collection.objects.filter(closed_at=None) for user in recipients(each))
        return list(dict.fromkeys([*administrators, *everyone]))
    curators = collection.roles.filter(name=Role.Name.CURATOR).values("user")
    return list(named(collection) or nameable(collection).filter(pk__in=curators) or administrators)
