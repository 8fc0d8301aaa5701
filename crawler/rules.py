"""Curators' lists of included and excluded hosts, prefixes and patterns."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from crawler.settings import RULE_ACTIONS, RULE_KINDS, RULE_SOURCES, Rule
from crawler.urls import BadUrlError, host_of, on_site, parse_seed, place_of, without_www

MAX_PATTERN_LENGTH = 1000


class BadRuleError(ValueError):
    """A host, prefix or pattern that cannot be used. The message says how to correct it."""


def make_rule(action: str, kind: str, text: str, source: str = "site", *, seed: str | None = None) -> Rule:
    """Return the rule that a person meant by `text`. Raises BadRuleError.

    A prefix that is only a path, such as /shop/, is taken to be on the host of `seed`. Without one it stays a path,
    and applies to whichever site is captured.
    """
    for word, choices in ((action, RULE_ACTIONS), (kind, RULE_KINDS), (source, RULE_SOURCES)):
        if word not in choices:
            raise BadRuleError(f"“{word}” is not one of: {', '.join(choices)}.")
    value = text.strip()
    try:
        if kind == "pattern":
            check_pattern(value)
        elif kind == "host":
            value = without_www(host_of(parse_seed(value.lstrip("*."))))
        elif seed:
            value = parse_seed(on_site(value, seed))
        elif value.startswith("/") and not value.startswith("//"):
            value = _path_of(parse_seed(on_site(value, "http://example.org/")))
            if not value.strip("/*"):
                raise BadRuleError(f"“{value}” covers every address. Enter a path, such as /shop/.")
        else:
            value = parse_seed(value)
    except BadUrlError as error:
        raise BadRuleError(str(error)) from None
    return Rule(action=action, kind=kind, value=value, source=source)


def is_path(rule: Rule) -> bool:
    """Return whether a rule is a prefix that names no host."""
    return rule["kind"] == "prefix" and rule["value"].startswith("/")


def on_hosts_of(seeds: list[str], listed: list[Rule]) -> list[Rule]:
    """Return the rules with each bare path written out for the seeds' hosts, as other crawlers need them."""
    written: list[Rule] = []
    for rule in listed:
        values = dict.fromkeys(on_site(rule["value"], seed) for seed in seeds) if is_path(rule) else [rule["value"]]
        written += ({**rule, "value": value} for value in values)
    return written


def _path_of(url: str) -> str:
    return "/" + place_of(url).partition("/")[2]


def check_pattern(text: str) -> None:
    """Raise BadRuleError unless `text` is a usable pattern."""
    if not text.strip():
        raise BadRuleError("The pattern is empty. Enter part of an address, such as /calendar/.")
    if len(text) > MAX_PATTERN_LENGTH:
        raise BadRuleError(f"The pattern is longer than {MAX_PATTERN_LENGTH:,} characters. Split it into several.")
    if _compiled(text).search(""):
        raise BadRuleError(f"The pattern “{text}” matches every address. Look for a stray “|” or “*”.")


def name_of(rule: Rule) -> str:
    """Return a rule's name in the crawl log, such as site-exclude-host:ads.example.org. It has no space or comma."""
    return f"{rule['source']}-{rule['action']}-{rule['kind']}:{quote(rule['value'], safe=':/?=&*+()[]{}|^$.')}"


def from_name(name: str) -> Rule | None:
    label, _, value = name.partition(":")
    match label.split("-"):
        case [source, action, kind] if source in RULE_SOURCES and kind in RULE_KINDS:
            return Rule(action=action, kind=kind, value=unquote(value), source=source)
    return None


def matcher(rule: Rule) -> Callable[[str], object]:
    """Return a function that tells whether the rule covers a URL. A bare path covers that path on any host."""
    if is_path(rule):
        return lambda url: begins_at_boundary(_path_of(url), rule["value"])
    if rule["kind"] == "pattern":
        return _compiled(rule["value"]).search
    if rule["kind"] == "prefix":
        prefix = place_of(parse_seed(rule["value"]))
        return lambda url: begins_at_boundary(place_of(url), prefix)
    ending = "." + without_www(rule["value"].lower())

    def on_host(url: str) -> bool:
        host = "." + host_of(url)
        return host.endswith(ending) or host.rpartition(":")[0].endswith(ending)

    return on_host


def begins_at_boundary(place: str, prefix: str) -> bool:
    """Return whether `place` is `prefix` or lies below it. A prefix that ends in * needs no boundary."""
    if prefix.endswith("*"):
        return place.startswith(prefix[:-1])
    if not place.startswith(prefix):
        return prefix.endswith("/") and place.partition("?")[0] == prefix[:-1]
    return prefix[-1] in "/?&=" or place[len(prefix) : len(prefix) + 1] in ("", "/", "?", "&", ";")


@lru_cache(256)
def _compiled(pattern: str) -> Any:
    import re2  # takes linear time whatever the pattern; loaded late, as most captures have none

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise BadRuleError(
            f"“{pattern}” is not a valid pattern ({cause}). Write .* for “any text”, and put \\ before any of "
            "? * + ( ) [ ] that stands for itself. Look-aheads and back-references are not available."
        ) from None
