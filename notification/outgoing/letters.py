"""A collection's letters, and filling in their placeholders. A letter is never run as a template."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext, pgettext

from access.policy.permissions import details_of
from access.policy.rules import today
from collection.models import Collection, Producer, Site
from collection.profiles.crawl_settings import user_agent
from core.languages.catalogues import ENGLISH, archives_language, offered, origin_of_letter, speaking
from core.languages.formats import date_format, own_name
from core.languages.po_files import PLAIN_TEXT
from core.text import one_line, printable
from crawler.links.headers import TOKEN
from crawler.urls import origin_of
from notification.models import Attempt, Letter, LetterKind, Notice
from notification.outgoing.languages import chosen_language, language_for

PLACEHOLDERS = {
    "name": gettext_lazy("The contact's name, or “site owner”"),
    "producer": gettext_lazy("The producer's name, or the site's address"),
    "site": gettext_lazy("The site's short address, with “and 2 more” if there are several"),
    "sites": gettext_lazy("Every site that the message covers, one on each line"),
    "link": gettext_lazy("The address of the owner's page"),
    "policy": gettext_lazy("What the collection's policy means for an owner who does not answer"),
    "collection": gettext_lazy("The collection's title"),
    "institution": gettext_lazy("The archive's name"),
    "reply_to": gettext_lazy("The archive's e-mail address"),
    "date": gettext_lazy("The day on which it is sent"),
    "user_agent": gettext_lazy("Our crawler's user agent"),
    "paths": gettext_lazy("The paths that robots.txt blocks, or should block"),
    "robots_lines": gettext_lazy("The lines to add to robots.txt"),
}
ABOUT_ROBOTS = (LetterKind.UNBLOCK, LetterKind.BLOCK)
MAX_SUBJECT = 200
_ROBOTS_ONLY = ("paths", "robots_lines")
_PLACEHOLDER = re.compile(r"\{\s*([\w .-]{1,40}?)\s*\}")
_TEMPLATE_CODE = re.compile(r"\{[{%#]")


class Wording(NamedTuple):
    subject: str
    text: str


def letter_of(collection: Collection, kind: str, language: str = "") -> Letter:
    """Return the letter for an owner who wants this language. It is unsaved if it has the standard wording.

    Once the collection has reworded its main letter, no standard one stands in for it: that might promise other things.
    """
    main = archives_language()
    language = language or main
    own = {letter.language: letter for letter in Letter.objects.filter(collection=collection, kind=kind)}
    if language in own:
        return own[language]
    for code in (main, ENGLISH):
        if code in own and Wording(own[code].subject, own[code].text) != _standard(kind, code):
            return own[code]
    return standard_letter(collection, kind, language if _standard(kind, language) else main)


def standard_letter(collection: Collection, kind: str, language: str) -> Letter:
    """Return an unsaved letter with the standard wording, which is the English if the language has none."""
    wording = _standard(kind, language)
    if not wording:
        return standard_letter(collection, kind, ENGLISH)
    return Letter(collection=collection, kind=kind, language=language, **wording._asdict())


def versions_of(collection: Collection, kind: str) -> dict[str, dict[str, str]]:
    """Return what an owner of each language would get."""
    letters = {language: letter_of(collection, kind, language) for language in offered()}
    return {
        wanted: {"language": letter.language, "subject": letter.subject, "text": letter.text}
        for wanted, letter in letters.items()
    }


def placeholders_for(kind: str) -> dict[str, str]:
    return {name: str(text) for name, text in PLACEHOLDERS.items() if kind in ABOUT_ROBOTS or name not in _ROBOTS_ONLY}


def checked_wording(kind: str, subject: str, text: str) -> Wording:
    wording = Wording(one_line(subject), printable(text).replace("\r\n", "\n").strip() + "\n")
    Letter(kind=kind, **wording._asdict()).clean_fields(exclude=["collection"])
    errors = {}
    for part, words in wording._asdict().items():
        if _TEMPLATE_CODE.search(words):
            errors[part] = _("A letter cannot hold template code. Write a placeholder in single braces, as {name}.")
        elif unknown := sorted(_used(words) - set(placeholders_for(kind))):
            errors[part] = _("This letter has no placeholder {%s}. Choose one from the list.") % unknown[0]
    needed = {LetterKind.UNBLOCK.value: ["paths", "user_agent"], LetterKind.BLOCK.value: ["robots_lines"]}
    if missing := [name for name in ["sites", *needed.get(kind, ["link"])] if name not in _used(wording.text)]:
        errors.setdefault("text", _("The owner needs {%s}: put it somewhere in the text.") % missing[0])
    if errors:
        raise ValidationError(errors)
    return wording


def save_letter(collection: Collection, kind: str, subject: str, text: str, language: str = "") -> Letter:
    wording = checked_wording(kind, subject, text)
    letter, _created = Letter.objects.update_or_create(
        collection=collection, kind=kind, language=language or archives_language(), defaults=wording._asdict()
    )
    return letter


def restore_letter(collection: Collection, kind: str, language: str = "") -> None:
    Letter.objects.filter(collection=collection, kind=kind, language=language or archives_language()).delete()


class Writer:
    """Fills in one collection's letters."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._letter = cache(lambda kind, language: letter_of(collection, kind, language))
        self._common = cache(self._common_values)

    def write(self, notice: Notice, attempts: Sequence[Attempt]) -> Wording:
        """Fill in the letter that the notice's owner gets, and set the notice's language to that letter's.

        Silence can open a site. So if the language is only a guess, the archive's own letter follows in the same text.
        """
        site_ids = [each.site_id for each in attempts]
        letter = self._letter_for(notice, language_for(notice.address, site_ids))
        notice.language = letter.language
        written = self.fill_in(letter, notice, attempts)
        main = self._letter_for(notice, archives_language())
        if main.language == letter.language or chosen_language(notice.address, site_ids):
            return written
        repeated = self.fill_in(main, notice, attempts)
        return Wording(written.subject, f"{_see_below(main.language)}\n\n{written.text}\n* * *\n\n{repeated.text}")

    def fill_in(self, letter: Letter, notice: Notice, attempts: Sequence[Attempt]) -> Wording:
        with speaking(letter.language):
            values = self._common(letter.language) | _values_for(notice, attempts)
        subject, text = (
            _PLACEHOLDER.sub(lambda found: values.get(found[1].lower(), found[0]), words)
            for words in (letter.subject, letter.text)
        )
        return Wording(one_line(subject)[:300], text)

    def _letter_for(self, notice: Notice, language: str) -> Letter:
        """Return the wording of the notice's round if that is released, or else the collection's present wording."""
        released = notice.round
        if not (released and released.text):
            return self._letter(notice.kind, language)
        version = released.versions.get(language) or released.versions.get(archives_language())
        return Letter(**version) if version else Letter(subject=released.subject, text=released.text)

    def _common_values(self, language: str) -> dict[str, str]:
        with speaking(language):
            return {
                "collection": one_line(self._collection.title),
                "institution": settings.INSTITUTION,
                "policy": policy_for_owners(self._collection),
                "reply_to": settings.DEFAULT_FROM_EMAIL,
                "date": date_format(today(), "j F Y"),
                "user_agent": user_agent(),
            }


