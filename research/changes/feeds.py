"""Changes as an Atom feed."""

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

from catalog.formats.xml import Element, add, root, utc
from research.changes.links import path_of
from research.models import Change

PER_FEED = 100
_ATOM = "http://www.w3.org/2005/Atom"


def atom(title: str, address: str, page: str, changes: list[Change]) -> Element:
    feed = root(_ATOM, "feed")
    add(feed, "id", address)
    add(feed, "title", title)
    add(feed, "updated", utc(max((change.at for change in changes), default=timezone.now())))
    add(add(feed, "author"), "name", settings.INSTITUTION)
    add(feed, "link", rel="self", href=address)
    add(feed, "link", rel="alternate", href=page)
    for change in changes:
        entry = add(feed, "entry")
        comparison = settings.APP_URL + path_of(change)
        add(entry, "id", comparison)
        add(entry, "title", f"{change.get_kind_display()}: {change.title or change.url} ({change.site})")
        add(entry, "link", rel="alternate", href=comparison)
        add(entry, "updated", utc(change.at))
        add(entry, "category", term=change.kind)
        add(entry, "summary", render_to_string("research/changes/excerpt.html", {"change": change}), type="html")
    return feed
