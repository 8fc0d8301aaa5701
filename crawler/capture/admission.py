"""Which URLs enter the frontier and which leave it to be fetched. Every other one is logged with its rule."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from crawler import asks, paging
from crawler.capture.own_feeds import OwnFeeds
from crawler.capture.recorder import Recorder
from crawler.capture.restraint import GUESSES, Restraint
from crawler.capture.state import State
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop, Tier, tier_of
from crawler.links import Found, Link, redirect_of
from crawler.links.found import Role
from crawler.scope import MAX_REDIRECTS
from crawler.settings import Settings
from crawler.statuses import FetchError, Status
from crawler.traps.addresses import Address, hint_in
from crawler.traps.learner import Suspicion, repeating_pattern
from crawler.traps.novelty import Novelty, Recent, Yield
from crawler.urls import host_of

if TYPE_CHECKING:
    from crawler.signin.keeper import Keeper

MIN_QUEUE = 50_000
MAX_HOST_SITEMAPS = 5  # for a site that is only a directory of its host
MAX_RETURNS = 2  # to a URL that redirected, once a cookie may have changed its mind
FILM_EMBEDS = 4  # the playlists between a player and a segment do not count towards the limit of embeds


class Ranker(Protocol):
    """Orders the frontier, in place of breadth first."""

    def observe(self, candidate: Candidate, exchange: Exchange, found: Found) -> None:
        """Take note of a response, before its links are ranked."""

    def rank(self, candidate: Candidate, link: Link) -> float | None:
        """Return a link's rank, the lowest going first. None leaves it out until another page leads there."""


class _Redirect(NamedTuple):
    target: int
    cookies: int  # `Cookies.changes` when it was asked for
    times: int


