"""What a page lacks besides files: scripts that never ran, controls that were not pressed, films and embeds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.utils.translation import gettext as _

from core.text import printable
from crawler.browser.features import has_script
from crawler.embeds import addresses
from crawler.explain import explain
from crawler.frontier import Hop
from crawler.platforms import platform_of
from crawler.urls import host_of, resolve
from qa.checks.evidence import Evidence, owner_of
from qa.checks.requisite_weights import PAGE_WEIGHT, WEIGHTS, Requisite
from qa.models import Code, Kind

MAX_DEPTH = 3  # of frames within frames
MAX_MANIFESTS = 8  # that lead from one to the next

# Causes that the crawl log has no annotation for.
UNTRIED = "untried"
IMPORTED = "imported"
NO_SOURCE = "no-source"
BROKEN_FILM = "broken-film"
EMBED = "embed"
OWN_FILM = "own-film"
QUERY = "query"

LEFT_BY_LIMIT = ("film-over-number", "film-over-size")

_WEIGHTS: dict[str, float] = {
    Code.NEEDS_BROWSER: PAGE_WEIGHT,
    Code.CONTROLS_LEFT: WEIGHTS[Kind.FRAME],
    Code.PLAYER_EMPTY: WEIGHTS[Kind.MEDIA],
    Code.PLATFORM_EMBED: WEIGHTS[Kind.MEDIA],
    Code.MISSED_IN_REPLAY: WEIGHTS[Kind.OTHER],
}
_BY_ANNOTATION = {
    "no-browser": Code.NEEDS_BROWSER,
    "render-timeout": Code.NEEDS_BROWSER,
    "render-failed": Code.NEEDS_BROWSER,
    "control-left": Code.CONTROLS_LEFT,
    "limit": Code.CONTROLS_LEFT,
    "player-empty": Code.PLAYER_EMPTY,
}


class Loss(NamedTuple):
    code: Code  # of the finding that reports it
    cause: str  # an annotation of the crawl log, or one of the causes above
    detail: str = ""  # an address
    rule: str = ""  # the crawl log's, on an embed's film

    @property
    def weight(self) -> float:
        return _WEIGHTS[self.code]

    def __str__(self) -> str:
        sentences = {
            "no-browser": _("It has scripts, and there was no browser to run them."),
            UNTRIED: _("It has scripts, which this capture did not run."),
            IMPORTED: _("It has scripts. Nothing shows whether the tool that made this capture ran them."),
            NO_SOURCE: _("It has a player, and only its scripts know the film."),
            BROKEN_FILM: _("The film or sound is missing, or parts of it are: %(detail)s"),
            EMBED: _("It embeds content from a platform: %(detail)s"),
            OWN_FILM: _("It is a film's own page, and the film was not kept."),
            QUERY: _("In replay it sent a query that was not captured: %(detail)s"),
        }
        text = sentences[self.cause] % {"detail": self.detail} if self.cause in sentences else explain(self.cause)
        return " ".join(printable(f"{text} {explain(self.rule)}").split())


def unanswered_query(url: str) -> Loss:
    return Loss(Code.MISSED_IN_REPLAY, QUERY, url)


class Losses:
    """Finds a capture's losses. `embedded` has each document's requisites."""

    def __init__(self, evidence: Evidence, embedded: Mapping[str, list[Requisite]]) -> None:
        self._evidence = evidence
        self._embedded = embedded
        self._has_script = {url: has_script(page.content) for url, page in evidence.readings.items()}
        # Such as a script for old browsers, in a comment: it does not show that an unread page has a script.
        without_script = (url for url, has in self._has_script.items() if not has)
        self._idle = {each for url in without_script for each in embedded.get(url, ())}
        self._is_whole_film: dict[str, bool] = {}
        self._guessed_films = self._find_guessed_films()
        self._players = {
            resolve(page.url, frame.get("src") or "")
            for page in evidence.readings.values()
            for frame in page.elements("iframe")
            if addresses.PLAYING.search(frame.get("allow") or "")
        }

    def of_page(self, url: str) -> list[Loss]:
        """Return the losses of a page and of its frames."""
        if self._evidence.settings.get("scope") == "file":
            return []
        evidence = self._evidence
        losses = list(dict.fromkeys(self._of_document(url, url in evidence.rendered, 0)))
        own_rule = evidence.rule_against_film(url)
        if own_rule and own_rule != "film-not-found":
            losses.append(Loss(Code.PLATFORM_EMBED, OWN_FILM, url, own_rule))
        causes = {loss.cause.partition(":")[0] for loss in losses}
        if evidence.has_film(url):  # the plain player stands in for the page's own
            losses = [loss for loss in losses if loss.code != Code.PLAYER_EMPTY]
        has_film = any(evidence.has_film(each.end) for each in self._embedded.get(url, ()))
        # What another loss says more exactly is left out.
        unrun = [loss for loss in losses if loss.code == Code.NEEDS_BROWSER]
        return [
            loss
            for loss in losses
            if loss not in unrun[1:]
            and not (loss.cause == "player-empty" and (has_film or causes & {EMBED, OWN_FILM, BROKEN_FILM}))
            and not (loss.cause.startswith("limit:") and causes & {"control-left", "render-timeout"})
        ]

    def _of_document(self, url: str, is_rendered: bool, depth: int) -> Iterator[Loss]:
        logged = list(self._logged(url))
        yield from logged
        has_no_browser = any(loss.cause == "no-browser" for loss in logged)
        is_untried = not is_rendered and self._is_untried(url)
        if is_untried:
            yield Loss(Code.NEEDS_BROWSER, IMPORTED if self._evidence.capture.is_imported else UNTRIED)
        films = self._films(url)
        yield from self._broken(films)
        if not films and (has_no_browser or is_untried) and self._has_bare_player(url):
            yield Loss(Code.PLAYER_EMPTY, NO_SOURCE)
        for each in self._embedded.get(url, ()):
            if each.kind != Kind.FRAME and (each.is_obtained or each.kind != Kind.OTHER):
                continue
            if self._evidence.has_film(each.end):
                continue
            rule = self._evidence.rule_against_film(each.end)
            if self._is_lost_embed(each, films, is_rendered) or rule in LEFT_BY_LIMIT:
                yield Loss(Code.PLATFORM_EMBED, EMBED, each.url, rule or self._rule_against_frame(each))
            elif each.is_obtained and each.end != url and depth < MAX_DEPTH:
                yield from self._of_document(each.end, is_rendered or each.end in self._evidence.rendered, depth + 1)

    def _rule_against_frame(self, frame: Requisite) -> str:
        line = self._evidence.log.get(frame.end)
        return line.rule if line else ""

    def _logged(self, url: str) -> Iterator[Loss]:
        evidence = self._evidence
        if url in evidence.never_rendered:
            yield Loss(Code.NEEDS_BROWSER, "not-rendered")
        for note in evidence.log[url].notes.split(",") if url in evidence.log else ():
            name = note.partition(":")[0]
            if name in _BY_ANNOTATION:
                yield Loss(_BY_ANNOTATION[name], note)

    def _is_untried(self, url: str) -> bool:
        """Return whether a document that was not rendered has scripts, and no trial showed that they bring nothing."""
        evidence = self._evidence
        is_automatic = evidence.settings.get("engine") == "automatic"
        if is_automatic and url != evidence.front_url and (evidence.rendered or evidence.is_own(url)):
            return False
        if url in self._has_script:
            return self._has_script[url]
        if url in evidence.log and "has-script" in evidence.log[url].notes:
            return True
        # An imported or older capture does not say, so go by the page's files.
        return any(each.kind == Kind.SCRIPT and each not in self._idle for each in self._embedded.get(url, ()))

    def _has_bare_player(self, url: str) -> bool:
        page = self._evidence.readings.get(url)
        return bool(page and page.elements("video") and not self._evidence.capture.is_imported)

    def _films(self, url: str) -> list[str]:
        named = [each.url for each in self._embedded.get(url, ()) if each.kind == Kind.MEDIA]
        films = named + self._guessed_films.get(url, [])
        taken = [each for each in films if not self._is_passed_over(each)]
        return taken if any(self._embedded.get(self._evidence.end_of(each)) for each in taken) else films

    def _is_passed_over(self, url: str) -> bool:
        """Spot a manifest for which nothing was taken, as happens to all but one of a stream's renditions."""
        row = self._evidence.rows.get(self._evidence.end_of(url))
        return bool(row and row.is_good and row.is_manifest and not self._embedded.get(row.url))

    def _find_guessed_films(self) -> dict[str, list[str]]:
        """Return the streams that were found in the text of scripts, by the page that led to them."""
        evidence = self._evidence
        found = defaultdict(list)
        for row in evidence.files:
            line = evidence.log.get(row.url)
            if not (line and line.hop == Hop.SPECULATIVE and row.is_manifest):
                continue
            for _step in range(MAX_DEPTH):
                source = evidence.rows.get(line.via)
                if not source or source.is_html or source.url not in evidence.log:
                    break
                line = evidence.log[source.url]
            found[line.via].append(row.url)
        return found

    def _broken(self, films: list[str]) -> Iterator[Loss]:
        """Yield a loss for each film that cannot be played. Files that differ only in their endings are one film."""
        formats = defaultdict(list)
        for url in films:
            path, _mark, query = url.partition("?")
            formats[re.sub(r"\.\w+$", "", path), query].append(url)
        for urls in formats.values():
            if not any(self._is_whole(url) for url in urls):
                yield Loss(Code.PLAYER_EMPTY, BROKEN_FILM, urls[0])

    def _is_whole(self, url: str, depth: int = 0) -> bool:
        """Return whether a file was captured to its end and, if it is a stream's manifest, all that it lists too."""
        evidence = self._evidence
        end = evidence.end_of(url)
        if end in self._is_whole_film:
            return self._is_whole_film[end]
        row = evidence.rows.get(end)
        notes = evidence.log[end].notes if end in evidence.log else ""
        parts = [part for part in self._embedded.get(end, ()) if not self._is_passed_over(part.url)]
        if "Trunc" in notes or "limit:film" in notes or depth > MAX_MANIFESTS:
            is_whole = False
        elif row and row.is_manifest and evidence.folders:  # one that failed lists the rendition taken in its place
            is_whole = bool(parts) and all(self._is_whole(part.url, depth + 1) for part in parts)
        else:
            is_whole = bool(row and row.is_good)
        self._is_whole_film[end] = is_whole
        return is_whole

    def _is_lost_embed(self, frame: Requisite, films: list[str], is_rendered: bool) -> bool:
        """Return whether a requisite is another site's player or widget, whose content was not captured."""
        evidence = self._evidence
        address = frame.url.lower()
        if evidence.is_own(frame.url) or addresses.BUTTON.search(address):
            return False
        is_player = frame.url in self._players or bool(addresses.PLAYER.search(address))
        is_embed = bool(addresses.EMBED.search(address))
        if frame.kind != Kind.FRAME and not (is_player or is_embed):
            return False
        platform = platform_of(frame.url) or platform_of(f"https://{owner_of(host_of(frame.url))}/")
        if platform and platform.trouble:
            return True
        if is_player:
            theirs = [*self._films(frame.end), *(url for url in films if not evidence.is_own(url))]
            return not any(self._is_whole(url) for url in theirs)
        return is_embed and not (frame.is_obtained and (is_rendered or self._has_script.get(frame.end) is False))
