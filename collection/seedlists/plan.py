"""Working out all that an import would do, without storing any of it."""

from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.models import Collection, Nomination, Seed
from collection.models.descriptions import label_of
from collection.nominations.proposals import Proposal
from collection.seedlists import summaries
from collection.seedlists.cells import shown
from collection.seedlists.columns import IGNORE, RECORD_PARTS
from collection.seedlists.defaults import Defaults
from collection.seedlists.details.completion import Completion, Owner
from collection.seedlists.details.dublin_core import key_of
from collection.seedlists.entries import Entry, EntryReader, place_of
from collection.seedlists.mapping import Mapping
from collection.seedlists.matching import KnownSite, Maker, Makers, sites_by_key
from collection.seedlists.options import Options
from collection.seedlists.reader import read_sheets
from collection.seedlists.report import Outcome, Verdict
from collection.seedlists.updates import Comparer, Target, Update
from collection.seedlists.value_mapping import Meanings
from collection.sites.namesakes import producer_key
from collection.sites.seed_keys import seed_key
from collection.sites.seeds import MAX_SEEDS
from core.batches import BATCH, batches

Progress = Callable[[int, int], None]  # takes how many rows are planned, and of how many

_VISITS_PER_REPORT = 4000
_NOT_COMPARED = {"url", IGNORE, "access", "private", *RECORD_PARTS}  # parts of which update mode changes nothing


def require_open(collection: Collection) -> None:
    if collection.closed_at:
        raise ValidationError(_("This collection is closed. Reopen it to import a list."))


class Claim(NamedTuple):
    """The first row that gave an address, with the site and the producer that it gave it to."""

    entry: Entry
    proposal: Proposal
    maker: Maker

    @property
    def row(self) -> str:
        return place_of(self.entry.sheet, self.entry.row)


