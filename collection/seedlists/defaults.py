"""The frequency and scope of new sites whose rows name none."""

from collections import Counter
from dataclasses import replace

from collection.nominations.proposals import Proposal
from collection.profiles import Profile
from collection.seedlists.entries import EntryReader
from collection.seedlists.mapping import Mapping
from collection.seedlists.options import Options
from collection.seedlists.value_mapping import Meanings
from crawler.platforms import platform_of
from crawler.urls import host_of, target_of, without_www

CROWD = 20  # addresses on one host, from which on a list is taken to name pages and not whole sites


class Defaults:
    """Gives new sites the frequency and scope that were chosen for rows that name none, or else guesses a scope."""

    def __init__(self, mapping: Mapping, meanings: Meanings, reader: EntryReader, options: Options) -> None:
        self._mapping = mapping
        self._meanings = meanings
        self._reader = reader
        self._options = options
        self.narrowed: Counter[str] = Counter()  # by host, the sites that share it with a crowd
        self.directories = 0  # sites of a metadata sheet that keep to their directory

    def apply(self, sites: list[Proposal]) -> None:
        options = self._options
        bucket = self._meanings.bucket(options.frequency) if options.frequency else None
        shape = self._meanings.shape(options.scope) if options.scope else None
        may_narrow = not shape and not self._mapping.parts & {"scope", "profile"}
        is_sheet = may_narrow and self._mapping.is_metadata_sheet
        on_host = Counter(_host(proposal.url) for proposal in sites) if may_narrow else Counter()
        on_host.update(dict.fromkeys(options.crowded_hosts, CROWD))
        for proposal in sites:
            proposal.bucket = proposal.bucket or bucket
            usual = self._reader.usual_profile(proposal.producer_type)
            if shape and not proposal.profile:
                proposal.profile = replace(usual or Profile(), **shape)
            elif is_sheet:
                self._keep_to_directory(proposal, usual or Profile())
            elif not usual and on_host[_host(proposal.url)] >= CROWD:
                self._narrow(proposal)

    def _keep_to_directory(self, proposal: Proposal, usual: Profile) -> None:
        """Give a seed the scope that most have in Archive-It, until a seed report says more."""
        if usual.scope in ("host", "domain") and target_of(proposal.url) != "/":
            proposal.profile = replace(usual, scope="directory")
            self.directories += 1

    def _narrow(self, proposal: Proposal) -> None:
        """Limit a site to its page or directory, or each of many pages on one host would capture the whole host."""
        target = target_of(proposal.url)
        if target != "/" and not platform_of(proposal.url):
            proposal.profile = Profile("directory" if target.endswith("/") and "?" not in target else "page")
            self.narrowed[_host(proposal.url)] += 1


def _host(url: str) -> str:
    return without_www(host_of(url))
