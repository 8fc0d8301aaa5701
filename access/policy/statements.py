"""A site's access condition, in words for its public record."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.models import Level, Permission, PolicyDetails
from access.policy.decision import PUBLIC, Condition, Viewer, behind_closed_fronts, condition, condition_of
from access.policy.permissions import details_of, permission_of
from collection.models import Site
from core.languages.formats import date_format


def statement_of(site: Site, viewer: Viewer = PUBLIC) -> str:
    """Return the access condition, the same in the reading room too. It gives no curator's or takedown's reason."""
    statement = _statement(
        permission_of(site), details_of(site.collection), lambda level: condition_of(site, replace(viewer, level=level))
    )
    return _with_closed_fronts({site.pk: statement}, viewer)[site.pk]


def statements_of(sites: Sequence[Site], viewer: Viewer = PUBLIC) -> dict[int, str]:
    """Return `statement_of` each site by id, in a few queries for a whole batch."""
    if len(sites) == 1:
        return {sites[0].pk: statement_of(sites[0], viewer)}  # its query is kept ready built
    levels = (Level.PUBLIC, Level.READING_ROOM)
    tests = (condition(replace(viewer, level=level)) for level in levels)
    rows = Site.objects.filter(pk__in=[site.pk for site in sites]).values_list("pk", *tests)
    conditions = {pk: dict(zip(levels, found, strict=True)) for pk, *found in rows}
    permissions = {permission.site_id: permission for permission in Permission.objects.filter(site__in=conditions)}
    details = {collection.pk: details_of(collection) for collection in {site.collection for site in sites}}
    blank = Permission()
    statements = {}
    for site in sites:
        permission = permissions.get(site.pk, blank)
        statements[site.pk] = _statement(permission, details[site.collection_id], conditions[site.pk].__getitem__)
    return _with_closed_fronts(statements, viewer)


def restricts(statement: str) -> bool:
    """Return whether a statement names any condition. Catalogue formats say "None" where a page says nothing."""
    return statement != _("None")


def _with_closed_fronts(statements: dict[int, str], viewer: Viewer) -> dict[int, str]:
    """Return the statements, with a sentence added for each site of which only the front page is closed."""
    sentence = _("The front page is closed, and other pages are open")
    for pk in behind_closed_fronts(list(statements), replace(viewer, level=Level.PUBLIC)):
        statements[pk] = f"{statements[pk]}. {sentence}" if restricts(statements[pk]) else sentence
    return statements


def _statement(permission: Permission, details: PolicyDetails, condition_at: Callable[[Level], Condition]) -> str:
    days = max(permission.embargo_days or 0, details.embargo_days or 0)
    rolling = ngettext("Each capture opens after %d day", "Each capture opens after %d days", days) % days
    if condition_at(Level.PUBLIC) in (Condition.OPEN, Condition.UNCAPTURED):
        return rolling if days else _("None")
    room = condition_at(Level.READING_ROOM)
    if room in (Condition.OPEN, Condition.UNCAPTURED):
        return _("Open only in the reading room")
    if room == Condition.NOTICE_PERIOD and permission.noticed_on:
        opens = permission.noticed_on + timedelta(details.notice_days)
        return _("Closed until %s, while the site's owner considers our notice") % date_format(opens, "j F Y")
    if room == Condition.EMBARGOED:
        opens = max(permission.latest_embargo_until or date.min, details.embargo_until or date.min)
        return _("Under embargo until %s") % date_format(opens, "j F Y")
    return {
        Condition.OVERRIDDEN: _("Closed by the archive"),
        Condition.REFUSED: _("Closed at the request of the site's owner"),
        Condition.AWAITING_NOTICE: _("Closed until the site's owner has been given notice"),
        Condition.REPLY_WAITING: _("Closed while we are in touch with the site's owner"),
        Condition.AWAITING_PERMISSION: _("Closed until the site's owner gives permission"),
        Condition.CAPTURES_CLOSED: rolling if days else _("Closed by the archive"),
    }.get(room, _("Not public yet"))
