"""What a capture knows. It changes only by events, which go into the journal and are played back on resuming."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from crawler.capture.seeds import Answer
from crawler.capture.trials import Trials
from crawler.embeds.waiting import Players
from crawler.explain import explain
from crawler.frontier import Candidate, Frontier, Hop, Tier, tier_of
from crawler.http.validators import Validators
from crawler.outcome import Progress
from crawler.scope import Scope
from crawler.settings import Settings
from crawler.statuses import Status
from crawler.steps import Report, any_runs_on
from crawler.traps.addresses import hint_in
from crawler.traps.learner import Learner
from crawler.traps.novelty import Yield


class State:
    def __init__(self, settings: Settings, progress: Progress, lessons: Mapping[str, int]) -> None:
        self.progress = progress
        self.progress.rendered = 0
        self.trials = Trials(
            lessons, chooses=settings.engine != "browser", insists=partial(any_runs_on, settings.steps)
        )
        self.step_reports = [Report() for _step in settings.steps]
        self.step_cookies: list[Any] = []  # as they were after the steps of a seed
        self.frontier = Frontier()
        self.scope = Scope(settings)
        self.players = Players(self.scope)
        self.players.are_sought = settings.scope != "file" and settings.max_embed_hops > 0
        self.learner = Learner()
        self.seconds_excused = 0.0  # of this attempt, spent waiting in ways that its time limit does not count
        self.answers: dict[str, Answer] = {}
        self.unreliable: set[str] = set()  # see Revalidator
        self.on_trust: dict[str, tuple[Candidate, Validators]] = {}  # by URL: what its host called unchanged
        self.recalled: dict[int, bool] = {}  # see Outcome
        self._learn_traps = settings.learn_traps
        self._events: list[Sequence[Any]] = []
        for seed in dict.fromkeys(settings.seeds):
            self.frontier.add(Candidate(seed, seed), Tier.LINK)

    def record(self, *event: Any) -> None:
        self._events.append(event)
        self.apply(event)

    @property
    def has_news(self) -> bool:
        return bool(self._events)

    def refuse_seed(self, candidate: Candidate, status: int, rule: str) -> None:
        """Note why a seed was not fetched. Does nothing for any other URL."""
        if candidate.is_seed:
            is_excluded = status == Status.EXCLUDED
            advice = "Remove that exclusion, or change the seed." if is_excluded else "Check it in a browser."
            problem = f"{candidate.url} was left out. {explain(rule)} {advice}"
            self.record("answer", candidate.url, Answer(int(status), problem))

    def await_browser(self, page: Candidate, features: frozenset[int]) -> None:
        """Note a page that a browser might add to. `trials` decides whether it is rendered."""
        if self.trials.number_of(features) is None:
            self.record("kind", sorted(features))
        self.record("page", page, self.trials.number_of(features))

    def take_events(self) -> list[Sequence[Any]]:
        events, self._events = self._events, []
        progress = self.progress
        return [*events, ("totals", progress.urls, progress.bytes, progress.errors, round(progress.seconds, 3))]

    def tier_for(self, candidate: Candidate) -> Tier:
        """Return a URL's tier. A print or sorted view waits, or it would make the page itself look like the copy."""
        tier = tier_of(candidate)
        return Tier.LAST if tier == Tier.LINK and self._learn_traps and hint_in(candidate.url) else tier

    def apply(self, event: Sequence[Any]) -> None:
        match event:
            case ["found", source, links]:
                source = Candidate(*source)
                for url, hop, rank in links:
                    candidate = source.onward(url, Hop(hop), rank)
                    self.frontier.add(candidate, self.tier_for(candidate))
            case ["done", url]:
                self.frontier.mark_done(url)
            case ["skipped", url]:
                self.frontier.forget(url)
            case ["revived", candidate]:
                self.on_trust.pop(candidate[0], None)
                self.frontier.add(Candidate(*candidate), self.tier_for(Candidate(*candidate)))
            case ["brought", candidate, brought]:
                self.learner.sessions.repeats_a_page(candidate[0])  # claims the page for this session id
                for revived in self.learner.observe(Candidate(*candidate), Yield(brought)):
                    self.frontier.add(revived, Tier.LAST)
            case ["passed", candidate]:
                self.learner.pass_through(Candidate(*candidate))
            case ["kind", features]:
                self.trials.add_kind(features)
            case ["page", page, kind]:
                self.trials.add_page(Candidate(*page), kind)
            case ["tried", url, brought_more, is_rendered]:
                self.trials.learn(url, brought_more=brought_more)
                self.progress.rendered += is_rendered
            case ["stepped", index, report] if index < len(self.step_reports):
                self.step_reports[index].add(Report(**report))
            case ["cookies", cookies]:
                self.step_cookies = cookies
            case ["untried", url]:
                self.trials.remove(url)
            case ["trapped", *details]:
                self.learner.count_dropped(*details)
            case ["trusted", candidate, validators]:
                self.on_trust[candidate[0]] = (Candidate(*candidate), Validators(*validators))
            case ["unreliable", names]:
                self.unreliable.update(names)
            case ["answer", url, answer]:
                self.answers[url] = Answer(*answer)
            case ["recalled", number, was_answered]:
                self.recalled[number] = was_answered
            case ["moved", seed, target]:
                self.scope.follow_seed(seed, target)
            case ["film", *details]:
                self.players.apply(details)
            case ["rule", rule]:
                self.scope.add_rule(rule)
            case ["totals", *totals]:
                self.progress.urls, self.progress.bytes, self.progress.errors, self.progress.seconds = totals
