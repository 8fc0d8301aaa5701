"""Choosing the address to which a site's next message goes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from collection.models import Collection, Contact, Site
from collection.sites.contacts import at_address
from core.batches import batches
from crawler.platforms import platform_of
from crawler.urls import domain_of, host_of
from notification.models import Notice
from notification.preferences import settings_of

# A site's fields that addressing needs. Without "collection", `collection.sites` fetches that for each row.
TO_ADDRESS = ("url", "producer", "collection")


class Recipient(NamedTuple):
    address: str  # in lower case
    name: str = ""


def in_lower_case(address: str) -> str:
    """Lower only the ASCII letters, since SQLite would not match any other with the contact's own spelling."""
    return address.encode().lower().decode()


def webmaster_of(url: str) -> str:
    """Return webmaster@ the domain, or "" for an IP address or a platform, which cannot answer for its users."""
    domain = domain_of(host_of(url))
    if "." not in domain or domain.startswith("[") or domain.replace(".", "").isdigit():
        return ""
    # The public suffix list names thousands of hosting services, below which each customer has a "domain".
    is_hosted = _registries().privatesuffix(domain) != domain
    return "" if is_hosted or platform_of(url) or platform_of(f"https://{domain}/") else f"webmaster@{domain}"


def next_recipients(collection: Collection, sites: Iterable[Site]) -> dict[int, Recipient]:
    """Return, by site id, the first e-mail contact not known to fail, or else webmaster@. Some sites have neither."""
    may_guess = settings_of(collection).use_webmaster
    chosen = {}
    for batch in batches(sites):
        contacts: dict[int, list[Contact]] = defaultdict(list)
        for contact in Contact.objects.filter(producer__in={site.producer_id for site in batch}, kind="email"):
            contacts[contact.producer_id].append(contact)
        guesses = {}
        for site in batch:
            theirs = contacts[site.producer_id]
            usable = [each for each in theirs if each.works is not False and _serves(each, site, may_guess)]
            if usable:
                best = min(usable, key=lambda each: (each.rank, not each.works))
                chosen[site.pk] = Recipient(in_lower_case(best.address), best.name)
            elif may_guess:
                guess = webmaster_of(site.url)
                if guess and all(each.address.lower() != guess for each in theirs):
                    guesses[site.pk] = guess
        failed = collection.notices.filter(address__in=set(guesses.values()), state=Notice.State.BOUNCED)
        bounced = set(failed.values_list("address", flat=True))
        chosen |= {pk: Recipient(guess) for pk, guess in guesses.items() if guess not in bounced}
    return chosen


def keep_guesses(pairs: Sequence[tuple[Site, str]]) -> None:
    """Save the guessed addresses that are written to as contacts, so that staff see whether they work."""
    for batch in batches((site, address) for site, address in pairs if address == webmaster_of(site.url)):
        known = Contact.objects.filter(producer__in={site.producer_id for site, _address in batch}, kind="email")
        had = set(known.values_list("producer", Lower("address")))
        source = _("Guessed from the site's domain")
        new = {(site.producer_id, address) for site, address in batch} - had
        guesses = [Contact(producer_id=pk, address=to, source=source, rank=Contact.Rank.GUESSED) for pk, to in new]
        Contact.objects.bulk_create(guesses, ignore_conflicts=True)


def contacts_behind(notice: Notice) -> QuerySet[Contact]:
    """Return the contacts with the message's address, of every producer in its collection."""
    return Contact.objects.filter(
        at_address(notice.address), producer__collection=notice.collection_id, kind=notice.channel
    )


def _serves(contact: Contact, site: Site, may_guess: bool) -> bool:
    """Return whether the contact may be used for the site. A guessed webmaster@ serves only its own domain."""
    is_guess = contact.rank == Contact.Rank.GUESSED and not contact.works
    return not is_guess or (may_guess and contact.address == webmaster_of(site.url))


@cache
def _registries() -> Any:
    from publicsuffixlist import PublicSuffixList  # slow to load

    return PublicSuffixList(only_icann=True)
