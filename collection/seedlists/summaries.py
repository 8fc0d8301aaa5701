"""A row in a few words, for the report: what it brings, and which of its cells are not stored."""

from django.utils.translation import gettext as _

from collection.models import Field
from collection.nominations.proposals import Proposal
from collection.seedlists.cells import shown
from collection.seedlists.columns import PARTS
from collection.seedlists.entries import Entry
from collection.seedlists.reader import SheetRow
from collection.sites.edits import LABELS
from crawler.platforms import platform_of

_OF_SITE = ("bucket", "profile", "tags", "high_priority", "notes")


def needing_a_site(proposal: Proposal) -> list[str]:
    """Return the labels of the cells that describe a site, and not its producer."""
    labels: list[object] = [LABELS[name] for name in _OF_SITE if getattr(proposal, name)]
    labels += [own.label for own in proposal.values if own.about == Field.About.SITE]
    if proposal.reason:
        labels.append(PARTS["reason"].label)
    return [str(label) for label in labels]


def differing(proposal: Proposal, first: Proposal) -> list[str]:
    """Return the labels of the cells in which a row says something that the first row for its site does not."""
    named = {name: LABELS[name] for name in _OF_SITE}
    named |= {"producer_type": LABELS["type"], "reason": PARTS["reason"].label}
    labels = [str(named[name]) for name in named if _differs(getattr(proposal, name), getattr(first, name))]
    return labels + [own.label for own, values in proposal.values.items() if _differs(values, first.values.get(own))]


def _differs(said: object, before: object) -> bool:
    return bool(said) and said != before


def needing_sign_in(entry: Entry) -> str:
    """Return the names of the platforms, among the row's addresses, that need a sign-in."""
    urls = [entry.proposal.url, *(seed.url for seed in entry.proposal.seeds), *entry.other_sites]
    platforms = (platform_of(url) for url in urls if url)
    return ", ".join(dict.fromkeys(platform.name for platform in platforms if platform and platform.needs_sign_in))


def cell(row: SheetRow, parts: list[str], part: str) -> str:
    return shown(row.cell(parts.index(part))) if part in parts else ""


def described(proposal: Proposal, is_listed: bool) -> str:
    words: list[object] = [proposal.producer_type, *(value for chosen in proposal.values.values() for value in chosen)]
    if proposal.url:
        words += [proposal.bucket, proposal.profile and proposal.profile.scope, *proposal.tags]
        words += [seed.url for seed in proposal.seeds[1:]]
    words += [*proposal.contacts, is_listed and _("joins a producer that the collection has")]
    return " · ".join(str(word) for word in words if word)