@dataclass(eq=False, repr=False)
class Admission:
    _settings: Settings
    _state: State
    _recorder: Recorder
    _rank: Ranker | None
    keeper: "Keeper | None" = None  # if the capture signs in

    def __post_init__(self) -> None:
        self._refused = Recent()  # so that a link on every page is logged once
        self._shapes_since_pause: Recent | None = None
        self._novelty = Novelty()
        self._restraint = Restraint(self._settings.max_file_bytes)
        self._own_feeds = OwnFeeds(self._state.scope)
        self._listed = Recent()  # the pages that each list has named
        self._seeds = set(self._settings.seeds)
        self._queue_limit = max(MIN_QUEUE, 2 * self._settings.max_urls)
        self._host_sitemaps = 0
        self._redirects: dict[int, _Redirect] = {}

    def resume(self, refusals: Iterable[tuple[str, str]]) -> None:
        """Carry on after a pause, given each URL and rule that was logged before it."""
        for refusal in refusals:
            self._refused.is_new(refusal)
        self._shapes_since_pause = Recent()

    def consider(self, source: Candidate, found: Found, *, follow: bool = True) -> None:
        """Queue what a response leads to. Without `follow`, only its requisites."""
        frontier = self._state.frontier
        admitted: list[tuple[str, str, float]] = []
        feeds = self._own_feeds.hops_from(source, found)
        for link in found.links.values():
            tier = frontier.tier(link.url)
            if tier is not None and tier != Tier.DONE:
                self._restraint.met_again(source, link)
            if tier is not None and not self._is_now_urgent(link, tier):
                continue
            if link.hop in GUESSES and (link.url, Hop.EMBED) in found.links:
                continue
            hop = Hop.NEXT if link.hop == Hop.LINK and self._turns_page(source, link) else link.hop
            hop = feeds.hop_for(link) or hop
            candidate = source.onward(link.url, hop)
            if not follow and link.hop in (Hop.LINK, Hop.INFERRED):
                self._refuse(candidate, Status.ROBOTS, "meta-robots")
            elif hop == Hop.ENCLOSURE and not (feeds.is_own or self._state.scope.inclusion(link.url)):
                self._refuse(candidate, Status.OUT_OF_SCOPE, "others-feed")
            elif self._admits(source, link, candidate, len(frontier) + len(admitted)):
                rank = self._rank.rank(candidate, link) if self._rank else 0
                if rank is not None:
                    admitted.append((link.url, hop, rank))
        if admitted:
            self._state.record("found", source, admitted)

    def redirected(self, source: Candidate, target: str, cookies_before: int, cookies_now: int) -> None:
        """Deal with a redirect to a URL that was fetched already."""
        earlier = self._redirects.get(hash(source.url))
        self._redirects[hash(source.url)] = _Redirect(hash(target), cookies_before, earlier.times + 1 if earlier else 1)
        if self._state.frontier.tier(target) != Tier.DONE:
            return
        onward = self._redirects.get(hash(target))
        unanswered_seed = source.is_seed and target not in self._state.answers
        if unanswered_seed or (onward and onward.cookies != cookies_now and onward.times <= MAX_RETURNS):
            self._state.record("found", source, [(target, Hop.REDIRECT, 0)])
            return
        for _ in range(MAX_REDIRECTS):
            if onward and onward.target == hash(target):
                self._refuse(source.onward(target, Hop.REDIRECT), Status.TOO_MANY_HOPS, "redirect-loop")
            onward = onward and self._redirects.get(onward.target)

    def clears(self, candidate: Candidate) -> bool:
        """Return whether to fetch a queued URL now, given all that was learned since it was found."""
        state = self._state
        if rule := state.scope.exclusion(candidate.url):
            self.exclude(candidate, rule)
        elif rule := self._rule_for_members(candidate):  # a patch queues what it is asked for
            self._refuse(candidate, Status.BLOCKED, rule)
            state.record("done", candidate.url)
            state.refuse_seed(candidate, Status.BLOCKED, rule)
        elif rule := self._restraint.rule_to_skip(candidate):
            self._refuse(candidate, Status.BLOCKED, rule)
            state.record("skipped", candidate.url)
        elif candidate.is_seed or candidate.is_requisite or not self._settings.learn_traps:
            return True
        elif self._repeats_a_page(candidate):
            state.record("done", candidate.url)
        elif state.frontier.taken_from == Tier.LINK and state.learner.doubts(candidate):
            state.frontier.add(candidate, Tier.LAST)
        elif not (suspicion := state.learner.suspects(candidate)):
            return True
        elif not state.learner.set_aside(candidate, suspicion):
            self.drop(candidate, suspicion)
        return False

    def candidate_for(self, ask: asks.Ask) -> Candidate:
        """Return a page's request as one step from that page."""
        scope, seed = self._state.scope, self._settings.seeds[0]
        page = ask.page or seed
        if ask.kind != asks.Kind.PAGE:
            return Candidate(page, seed).onward(ask.url, Hop.EMBED)
        is_inside = page in self._seeds or scope.holds(page) or scope.inclusion(page)
        return Candidate(page, seed, "" if is_inside else Hop.LINK.value).onward(ask.url, Hop.LINK)

    def check_asked(self, candidate: Candidate, ask: asks.Ask) -> None:
        """Raise FetchError if a page's request is out of scope, or might change the site."""
        decision = self._state.scope.decide(candidate)
        if not decision.accepted:
            raise FetchError(Status(decision.status), "", decision.rule)
        if rule := asks.rule_against(ask) or self._rule_for_members(candidate):
            raise FetchError(Status.BLOCKED, "", rule)

    def exclude(self, candidate: Candidate, rule: str) -> None:
        self._recorder.missed(candidate, Status.EXCLUDED, rule)
        self._state.record("done", candidate.url)
        self._state.refuse_seed(candidate, Status.EXCLUDED, rule)

    def drop(self, candidate: Candidate, suspicion: Suspicion) -> None:
        self._recorder.missed(candidate, Status.TRAP, suspicion.name)
        self._state.record("done", candidate.url)
        evidence = suspicion.evidence
        self._state.record(
            "trapped", candidate.url, suspicion.name, suspicion.pattern, evidence.fetched, evidence.useful
        )

    def needs_text(self, candidate: Candidate, found: Found) -> bool:
        """Return whether a static file's text is needed: for a ranking, or to tell that other views repeat it."""
        return bool(self._rank) or any(_views(candidate, found, but=(".html", ".htm")))

    def learn(self, candidate: Candidate, exchange: Exchange, found: Found, *, only_if_new: bool = False) -> bool:
        """Tell the ranker, and the learner of traps, what a response brought. Return False if that was put off."""
        if self._rank:
            self._rank.observe(candidate, exchange, found)
        self._learn_restraint(candidate, exchange, found)
        if not self._settings.learn_traps or candidate.last_hop == Hop.SITEMAP:
            return True
        if candidate.is_requisite:
            is_media = exchange.mime.startswith(("image/", "video/", "audio/", "application/pdf"))
            brought = self._novelty.of_file(exchange.digest) if is_media else self._read(candidate, found)
            if brought == Yield.NEW and exchange.status < 300 and "captcha" not in candidate.url.lower():
                self._state.record("brought", candidate, brought)
        elif exchange.status >= 300 and hint_in(candidate.url):  # such as a reply form that wants us to sign in
            self._state.record("brought", candidate, Yield.NOTHING)
        elif 300 <= exchange.status < 400:
            self._state.record("passed", candidate)
        else:
            brought = self._read(candidate, found) if found.text else self._novelty.of_file(exchange.digest)
            if candidate.turns and self._lists_other_pages(candidate, found) and exchange.status < 400:
                brought = Yield.NEW
            if only_if_new and brought != Yield.NEW:
                return False
            if self._is_first_since_pause(candidate) and self._state.learner.doubts(candidate):
                brought = min(brought, Yield.LITTLE)
            # An error page may feed a trap with its links, but a run of dead links says nothing of the next one.
            self._state.record("brought", candidate, max(brought, Yield.LITTLE) if exchange.status >= 400 else brought)
        return True

    def _learn_restraint(self, candidate: Candidate, exchange: Exchange, found: Found) -> None:
        frontier = self._state.frontier
        location = redirect_of(exchange)
        onward = location if location and frontier.tier(location) is None else ""
        for revived in self._restraint.observe(candidate, exchange, found, onward=onward):
            if frontier.tier(revived.url) is None:
                self._state.record("revived", revived)

    def _turns_page(self, source: Candidate, link: Link) -> bool:
        """Return whether a link costs no depth, since it only leads to another page of the same list."""
        scope = self._state.scope
        if self._rank or self._settings.max_hops <= paging.SMALL_DEPTH or source.is_requisite:
            return False
        return paging.turns_page(source.url, link) and (scope.holds(link.url) or bool(scope.inclusion(link.url)))

    def _lists_other_pages(self, candidate: Candidate, found: Found) -> bool:
        """Return whether a page of a list names known pages that the list has not named before.

        A blog's list by author repeats the words of its front list, and is no trap.
        """
        shape = Address.of(candidate.url).shape
        known = (url for url, hop in found.links if hop == Hop.LINK and self._state.frontier.tier(url) is not None)
        named = {hash((shape, url)): url for url in known}
        new = self._listed.unseen(named)
        return any(Address.of(url).shape != shape for key, url in named.items() if hash(key) in new)

    def _is_now_urgent(self, link: Link, tier: Tier) -> bool:
        """Return whether a queued link has turned out to be embedded too. A seed waits to be fetched as a seed."""
        return tier > Tier.URGENT and link.hop in (Hop.EMBED, Hop.REDIRECT) and link.url not in self._seeds

    def _is_first_since_pause(self, candidate: Candidate) -> bool:
        """Spot the first page of each shape after a pause. It seems new anyway, as earlier text is forgotten."""
        return self._shapes_since_pause is not None and self._shapes_since_pause.is_new(Address.of(candidate.url).shape)

    def _read(self, candidate: Candidate, found: Found) -> Yield:
        if not found.text:
            return Yield.NOTHING
        address = Address.of(candidate.url)
        requisites = (url for url, hop in found.links if hop in (Hop.EMBED, Hop.SPECULATIVE))
        by_numbers = not address.hint and address.is_numbered and not address.refines(candidate.via)
        text = "\n".join(found.text)
        has_views = bool(hint_in(candidate.url)) or any(_views(candidate, found))
        return self._novelty.of_page(candidate.url, text, requisites, by_numbers=by_numbers, has_views=has_views)

    def _admits(self, source: Candidate, link: Link, candidate: Candidate, queued: int) -> bool:
        state = self._state
        decision = state.scope.decide(_with_fewer_embeds(candidate) if link.role == Role.FILM else candidate)
        if not decision.accepted:
            state.refuse_seed(candidate, decision.status, decision.rule)
            if self._refuse(candidate, decision.status, decision.rule) and decision.rule == "repeating-path":
                state.record("trapped", candidate.url, decision.rule, repeating_pattern(candidate.url))
            return False
        if candidate.turns > paging.MAX_TURNS:
            self._refuse(candidate, Status.TOO_MANY_HOPS, "too-many-pages")
            return False
        if decision.rule == "sitemap" and self._settings.scope == "directory":
            self._host_sitemaps += 1
            if self._host_sitemaps > MAX_HOST_SITEMAPS:
                self._refuse(candidate, Status.OUT_OF_SCOPE, "too-many-sitemaps")
                return False
        # A full queue turns suspects away first, and requisites last.
        if queued > self._queue_limit // 2 and queued > self._queue_limit * (1.25, 1, 0.5)[state.tier_for(candidate)]:
            self._refuse(candidate, Status.OVER_QUOTA, "queue-full")
            return False
        if tier_of(candidate) != Tier.URGENT and self._settings.learn_traps and self._repeats_a_page(candidate):
            return False
        rule = self._rule_for_members(candidate, link)
        if rule:
            state.refuse_seed(candidate, Status.BLOCKED, rule)
        rule = rule or self._restraint.rule_against(source, link, is_included=bool(state.scope.inclusion(link.url)))
        if rule:
            self._refuse(candidate, Status.BLOCKED, rule)
        return not rule

    def _rule_for_members(self, candidate: Candidate, link: Link | None = None) -> str:
        """Return why a capture that has signed in leaves a URL alone. An inclusion opens pages for administration."""
        if not self.keeper:
            return ""
        label = link.text if link else ""
        if link:
            self.keeper.heed(candidate, link)
        rule = self.keeper.rule_against(candidate, label, is_marked=bool(link and link.role == Role.BUTTON))
        return "" if rule == "administration" and self._state.scope.inclusion(candidate.url) else rule

    def _repeats_a_page(self, candidate: Candidate) -> bool:
        if candidate.hops.endswith(Hop.REDIRECT):
            return False
        pattern = self._state.learner.sessions.repeats_a_page(candidate.url)
        if pattern and self._refuse(candidate, Status.TRAP, "trap-session"):
            self._state.record("trapped", candidate.url, "trap-session", pattern)
        return bool(pattern)

    def _refuse(self, candidate: Candidate, status: int, rule: str) -> bool:
        """Log a refusal. Return False if it was logged before."""
        is_new = self._refused.is_new((candidate.url, rule))
        if is_new:
            self._recorder.missed(candidate, status, rule)
        return is_new


def _with_fewer_embeds(candidate: Candidate) -> Candidate:
    earlier = candidate.hops.rstrip("EXR")
    embeds = candidate.hops[len(earlier) :].replace("R", "")
    return candidate._replace(hops=earlier + (embeds[FILM_EMBEDS:] or Hop.EMBED))


def _views(candidate: Candidate, found: Found, *, but: tuple[str, ...] = ()) -> Iterator[str]:
    """Return a page's links to print, reply and other views on its host. An embedded print.css is not one.

    Those with an ending in `but` are left out.
    """
    host = host_of(candidate.url)
    return (
        url for url, hop in found.links if not url.endswith(but) and host in url and hop != Hop.EMBED and hint_in(url)
    )
