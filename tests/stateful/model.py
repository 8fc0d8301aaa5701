"""What the public should see, worked out in plain Python. It knows nothing of the product's code."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from urllib.parse import urlsplit

STRICTEST_FIRST = ("refused", "reading-room", "granted", "")
OPT_IN = "strict"  # the one collection that has that policy


@dataclass(frozen=True)
class Copy:
    """One URL in one capture. `word` is in its payload, if it is a page."""

    capture: int
    url: str
    at: datetime
    word: str

    @property
    def host(self):
        return urlsplit(self.url).netloc

    @property
    def stamp(self):
        return f"{self.at:%Y%m%d%H%M%S}"


@dataclass
class Site:
    collection: str
    hosts: set[str]
    record: str = "published"
    answer: str = ""
    owners_embargo: date | None = None
    staff_embargo: date | None = None
    rolling_days: int | None = None
    is_overridden: bool = False  # for staff only

    @property
    def awaits_permission(self):
        return self.collection == OPT_IN and not self.answer

    def move(self, collection):
        self.is_overridden |= self.awaits_permission and collection != OPT_IN
        self.collection = collection

    def keep_longer_embargoes(self, other):
        for name in ("owners_embargo", "staff_embargo", "rolling_days"):
            setattr(self, name, max(filter(None, [getattr(self, name), getattr(other, name)]), default=None))

    def closes(self, copy, today):
        """Whether its owner's answer or an embargo keeps a copy from the public."""
        until = max(filter(None, [self.owners_embargo, self.staff_embargo]), default=date.min)
        is_recent = self.rolling_days and today < copy.at.date() + timedelta(self.rolling_days + 1)
        return self.answer in ("refused", "reading-room") or today < until or bool(is_recent)


@dataclass
class Model:
    """All that a backup holds. Erasures outlast a restore, so they are not here."""

    sites: dict[int, Site]
    site_of: dict[int, int] = field(default_factory=dict)  # by capture
    copies: list[Copy] = field(default_factory=list)
    withheld: set[int] = field(default_factory=set)
    takedowns: dict[int, str] = field(default_factory=dict)
    merged_into: dict[int, int] = field(default_factory=dict)
    links: dict[str, int] = field(default_factory=dict)  # by an unlisted link's key, its one capture
    revoked: set[str] = field(default_factory=set)

    def opened_by(self, key, copies, today):
        """A link opens its own capture, and needs no published record. An override on its host closes it."""
        own = [copy for copy in copies if copy.capture == self.links[key] and key not in self.revoked]
        restricted = {host for site in self.sites.values() if site.is_overridden for host in site.hosts}
        allowed = (copy for copy in own if self.allows(copy, today, ("published", "draft")))
        return [copy for copy in allowed if copy.host not in restricted]

    def is_open(self, copy, today):
        """A link's page is part of a larger site, so no publication, merge or join opens it."""
        return copy.capture not in self.links.values() and self.allows(copy, today, ("published",))

    def allows(self, copy, today, records):
        site = self.sites[self.site_of[copy.capture]]
        owners = [each for each in self.sites.values() if copy.host in each.hosts]
        return (
            site.record in records
            and not (site.awaits_permission or site.is_overridden)
            and copy.capture not in self.withheld
            and copy.url.lower() not in {url.lower() for url in self.takedowns.values()}
            and not any(each.closes(copy, today) for each in (site, *owners))
        )

    def closed_as(self, later):
        """Adds all that a later model closes, as a restore must. What that one has opened stays closed."""
        for pk, site in self.sites.items():
            other = later.sites[later.merged_into.get(pk, pk)]
            site.answer = min(site.answer, other.answer, key=["refused", "reading-room", "", "granted"].index)
            site.keep_longer_embargoes(other)
            is_stricter = other.is_overridden or (other.awaits_permission and not site.awaits_permission)
            site.is_overridden |= is_stricter and site.answer != "refused"
            site.record = "withdrawn" if other.record == "withdrawn" else site.record
        self.withheld |= later.withheld & set(self.site_of)
        self.revoked |= later.revoked
        self.takedowns = dict(enumerate([*self.takedowns.values(), *later.takedowns.values()]))
        return self

    def merge(self, merged_id, kept_id):
        self.merged_into = {pk: kept_id if into == merged_id else into for pk, into in self.merged_into.items()}
        self.merged_into[merged_id] = kept_id
        merged, kept = self.sites.pop(merged_id), self.sites[kept_id]
        kept.hosts |= merged.hosts
        kept.is_overridden |= merged.is_overridden
        kept.answer = min(kept.answer, merged.answer, key=STRICTEST_FIRST.index)
        kept.keep_longer_embargoes(merged)
        for capture, site_id in self.site_of.items():
            if site_id == merged_id:
                self.site_of[capture] = kept_id
