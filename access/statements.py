"""A site's access condition, in words for its public record."""

from dataclasses import replace
from datetime import date, timedelta

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.decision import PUBLIC, Condition, Viewer, condition_of
from access.models import Level
from access.permissions import details_of, permission_of
from collection.models import Site


def statement_of(site: Site, viewer: Viewer = PUBLIC) -> str:
    """The same inside and outside the reading room. It never gives a curator's or a takedown's reason."""
    permission, details = permission_of(site), details_of(site.collection)
    days = max(permission.embargo_days or 0, details.embargo_days or 0)
    rolling = ngettext("Each capture opens after %d day", "Each capture opens after %d days", days) % days
    if condition_of(site, replace(viewer, level=Level.PUBLIC)) in (Condition.OPEN, Condition.UNCAPTURED):
        return rolling if days else _("None")
    room = condition_of(site, replace(viewer, level=Level.READING_ROOM))
    if room in (Condition.OPEN, Condition.UNCAPTURED):
        return _("Open only in the reading room")
    if room == Condition.NOTICE_PERIOD and permission.noticed_on:
        opens = permission.noticed_on + timedelta(details.notice_days)
        return _("Closed until %s, while the site's owner considers our notice") % date_format(opens, "j F Y")
    if room == Condition.EMBARGOED:
        opens = max(permission.embargo_until or date.min, details.embargo_until or date.min)
        return _("Under embargo until %s") % date_format(opens, "j F Y")
    return {
        Condition.OVERRIDDEN: _("Closed by the archive"),
        Condition.REFUSED: _("Closed at the request of the site's owner"),
        Condition.AWAITING_NOTICE: _("Closed until the site's owner has been given notice"),
        Condition.AWAITING_PERMISSION: _("Closed until the site's owner gives permission"),
        Condition.CAPTURES_CLOSED: rolling if days else _("Closed by the archive"),
    }.get(room, _("Not public yet"))
