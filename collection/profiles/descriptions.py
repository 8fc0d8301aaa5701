"""A profile, read back in plain words."""

from collections.abc import Iterator
from dataclasses import replace

from django.template.defaultfilters import filesizeformat
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.profiles import SHORTCUTS, Profile, shortcut_of
from collection.profiles.scope import directory_of, is_shared, reach_of
from collection.profiles.steps import step_in_words
from crawler.platforms import account_of, platform_of
from crawler.rules import is_path
from crawler.settings import Rule
from crawler.urls import domain_of, host_of, place_of, without_www

MAX_RULES_NAMED = 5


def sentences(profile: Profile, url: str | None) -> Iterator[str]:
    parts = [_object(profile.scope, url)]
    if profile.depth is not None and profile.scope not in ("file", "page"):
        parts.append(ngettext("to a depth of %d level", "to a depth of %d levels", profile.depth) % profile.depth)
    if profile.linked_pages and profile.scope != "file":
        parts.append(_("and each outside page that it links to"))
    yield _("Capture %s.") % ", ".join(parts)
    for action, wording in (("include", _("Also follow links to %s.")), ("exclude", _("Leave out %s."))):
        if rules := [rule for rule in profile.rules if rule["action"] == action]:
            yield wording % _listed(rules)
    if profile.engine == "browser":
        yield _("Open every page in a browser.")
    elif profile.engine == "plain":
        yield _("Use no browser.")
    yield from map(step_in_words, profile.steps)
    if profile.steps and profile.engine == "plain":
        yield _("These steps need a browser, so they are not taken.")
    if profile.robots == "ignore":
        reason = profile.robots_reason.rstrip(".")
        yield _("Ignore robots.txt (%s).") % reason if reason else _("Ignore robots.txt.")
    elif profile.robots == "ignore-requisites":
        yield _("Obey robots.txt for pages, but not for their images, styles and scripts.")
    if limits := list(_limits(profile)):
        yield _("Stop after %s.") % get_text_list([*limits], _("or"))
    if profile.max_films == 0:
        yield _("Keep no embedded films.")
    elif profile.max_films:
        text = ngettext("Keep at most %s embedded film.", "Keep at most %s embedded films.", profile.max_films)
        yield text % f"{profile.max_films:,}"
    if profile.max_film_bytes and profile.max_films != 0:
        yield _("Keep no embedded film of more than %s.") % filesizeformat(profile.max_film_bytes)
    if profile.delay is not None:
        yield _("Pause for %g s between requests.") % profile.delay


def _object(scope: str, url: str | None) -> str:
    if scope == "file":
        return _("this one file")
    if scope == "page":
        return _("this page with its images, styles and scripts")
    if not url:
        return {
            "directory": _("everything in the site's directory"),
            "host": _("everything on the site's host"),
            "domain": _("everything in the site's domain, subdomains included"),
        }[scope]
    platform = platform_of(url)
    if platform and is_shared(url):
        account = account_of(url)
        if not account:
            return _("this page alone, and not the rest of %s") % platform.name
        if reach_of(scope, [url]).prefixes == account.prefixes:
            names = {"account": place_of(account.prefix).rstrip("/"), "platform": platform.name}
            return _("the account %(account)s, and not the rest of %(platform)s") % names
    if scope == "directory":
        return _("everything under %s") % place_of(directory_of(url))
    if scope == "host":
        return _("everything on %s") % without_www(host_of(url))
    return _("everything on %s and its subdomains") % domain_of(host_of(url))


def _listed(rules: list[Rule]) -> str:
    names = [_name(rule) for rule in rules[:MAX_RULES_NAMED]]
    if more := len(rules) - len(names):
        names.append(_("%d more") % more)
    return str(get_text_list([*names], _("and")))


def _name(rule: Rule) -> str:
    if rule["kind"] == "pattern":
        return _("addresses that match “%s”") % rule["value"]
    return place_of(rule["value"]) if rule["kind"] == "prefix" and not is_path(rule) else rule["value"]


def _limits(profile: Profile) -> Iterator[str]:
    if profile.max_urls:
        yield ngettext("%s URL", "%s URLs", profile.max_urls) % f"{profile.max_urls:,}"
    if profile.max_bytes:
        yield filesizeformat(profile.max_bytes)
    if profile.max_hours:
        yield _("1 hour") if profile.max_hours == 1 else _("%g hours") % profile.max_hours


def describe(profile: Profile, url: str | None = None, *, with_reason: bool = False) -> str:
    """Return the profile in plain words; with a seed, naming its host, directory or account.

    Why robots.txt is ignored is only for those who may curate: the reason often names the owner's people.
    """
    return " ".join(sentences(profile if with_reason else replace(profile, robots_reason=""), url))


def in_brief(profile: Profile) -> str:
    """Return how much the profile captures, in a few words that can follow a colon."""
    name = shortcut_of(profile)
    text = str(SHORTCUTS[name].label) if name else next(sentences(profile, None)).rstrip(".")
    return text[0].lower() + text[1:]
