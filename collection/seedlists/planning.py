"""Working out all that an import would do, without storing any of it."""

from collections import Counter
from dataclasses import replace

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.batches import BATCH, batches
from collection.models import Collection
from collection.profiles import Profile
from collection.proposals import Proposal
from collection.seedlists.cells import shown
from collection.seedlists.entries import Entry, EntryReader, place_of
from collection.seedlists.mapping import Mapping
from collection.seedlists.matching import KnownSite, Maker, Makers, sites_by_key
from collection.seedlists.meanings import Meanings
from collection.seedlists.options import Options
from collection.seedlists.reading import Row, read_sheets
from collection.seedlists.report import Outcome, Verdict
from collection.seedlists.updating import Comparer, Target, Update
from collection.seeds import seed_key
from crawler.platforms import platform_of
from crawler.urls import host_of, target_of, without_www

CROWD = 20  # addresses on one host, from which on a list is taken to name pages and not whole sites


def require_open(collection: Collection) -> None:
    if collection.closed_at:
        raise ValidationError(_("This collection is closed. Reopen it to import a list."))


class Plan:
    """Raises ValidationError if the file as a whole cannot be read. Places are indexes into `outcomes`."""

    def __init__(self, collection: Collection, content: bytes, name: str, options: Options) -> None:
        require_open(collection)
        self.collection, self.name, self.options = collection, name, options
        self.sheets = read_sheets(content)
        self.meanings = Meanings(collection, options)
        self.mapping = Mapping(self.sheets, self.meanings, options)
        self.reader = EntryReader(collection, self.meanings, self.mapping.producer_type, name)
        self.outcomes: list[Outcome] = []
        self.proposals: list[tuple[int, Proposal]] = []  # by place
        self.updates: list[tuple[int, Update]] = []
        self.inactive: set[int] = set()  # places
        self.known: dict[int, int] = {}  # by place, the id of a site that is stored already
        self.narrowed: Counter[str] = Counter()  # by host, the sites whose scope was narrowed
        self._sites = sites_by_key(collection)
        self._earlier: dict[str, tuple[Entry, Maker]] = {}  # by seed key
        self._targets: dict[int, Target] = {}
        if self.mapping.is_list:
            entries = self._read()
            self._makers = Makers(collection, list(entries.values()), self._sites, options.update)
            for place, entry in entries.items():
                try:
                    self._place(place, entry)
                except ValidationError as error:
                    self.conclude(place, Verdict.REJECTED, " ".join(error.messages))
            self._apply_defaults()
            if options.update:
                self._compare()

    def conclude(self, place: int, verdict: Verdict, detail: str) -> None:
        sheet, row, _verdict, url, name, _detail = self.outcomes[place]
        self.outcomes[place] = Outcome(sheet, row, verdict.value, url, name, detail)

    def _read(self) -> dict[int, Entry]:
        types = {kind.pk: kind for kind in self.meanings.schema.types}
        if self._sites:
            self.reader.stored_type = lambda key: types.get(
                (site.type_id or 0) if (site := self._sites.get(key)) else 0
            )
        entries = {}
        for table in self.mapping.tables:
            parts = self.mapping.parts_of(table)
            for row in table.rows:
                try:
                    entry = entries[len(self.outcomes)] = self.reader.read(table.sheet, row, parts)
                    outcome = Outcome(table.sheet, row.number, "", entry.proposal.url, entry.proposal.name)
                except ValidationError as error:
                    url, name = (_cell(row, parts, part) for part in ("url", "name"))
                    outcome = Outcome(
                        table.sheet, row.number, Verdict.REJECTED.value, url, name, " ".join(error.messages)
                    )
                self.outcomes.append(outcome)
        return entries

    def _place(self, place: int, entry: Entry) -> None:
        proposal, site = entry.proposal, self._stored_site(entry)
        earlier = self._earlier.get(proposal.key)
        maker = self._makers.of_site(site, entry) if site else earlier[1] if earlier else self._makers.of_row(entry)
        proposal.producer, is_stored = maker.producer, bool(maker.producer.pk)
        if site:
            self.known[place] = site.pk
        if not entry.active:
            self.inactive.add(place)
        if not (site or earlier) and (proposal.url or (maker.first_row is entry and not is_stored)):
            self.proposals.append((place, proposal))
            self.conclude(place, Verdict.NEW, _described(proposal, is_stored))
        else:
            first = earlier[0] if earlier else maker.first_row if not (site or is_stored) else None
            repeats = first and _("Repeats row %s.") % place_of(first.sheet, first.row)
            self.conclude(place, Verdict.DUPLICATE, repeats or _("The collection has it already."))
            if is_stored:
                self._targets[place] = Target(entry, maker.producer.pk, site.pk if site else None, bool(earlier))
            elif not proposal.url:  # a further row may bring a further contact or value
                self.proposals.append((place, proposal))
            elif proposal.contacts:
                self.proposals.append((place, Proposal("", contacts=proposal.contacts, producer=maker.producer)))
        if proposal.url:
            for key in [seed.key for seed in proposal.seeds if not (site or earlier)] or [proposal.key]:
                self._earlier.setdefault(key, (entry, maker))
        self._place_other_sites(place, entry, maker)

    def _place_other_sites(self, place: int, entry: Entry, maker: Maker) -> None:
        added = []
        for url in entry.other_sites:
            if (key := seed_key(url)) not in self._sites and key not in self._earlier:
                self._earlier[key] = entry, maker
                kind = entry.proposal.producer_type
                other = Proposal(url, producer_type=kind, bucket=entry.proposal.bucket, producer=maker.producer)
                self.proposals.append((place, other))
                added.append(url)
        if added:
            also = _("Also: %s") % ", ".join(added)
            was_new = self.outcomes[place].verdict == Verdict.NEW
            self.conclude(
                place, Verdict.NEW, " · ".join(filter(None, [self.outcomes[place].detail if was_new else "", also]))
            )

    def _stored_site(self, entry: Entry) -> KnownSite | None:
        """In update mode, a row with a new address and an old seed is the old site."""
        keys = [entry.proposal.key, *(seed.key for seed in entry.proposal.seeds if self.options.update)]
        return next((self._sites[key] for key in keys if key in self._sites), None)

    def _apply_defaults(self) -> None:
        """To new sites alone: the choices for rows that name no frequency, or no scope."""
        sites = [proposal for _place, proposal in self.proposals if proposal.url]
        bucket = self.meanings.bucket(self.options.frequency) if self.options.frequency else None
        shape = self.meanings.shape(self.options.scope) if self.options.scope else None
        may_narrow = not shape and not self.mapping.parts & {"scope", "profile"}
        on_host = Counter(_host(proposal.url) for proposal in sites) if may_narrow else Counter()
        for proposal in sites:
            proposal.bucket = proposal.bucket or bucket
            usual = self.reader.usual_profile(proposal.producer_type)
            if shape and not proposal.profile:
                proposal.profile = replace(usual or Profile(), **shape)
            elif not usual and on_host[_host(proposal.url)] >= CROWD:
                self._narrow(proposal)

    def _narrow(self, proposal: Proposal) -> None:
        """Otherwise each of a thousand pages on one host would capture the whole host."""
        if (target := target_of(proposal.url)) != "/" and not platform_of(proposal.url):
            proposal.profile = Profile("directory" if target.endswith("/") and "?" not in target else "page")
            self.narrowed[_host(proposal.url)] += 1

    def _compare(self) -> None:
        comparer = Comparer({*self._sites, *self._earlier.keys() - self._new_addresses()})
        for places in batches(self._targets, BATCH // 2):
            for place, update in zip(places, comparer.compare([self._targets[one] for one in places]), strict=True):
                if isinstance(update, ValidationError):
                    self.conclude(place, Verdict.REJECTED, " ".join(update.messages))
                    self.known.pop(place, None)
                elif update.lines:
                    self.updates.append((place, update))
                    self.conclude(place, Verdict.CHANGED, "; ".join(update.lines))

    def _new_addresses(self) -> set[str]:
        """Of sites that are stored under another."""
        return {target.entry.proposal.key for target in self._targets.values() if not target.only_contacts}


def _host(url: str) -> str:
    return without_www(host_of(url))


def _cell(row: Row, parts: list[str], part: str) -> str:
    return shown(row.cell(parts.index(part))) if part in parts else ""


def _described(proposal: Proposal, is_listed: bool) -> str:
    words: list[object] = [proposal.producer_type, *(value for chosen in proposal.values.values() for value in chosen)]
    if proposal.url:
        words += [proposal.bucket, proposal.profile and proposal.profile.scope, *proposal.tags]
        words += [seed.url for seed in proposal.seeds[1:]]
    words += [*proposal.contacts, is_listed and _("joins a producer that the collection has")]
    return " · ".join(str(word) for word in words if word)
