"""A capture's crawl log, searched and explained. An imported capture has none, and reads as empty."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from acquisition.models import Capture
from acquisition.worker.capture_thread import latest_folder
from crawler import log, reports, rules
from crawler.explain import explain
from crawler.frontier import Candidate, Hop
from crawler.scope import Scope
from crawler.settings import Settings
from crawler.statuses import Status

TAIL_BYTES = 16_000


class Result(models.TextChoices):
    TAKEN = "taken", gettext_lazy("Taken")
    ERROR = "error", gettext_lazy("Error")
    LEFT = "left", gettext_lazy("Left out")
    UNREACHED = "unreached", gettext_lazy("In scope, but not reached")


class Line(NamedTuple):
    logged: log.LogLine
    fate: Result
    rule: str  # that decided
    reason: str


class CrawlLog:
    def __init__(self, capture: Capture) -> None:
        self.folder: Path | None = latest_folder(capture.pk, capture.attempt)
        self._capture = capture
        self._scope: Scope | None = None
        added = _("It was excluded while the capture was under way: %s")
        self._reasons = {rules.name_of(rule): added % rule["value"] for rule in capture.added_rules}
        self._reasons["prerequisite"] = _("It is read before anything else on its host.")

    def search(self, text: str = "", fate: str = "") -> Iterator[log.LogLine]:
        """Return the lines that contain the text, in any letter case."""
        lines = log.read_log(self.folder, text) if self.folder else ()
        return (line for line in lines if not fate or result_of(line) == fate)

    def explained(self, line: log.LogLine) -> Line:
        rule = line.rule or self._why_taken(line)
        first = self._reasons.get(rule) or explain(rule)
        notes = (explain(note) for note in line.annotations if not note.startswith("rule:"))
        return Line(line, result_of(line), rule, " ".join([first, *notes]).strip())

    def by_rule(self) -> dict[str, list[tuple[Line, int]]]:
        """Return, for each result, the rules that decided it, commonest first, each with an example and a count."""
        counts: Counter[tuple[Result, str]] = Counter()
        examples: dict[tuple[Result, str], log.LogLine] = {}
        for line in self.search():
            key = (result_of(line), line.rule or self._why_taken(line))
            counts[key] += 1
            examples.setdefault(key, line._replace(annotations=(f"rule:{key[1]}",)))
        grouped: dict[str, list[tuple[Line, int]]] = {fate: [] for fate in Result.values}
        for (fate, rule), count in counts.most_common():
            grouped[fate].append((self.explained(examples[fate, rule])._replace(fate=fate), count))
        return grouped

    def latest_urls(self, limit: int = 8) -> list[str]:
        """Return the URLs that a running capture fetched last, newest first."""
        try:
            with (self._capture.folder / log.FILE_NAME).open("rb") as file:
                start = file.seek(max(0, file.seek(0, 2) - TAIL_BYTES))
                lines = file.read().decode(errors="replace").split("\n")[bool(start) : -1]
        except FileNotFoundError:
            return []
        return [url for _time, status, _size, url, *_rest in map(str.split, reversed(lines)) if int(status) > 0][:limit]

    def _why_taken(self, line: log.LogLine) -> str:
        """Return the rule that accepted a URL. The log names only rules that refuse, so the scope is asked again."""
        if line.hops.rstrip(Hop.REDIRECT).endswith(Hop.PREREQUISITE):
            return "prerequisite"
        if not self._scope:
            self._scope = Scope(Settings.from_json(self._capture.crawl_settings))  # exclusions added later let it pass
            for seed in reports.read_seeds(self.folder) if self.folder else ():
                if seed.redirect:
                    self._scope.follow_seed(seed.seed, seed.redirect)
        decision = self._scope.decide(Candidate(line.url, line.seed, line.hops, line.via))
        return decision.rule if decision.accepted else ""


def result_of(line: log.LogLine) -> Result:
    if 0 < line.status < 400 or (line.status == 404 and line.hops.endswith(Hop.PREREQUISITE)):  # no robots.txt
        return Result.TAKEN
    if line.status > Status.TRAP:
        return Result.ERROR
    cut_off = line.status in (Status.OVER_QUOTA, Status.OVER_TIME) or line.rule in ("stopped", "disk")
    return Result.UNREACHED if cut_off else Result.LEFT
