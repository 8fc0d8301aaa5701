"""Naming the cells of a row that are not stored, because it has no site or an earlier row describes its site."""

from collection.models import Field
from collection.nominations.proposals import Proposal
from collection.seedlists.columns import PARTS
from collection.sites.edits import LABELS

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