class Plan:
    """What an import would do. Raises ValidationError if the file cannot be read. Rows go by index in `outcomes`."""

    def __init__(
        self, collection: Collection, content: bytes, name: str, options: Options, progress: Progress | None = None
    ) -> None:
        require_open(collection)
        self._progress = progress
        self._visits = 0
        self.collection = collection
        self.name = name
        self.options = options
        self.sheets = read_sheets(content, options.encoding)
        self.meanings = Meanings(collection, options)
        self.mapping = Mapping(self.sheets, self.meanings, options)
        self.reader = EntryReader(collection, self.meanings, self.mapping.producer_type, name)
        self.outcomes: list[Outcome] = []
        self.proposals: list[tuple[int, Proposal]] = []  # by index
        self.updates: list[tuple[int, Update]] = []
        self.inactive: set[int] = set()  # indexes
        self.known: dict[int, int] = {}  # by index, the id of a site that is stored already
        self.waiting: dict[int, int] = {}  # by index, a stored nomination that is to be approved
        self.defaults = Defaults(self.mapping, self.meanings, self.reader, options)
        self.completion = Completion(options, self._add_detail, self.leave_out)
        self._sites = sites_by_key(collection)
        self._earlier: dict[str, Claim] = {}  # by seed key
        self._spoken_for: dict[int, Claim] = {}  # by the id of a stored site
        self._targets: dict[int, Target] = {}
        if self.mapping.is_list:
            self._plan(self._read())

    def _plan(self, entries: dict[int, Entry]) -> None:
        # First, since a row may lose an address to another producer, and that site is private all the same.
        private = {key: index for index, entry in entries.items() if entry.is_private for key in _keys_of(entry)}
        self._makers = Makers(self.collection, list(entries.values()), self._sites, self.options.update)
        self._confirmed = self._confirmed_sites(entries.values())
        for index, entry in entries.items():
            self._count_visit()
            try:
                self._place(index, entry)
            except ValidationError as error:
                self.conclude(index, Verdict.REJECTED, " ".join(error.messages))
        self._keep_unlaunched()
        self.defaults.apply([proposal for _index, proposal in self.proposals if proposal.url])
        typed = self._rows_by_site({index: entry for index, entry in entries.items() if entry.has_seed_type})
        self.completion.plan_settings({owner: rows[0] for owner, rows in typed.items()})
        if self.mapping.parts - _NOT_COMPARED or any(entry.proposal.seeds for entry in entries.values()):
            self._compare()
        self.completion.plan_descriptions(self._rows_by_site({i: each for i, each in entries.items() if each.elements}))
        self.completion.plan_privacy({owner: i for key, i in private.items() if (owner := self._owner_of(key))})
        if self.options.approve:
            self._plan_approvals()

    def _count_visit(self) -> None:
        """Report progress now and then. Each row is visited twice: to read it, and to place it."""
        if self._progress and self._visits % _VISITS_PER_REPORT == 0:
            self._progress(self._visits // 2, sum(len(table.rows) for table in self.mapping.tables))
        self._visits += 1

    @property
    def leaves_stored_sites_alone(self) -> bool:
        """Return whether the list has columns that only update mode applies to the sites that are stored."""
        is_compared = self.known and self.mapping.parts - _NOT_COMPARED
        return bool(is_compared) and not self.options.update and not self.completion.said

    def conclude(self, index: int, verdict: Verdict, detail: str) -> None:
        outcome = self.outcomes[index]
        if verdict == Verdict.REJECTED:
            outcome = outcome._replace(left_out="", sign_in="")
        self.outcomes[index] = outcome._replace(verdict=verdict.value, detail=detail)

    def leave_out(self, index: int, sentence: str) -> None:
        outcome = self.outcomes[index]
        self.outcomes[index] = outcome._replace(left_out=f"{outcome.left_out} {sentence}".lstrip())

    def _add_detail(self, index: int, verdict: Verdict, detail: str) -> None:
        """Say what else the row does. A row that is new or changed already stays so."""
        outcome = self.outcomes[index]
        if outcome.verdict == Verdict.DUPLICATE and verdict != Verdict.DUPLICATE:
            self.conclude(index, verdict, detail)
        else:
            kept = Verdict.NEW if verdict == Verdict.NEW else Verdict(outcome.verdict)
            self.conclude(index, kept, " · ".join(filter(None, [outcome.detail, detail])))

    def _read(self) -> dict[int, Entry]:
        types = {kind.pk: kind for kind in self.meanings.schema.types}
        self.reader.stored_type = lambda key: types.get(self._sites[key].type_id or 0) if key in self._sites else None
        self.reader.is_stored = self._sites.__contains__
        entries = {}
        for table in self.mapping.tables:
            parts = self.mapping.parts_of(table)
            self.reader.describing = {part: key_of(part) for part in parts if key_of(part)}
            for row in table.rows:
                self._count_visit()
                try:
                    entry = entries[len(self.outcomes)] = self.reader.read(table.sheet, row, parts)
                    outcome = Outcome(table.sheet, row.number, "", entry.proposal.url, entry.proposal.name)
                    outcome = outcome._replace(
                        left_out=" ".join(entry.left_out), sign_in=summaries.needing_sign_in(entry)
                    )
                except ValidationError as error:
                    url, name = (summaries.cell(row, parts, part) for part in ("url", "name"))
                    reason = " ".join(error.messages)
                    outcome = Outcome(table.sheet, row.number, Verdict.REJECTED.value, url, name, reason)
                self.outcomes.append(outcome)
        return entries

    def _confirmed_sites(self, entries: Iterable[Entry]) -> set[int]:
        """Return the stored sites that some row gives to their present producers."""
        found = ((self._sites.get(self._taken_key(entry)), entry.proposal.name) for entry in entries)
        return {
            site.pk
            for site, name in found
            if site and name and self._makers.is_called(self._makers.owner_of(site), name)
        }

    def _taken_key(self, entry: Entry) -> str:
        """Return the key by which to look for the row's site. In update mode, any stored seed of the row will do."""
        proposal = entry.proposal
        keys = [proposal.key, *(seed.key for seed in proposal.seeds if self.options.update)]
        return next((key for key in keys if key in self._sites), proposal.key)

    def _place(self, index: int, entry: Entry) -> None:
        while self._yield_address(index, entry):
            pass
        if not entry.active:
            self.inactive.add(index)
        key = self._taken_key(entry)
        if key in self._sites:
            maker = self._place_stored(index, entry, self._sites[key])
        elif key in self._earlier:
            maker = self._place_repeat(index, entry, self._earlier[key])
        else:
            maker = self._makers.of_row(entry)
            entry.proposal.producer = maker.producer
            if entry.proposal.url:
                self._place_new(index, entry, maker)
            else:
                self._place_producer(index, entry, maker)
        self._place_other_sites(index, entry, maker)

    def _yield_address(self, index: int, entry: Entry) -> bool:
        """Drop the row's address if it is another producer's, and return whether it was. Its next one takes over."""
        proposal = entry.proposal
        key = self._taken_key(entry)
        owner = self._other_owner(key, proposal.name)
        if not owner:
            return False
        seeds = [seed for seed in proposal.seeds if seed.key != key]
        shared = next((seed.url for seed in proposal.seeds if seed.key == key), proposal.url)
        url = seeds[0].url if seeds else ""
        if not url and entry.other_sites:
            url = entry.other_sites.pop(0)
        entry.proposal = replace(proposal, url=url, seeds=seeds)
        self.outcomes[index] = self.outcomes[index]._replace(url=url)
        message = _("%(url)s belongs to “%(owner)s”, and a site has only one producer.")
        self.leave_out(index, message % {"url": shared, "owner": shown(owner)})
        return True

    def _other_owner(self, key: str, name: str) -> str:
        """Return the name of the address's producer, if that is plainly not the one called `name`."""
        if not name or self.mapping.names_are_titles:
            return ""
        site = self._sites.get(key)
        if not site:
            claim = self._earlier.get(key)
            return "" if not claim or self._makers.is_called(claim.maker, name) else claim.maker.producer.name
        if self._makers.is_called(self._makers.owner_of(site), name):
            return ""
        if site.pk in self._confirmed or (site.name and self._makers.is_stored(name)):
            return site.name
        # Otherwise the first row for a stored site may only be giving its producer a new name.
        claim = self._spoken_for.get(site.pk)
        return claim.proposal.name if claim and producer_key(claim.proposal.name) != producer_key(name) else ""

    def _place_new(self, index: int, entry: Entry, maker: Maker) -> None:
        proposal = entry.proposal
        proposal.seeds = self._free_seeds(index, proposal.seeds)
        claim = Claim(entry, proposal, maker)
        for key in [proposal.key, *(seed.key for seed in proposal.seeds)]:
            self._earlier[key] = claim
        self.proposals.append((index, proposal))
        self.conclude(index, Verdict.NEW, summaries.described(proposal, bool(maker.producer.pk)))

    def _place_producer(self, index: int, entry: Entry, maker: Maker) -> None:
        proposal = entry.proposal
        if labels := summaries.needing_a_site(proposal):
            self.leave_out(index, _("%s: the row has no site.") % ", ".join(labels))
        proposal.values = {own: values for own, values in proposal.values.items() if own.about != own.About.SITE}
        if maker.producer.pk:
            self.conclude(index, Verdict.DUPLICATE, _("The collection already has it."))
            self._targets[index] = Target(entry, maker.producer.pk, None)
            return
        self.proposals.append((index, proposal))  # a further row may bring a further contact or value
        first = maker.first_row or entry
        if first is entry:
            self.conclude(index, Verdict.NEW, summaries.described(proposal, False))
        else:
            self.conclude(index, Verdict.DUPLICATE, _("Repeats row %s.") % place_of(first.sheet, first.row))
            self._tell_additions(index, proposal.contacts)

    def _place_stored(self, index: int, entry: Entry, site: KnownSite) -> Maker:
        proposal = entry.proposal
        maker = self._makers.of_site(site, entry)
        claim = self._spoken_for.setdefault(site.pk, Claim(entry, proposal, maker))
        is_repeat = claim.entry is not entry
        if is_repeat:
            self._conclude_repeat(index, proposal, claim)
        else:
            self.conclude(index, Verdict.DUPLICATE, _("The collection already has it."))
        own = {seed.key for seed in proposal.seeds if seed.key in self._sites and self._sites[seed.key].pk == site.pk}
        proposal.seeds = self._free_seeds(index, proposal.seeds, own)
        if self.options.update:
            self._earlier.update({seed.key: claim for seed in proposal.seeds if seed.key not in own})
        self.known[index] = site.pk
        self._targets[index] = Target(entry, site.producer_id, site.pk, is_repeat)
        return maker

    def _place_repeat(self, index: int, entry: Entry, claim: Claim) -> Maker:
        """Add a further row's seeds and contacts to a site that the list brings, and a name if it had none."""
        proposal = entry.proposal
        first = claim.proposal
        maker = claim.maker
        if proposal.name and not maker.producer.name and not maker.producer.pk:
            self._makers.give_name(maker, proposal.name)
        self._conclude_repeat(index, proposal, claim)
        further = [seed for seed in proposal.seeds if self._earlier.get(seed.key) is not claim]
        seeds = self._free_seeds(index, further)
        if len(first.seeds) + len(seeds) >= MAX_SEEDS:
            raise ValidationError(_("A site has at most %(most)d seeds.") % {"most": MAX_SEEDS})
        if seeds:
            first.seeds = [*(first.seeds or [Seed(url=first.url, key=first.key)]), *seeds]
            self._earlier.update({seed.key: claim for seed in seeds})
        if maker.producer.pk:  # a known producer's new contacts wait for the nomination's approval
            first.contacts = [*first.contacts, *proposal.contacts]
        elif proposal.contacts:
            self.proposals.append((index, Proposal("", contacts=proposal.contacts, producer=maker.producer)))
        self._tell_additions(index, [*(seed.url for seed in seeds), *proposal.contacts])
        return maker

    def _conclude_repeat(self, index: int, proposal: Proposal, claim: Claim) -> None:
        self.conclude(index, Verdict.DUPLICATE, _("Repeats row %s.") % claim.row)
        name = proposal.name
        if name and name != claim.proposal.name and not self._makers.is_called(claim.maker, name):
            names = {"name": shown(name), "owner": shown(claim.proposal.name or claim.maker.producer.name)}
            self.leave_out(index, _("The name “%(name)s”: the address belongs to “%(owner)s”.") % names)
        if labels := summaries.differing(proposal, claim.proposal):
            details = {"labels": ", ".join(labels), "row": claim.row}
            self.leave_out(index, _("%(labels)s: only row %(row)s describes this site.") % details)

    def _tell_additions(self, index: int, additions: Iterable[object]) -> None:
        if words := ", ".join(map(str, additions)):
            self._add_detail(index, Verdict.DUPLICATE, _("Also: %s") % words)

    def _free_seeds(self, index: int, seeds: list[Seed], own: Container[str] = ()) -> list[Seed]:
        """Return the seeds that no other site has, and name the rest."""
        return [seed for seed in seeds if seed.key in own or self._is_free(index, seed.url, seed.key)]

    def _is_free(self, index: int, url: str, key: str) -> bool:
        if key in self._sites:
            self.leave_out(index, _("%s is an address of another site in the collection.") % url)
        elif key in self._earlier:
            details = {"url": url, "row": self._earlier[key].row}
            self.leave_out(index, _("%(url)s is an address of the site in row %(row)s.") % details)
        else:
            return True
        return False

    def _place_other_sites(self, index: int, entry: Entry, maker: Maker) -> None:
        added = []
        for url in entry.other_sites:
            key = seed_key(url)
            if not self._has_site(maker, key) and self._is_free(index, url, key):
                kind = entry.proposal.producer_type
                other = Proposal(url, producer_type=kind, bucket=entry.proposal.bucket, producer=maker.producer)
                self._earlier[key] = Claim(entry, other, maker)
                self.proposals.append((index, other))
                added.append(url)
        if added:
            self._add_detail(index, Verdict.NEW, _("Also: %s") % ", ".join(added))

    def _has_site(self, maker: Maker, key: str) -> bool:
        if key in self._sites:
            return self._sites[key].producer_id == maker.producer.pk
        return key in self._earlier and self._earlier[key].maker is maker

    def _keep_unlaunched(self) -> None:
        """Keep a new site from giving a stored producer a type that would make the producer's other sites public."""
        if self.collection.launched_at or not any(kind.launched_at for kind in self.meanings.schema.types):
            return
        published = self.collection.sites.filter(producer__type=None).exclude(published_at=None)
        unlaunched = set(published.values_list("producer", flat=True))
        for index, proposal in self.proposals:
            kind = proposal.producer_type
            if kind and kind.launched_at and proposal.producer and proposal.producer.pk in unlaunched:
                message = _("The type %s and its fields: it is launched, so the producer's sites would become public.")
                self.leave_out(index, message % kind)
                proposal.producer_type = None
                proposal.values = {}
                if proposal.url == self.outcomes[index].url:
                    self.conclude(index, Verdict.NEW, summaries.described(proposal, True))

    def _owner_of(self, key: str) -> Owner | None:
        """Return the stored or new site that has this seed."""
        if key not in self._sites and key in self._earlier:
            key = self._earlier[key].proposal.key
            return self._sites[key].pk if key in self._sites else key
        return self._sites[key].pk if key in self._sites else None

    def _rows_by_site(self, entries: dict[int, Entry]) -> dict[Owner, list[tuple[int, Entry]]]:
        rows: dict[Owner, list[tuple[int, Entry]]] = {}
        for index, entry in entries.items():
            owner = self.known.get(index) or self._owner_of(entry.proposal.key)
            if self.outcomes[index].verdict == Verdict.REJECTED:
                continue
            if owner:
                rows.setdefault(owner, []).append((index, entry))
            elif entry.elements and list(entry.elements.values()) != [[entry.proposal.name]]:
                self.leave_out(index, _("%s: the row has no site.") % ", ".join(map(label_of, entry.elements)))
        return rows

    def _compare(self) -> None:
        """Plan what the rows change in stored sites and producers or, outside update mode, name it as left out."""
        comparer = Comparer()
        for indexes in batches(self._targets, BATCH // 2):
            for index, update in zip(indexes, comparer.compare([self._targets[one] for one in indexes]), strict=True):
                if not self.options.update:
                    self._leave_alone(index, update)
                elif isinstance(update, ValidationError):
                    self.conclude(index, Verdict.REJECTED, " ".join(update.messages))
                    self.known.pop(index, None)
                elif update.lines:
                    self.updates.append((index, update))
                    self._add_detail(index, Verdict.CHANGED, "; ".join(update.lines))
        self.proposals = [each for each in self.proposals if self.outcomes[each[0]].verdict != Verdict.REJECTED]

    def _leave_alone(self, index: int, update: Update | ValidationError) -> None:
        if isinstance(update, ValidationError):
            self.leave_out(index, " ".join(update.messages))
        elif update.labels:
            words = [*dict.fromkeys(update.labels)]
            if addresses := [seed.url for seed in update.seeds] + [contact.address for contact in update.contacts]:
                words[-1] += f" ({', '.join(addresses)})"
            self.leave_out(index, _("%s: only update mode changes what the collection has.") % ", ".join(words))
            if "name" in update.details:
                message = _("If “%s” is another producer, and not a new name, list it without this address.")
                self.leave_out(index, message % shown(update.details["name"]))

    def _plan_approvals(self) -> None:
        """Plan to approve stored nominations, but only in update mode, and never while a nominator owes an answer."""
        indexes = {site: index for index, site in reversed(self.known.items()) if index not in self.inactive}
        for batch in batches(indexes):
            undecided = Nomination.objects.filter(site__in=batch, state__in=Nomination.UNDECIDED).order_by("pk")
            for pk, site, state in undecided.values_list("pk", "site", "state"):
                index = indexes[site]
                if state == Nomination.State.RETURNED:
                    self.leave_out(index, _("Not approved: its nomination was returned with a question."))
                elif not self.options.update:
                    self.leave_out(index, _("Not approved: it waits in the review queue. Update mode approves it."))
                else:
                    self.waiting[index] = pk
                    self._add_detail(index, Verdict.CHANGED, _("Its waiting nomination is approved"))


def _keys_of(entry: Entry) -> list[str]:
    return [entry.proposal.key, *(seed.key for seed in entry.proposal.seeds), *map(seed_key, entry.other_sites)]