def wording_of(notice: Notice) -> Wording:
    """Return the message that went out, or else a preview of it."""
    if not notice.text and (attempts := list(notice.attempts.select_related("site__producer"))):
        return Writer(notice.collection).write(notice, attempts)
    return Wording(notice.subject, notice.text)


def example_of(collection: Collection, kind: str, wording: Wording, language: str = ENGLISH) -> Wording:
    """Return a preview of the wording, about one of the collection's own sites if it has any."""
    site = collection.sites.filter(state=Site.State.APPROVED).select_related("producer").order_by("pk").first()
    site = site or Site(url="https://www.example.org/", producer=Producer(name=_("An example")))
    notice = Notice(kind=kind, name=_("Sam Sample"), token="0" * 40)
    letter = Letter(language=language, **wording._asdict())
    return Writer(collection).fill_in(letter, notice, [Attempt(site=site, paths=["/photos/", "/styles/"])])


def policy_for_owners(collection: Collection) -> str:
    details = details_of(collection)
    if collection.policy == Collection.Policy.OPT_OUT:
        words = ngettext(
            "Unless you object, our copy will open to the public %d day after our first notice.",
            "Unless you object, our copy will open to the public %d days after our first notice.",
            details.notice_days,
        )
        return words % details.notice_days
    if collection.policy == Collection.Policy.OPT_IN:
        if details.capture_needs_permission:
            return _("We will capture and show nothing without your permission.")
        return _("Our copy stays closed to readers unless you give permission.")
    if collection.policy == Collection.Policy.LEGAL_DEPOSIT:
        return _(
            "Under legal deposit our copy can be read in our reading room whatever you answer. "
            "It is shown to the public only with your permission."
        )
    return _("Our copy will be open to the public unless you tell us otherwise.")


def _values_for(notice: Notice, attempts: Sequence[Attempt]) -> dict[str, str]:
    first = attempts[0].site
    more = len(attempts) - 1
    short = _("%(site)s and %(count)d more") % {"site": first.short_url, "count": more} if more else first.short_url
    paths = [(origin_of(each.site.url), one_line(path)) for each in attempts for path in each.paths]
    if notice.kind == LetterKind.UNBLOCK:
        rules = ["Allow: /"]
    else:
        rules = [f"Disallow: {path}" for path in dict.fromkeys(path for _origin, path in paths)]
    return {
        "name": one_line(notice.name) or _("site owner"),
        "producer": one_line(str(first)),
        "site": short,
        "sites": "\n".join(f"  {each.site.url}" for each in attempts),
        "link": notice.link,
        "paths": "\n".join(f"  {origin}{path}" if path.startswith("/") else f"  {path}" for origin, path in paths),
        "robots_lines": "\n".join([f"User-agent: {TOKEN}", *rules]),
    }


def _see_below(language: str) -> str:
    with speaking(language):
        return _("[%(language)s: see below.]") % {"language": own_name(language)}


def _used(words: str) -> set[str]:
    return {name.lower() for name in _PLACEHOLDER.findall(words)}


def _standard(kind: str, language: str) -> Wording | None:
    """Return the standard wording in a language, or None if its file does not translate this letter."""
    english = Wording(**_defaults()[kind])
    if language == ENGLISH:
        return english
    with speaking(language):
        subject, text = (pgettext(PLAIN_TEXT, words) for words in english)
        if subject == english.subject or text == english.text:
            return None
        return Wording(one_line(subject)[:MAX_SUBJECT], text.strip() + "\n" + origin_of_letter())


@cache
def _defaults() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("letters.toml").read_text("utf-8"))
