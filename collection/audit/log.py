"""Adding to the audit log. Call these inside the action's transaction.

An entry can never be changed. So it must hold no secret, no archived content, and no reason that a person typed,
which might quote something that is later erased.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.contrib.auth.models import User
from django.http.response import HttpResponseBase
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from collection.audit.origins import who
from collection.models import AuditEntry, Collection, Site
from core.batches import batches
from core.db.id_lists import among
from core.text import one_line

Kind = AuditEntry.Kind
MAX_TEXT = 2000
MAX_SUBJECTS = 500  # in one entry


class Change(NamedTuple):
    name: str
    old: str | None = None  # both are None where the values are secret
    new: str | None = None
    label: str = ""  # the name for people, if it differs

    def __str__(self) -> str:
        words = {"name": self.label or self.name, "old": self.old, "new": self.new or _("none")}
        if self.old is None and self.new is None:
            return _("%(name)s changed") % words
        if self.new is None:
            return _("%(name)s was %(old)s") % words
        return (_("%(name)s: %(new)s (was %(old)s)") if self.old else _("%(name)s: %(new)s")) % words


class Deed(NamedTuple):
    """What was done. Subjects to which the very same was done share an entry."""

    kind: Kind
    action: str
    text: str
    collection: str = ""
    changes: tuple[Change, ...] = ()


def record(kind: Kind, action: str, text: str, subject: object = "", collection: Collection | None = None) -> None:
    """Log one action. `action` is a short code for programs, and `text` says the same for people."""
    record_all([(Deed(kind, action, text, collection.slug if collection else ""), str(subject))])


def record_on_sites(site_ids: Iterable[int], kind: Kind, action: str, text: str, actor: User | None = None) -> None:
    record_by_site(dict.fromkeys(site_ids, text), kind, action, actor)


def record_by_site(texts: dict[int, str], kind: Kind, action: str, actor: User | None = None) -> None:
    """Log what was done to each site, by id."""
    if texts:
        sites = Site.objects.filter(pk__in=among(list(texts))).order_by("pk")
        rows = sites.values_list("pk", "url", "collection__slug")
        record_all(((Deed(kind, action, texts[pk], slug), site_name(pk, url)) for pk, url, slug in rows), actor)


def record_all(deeds: Iterable[tuple[Deed, str]], actor: User | None = None) -> None:
    """Log deeds, each with its subject."""
    subjects = defaultdict(list)
    for deed, subject in deeds:
        subjects[deed].append(one_line(subject))
    if subjects:
        origin = who(actor)
        AuditEntry.objects.bulk_create(
            AuditEntry(**origin, **_fields(deed), subjects="\n".join(batch))
            for deed, all_of_them in subjects.items()
            for batch in batches(all_of_them, MAX_SUBJECTS)
        )


def from_collection(download: HttpResponseBase, collection: Collection) -> HttpResponseBase:
    """Say whose a download is, where its address does not. Every download is logged as it leaves."""
    download.collection_slug = collection.slug  # type: ignore[attr-defined]
    return download


def site_name(pk: int, url: str) -> str:
    """Name a site by its address, since its producer's name may have come from a page."""
    return f"{url} (site {pk})"


def shortened(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= MAX_TEXT else Truncator(line).chars(MAX_TEXT)


def _fields(deed: Deed) -> dict[str, object]:
    details = "; ".join(map(str, deed.changes))
    return {
        "kind": deed.kind,
        "action": deed.action,
        "text": shortened(str(deed.text)) + (details and f" – {details}"),
        "collection": deed.collection,
        "changes": {change.name: {"old": change.old, "new": change.new} for change in deed.changes},
    }
