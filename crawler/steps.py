"""A curator's steps for a site: what they are, which pages they run on, and the report of what each brought."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from crawler.frontier import Candidate
from crawler.rules import begins_at_boundary
from crawler.settings import Step
from crawler.urls import BadUrlError, parse_seed, place_of, resolve, target_of

ACTIONS = ("press", "repeat", "type", "enter", "wait")  # "repeat" presses until it is gone; "enter" types, then Enter
FINDERS = ("words", "selector")
MAX_STEPS = 30
MAX_LENGTH = 500  # of a step's target, text or address
MAX_WAIT = 60  # seconds

_PASSWORD = re.compile(r"pass(?:word|wort|wd|phrase|code)|kennwort|mot de passe|contraseña|wachtwoord", re.IGNORECASE)
_QUOTED = re.compile(r"""\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
_ANY_SITE = "http://site.invalid/"


class BadStepError(ValueError):
    """A step that cannot be used. `part` is the key at fault, and the message says how to correct it."""

    def __init__(self, part: str, message: str) -> None:
        super().__init__(message)
        self.part = part


def make_step(given: Mapping[str, Any]) -> Step:
    """Return the step that a person meant, without the parts that its action does not use. Raises BadStepError."""
    if unknown := sorted(given.keys() - Step.__annotations__.keys()):
        raise BadStepError("action", f"A step has no “{unknown[0]}”. It has: {', '.join(Step.__annotations__)}.")
    action = given.get("action")
    if action not in ACTIONS:
        raise BadStepError("action", f"Choose a step's action from: {', '.join(ACTIONS)}.")
    step = Step(action=action, target="", by="words", text="", seconds=0, pages=_pages(_line(given, "pages")))
    if action == "wait":
        step["seconds"] = _seconds(given.get("seconds"))
        return step
    step["by"] = given.get("by") or "words"
    step["target"] = _line(given, "target")
    if step["by"] not in FINDERS:
        raise BadStepError("by", f"Choose how to find it from: {', '.join(FINDERS)}.")
    if not step["target"]:
        raise BadStepError("target", "Give the words that are on the button or beside the box, or a selector.")
    if step["by"] == "selector" and not _is_balanced(step["target"]):
        raise BadStepError("target", "The selector has a bracket or a quotation mark that is not closed.")
    if action in ("type", "enter"):
        step["text"] = _line(given, "text")
        if _PASSWORD.search(step["target"]):
            raise BadStepError("target", "Steps are stored in the clear, so they type no password. Enter a sign-in.")
        if not step["text"]:
            raise BadStepError("text", "Give the text to type.")
    return step


def make_steps(given: Any) -> list[Step]:
    """Do as `make_step` does for a whole list."""
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise BadStepError("action", "Give the steps as a list of objects.")
    if len(given) > MAX_STEPS:
        raise BadStepError("action", f"Give at most {MAX_STEPS} steps.")
    return [make_step(each) for each in given]


def runs_on(step: Step, page: Candidate) -> bool:
    if page.is_requisite:
        return False
    pages = step["pages"]
    if not pages:
        return page.is_seed
    if pages.startswith("/"):
        is_on_site = page.is_seed or _site_of(page.url) == _site_of(page.seed)
        return is_on_site and begins_at_boundary(target_of(page.url), pages)
    return begins_at_boundary(place_of(page.url), place_of(pages))


def any_runs_on(steps: Iterable[Step], page: Candidate) -> bool:
    return any(runs_on(step, page) for step in steps)


def named_pages(steps: Iterable[Step], front: str) -> list[str]:
    """Return the addresses that the steps name, each of which is likely to be a page itself."""
    urls = (resolve(front, step["pages"]) for step in steps if step["pages"] and not step["pages"].endswith("*"))
    return [url for url in urls if url]


class Problem(StrEnum):
    NOT_FOUND = "not-found"
    BAD_SELECTOR = "bad-selector"
    PASSWORD = "password"
    NO_OPTION = "no-option"
    ACTS = "acts"  # signed in
    STUCK = "stuck"
    BROWSER = "browser"
    PRESS_LIMIT = "step-presses"
    TIME_LIMIT = "step-time"
    CAPTURE_LIMIT = "capture"
    REQUEST_LIMIT = "requests"


@dataclass
class Report:
    """What one step came to, on one page or on all of a capture's. It holds none of the site's text."""

    pages: int = 0  # on which it was tried
    found: int = 0  # the pages on which it found its target
    presses: int = 0
    requests: int = 0  # that brought something new
    links: int = 0
    words: int = 0
    refused: int = 0  # requests that were not plainly reads, and did not leave
    cookies: int = 0  # that it set or changed
    led_to: str = ""  # another page
    problem: str = ""  # the first Problem
    page: str = ""  # where that was, or else the first page

    @property
    def has_brought(self) -> bool:
        return bool(self.requests or self.links or self.words or self.cookies or self.led_to)

    def add(self, other: "Report") -> None:
        if other.problem and (not self.problem or self.problem == Problem.NOT_FOUND != other.problem):
            self.problem = other.problem
            self.page = other.page
        self.page = self.page or other.page
        self.led_to = self.led_to or other.led_to
        for name in (each.name for each in fields(self) if each.type is int):
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def summary(self) -> str:
        """Return one line, for the terminal."""
        if not self.pages:
            return "it ran on no page"
        counts = {name: getattr(self, name) for name in ("presses", "requests", "links", "words")}
        parts = [f"found on {self.found:,} of {self.pages:,} {'page' if self.pages == 1 else 'pages'}"]
        parts += [f"{name}: {count:,}" for name, count in counts.items()]
        parts += [f"led to {self.led_to}"] if self.led_to else []
        parts += [f"requests not sent, as they might change the site: {self.refused:,}"] if self.refused else []
        parts += [f"problem: {self.problem}"] if self.problem else []
        return "; ".join(parts)


def _line(given: Mapping[str, Any], part: str) -> str:
    text = given.get(part) or ""
    if not isinstance(text, str) or len(text) > MAX_LENGTH or re.search(r"[\0-\x08\x0e-\x1f\ud800-\udfff]", text):
        raise BadStepError(part, f"Give one line of text, of at most {MAX_LENGTH} characters.")
    return " ".join(text.split())


def _seconds(given: Any) -> float:
    try:
        seconds = float(given)
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not 0 < seconds <= MAX_WAIT:
        raise BadStepError("seconds", f"Give the number of seconds to wait, up to {MAX_WAIT}.")
    return seconds


def _pages(text: str) -> str:
    try:
        if text.startswith("/") and not text.startswith("//"):
            return target_of(parse_seed(_ANY_SITE + text[1:]))
        return text and parse_seed(text)
    except BadUrlError:
        raise BadStepError("pages", "Give the start of an address, such as /news/ or example.org/news/.") from None


def _is_balanced(selector: str) -> bool:
    bare = _QUOTED.sub("", selector)
    return not re.search("[\"']", bare) and all(bare.count(left) == bare.count(right) for left, right in ("()", "[]"))


def _site_of(url: str) -> str:
    return place_of(url).partition("/")[0]
