"""Writing the file that a translator fills in, and saying how each language's files stand."""

from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings

from core.languages.catalogues import code_of, files_of, offered, po_paths
from core.languages.formats import english_name
from core.languages.po_files import forms_of, key_of, parse, read_po_file

if TYPE_CHECKING:
    from babel.messages import Message

_HOW_TO = (
    "# Gleanery's pages and letters in {name}. Put each translation in its msgstr, and save the file as UTF-8.\n"
    "# Keep every placeholder, such as %(name)s or {{link}}, and any markup. What you leave empty stays as it was.\n"
    "# Some translations here may have been made by machine: see the entry “origin of the translation”."
)


class Standing(NamedTuple):
    code: str
    translated: int
    total: int

    def __str__(self) -> str:
        return f"{english_name(self.code)} ({self.code}): {self.translated:,} of {self.total:,} texts are translated."


def readers_texts() -> list["Message"]:
    """Return every text that a reader can meet. Each file that comes with Gleanery lists them all."""
    return [message for message in parse(po_paths(settings.SHIPPED_LANGUAGES_DIR)[0]) if message.id]


def file_to_fill_in(code: str) -> bytes:
    """Return a .po file with every text, and the translations that the language has so far."""
    known = [message for file in files_of(code) for message in file.messages]
    return po_file(code, readers_texts(), known, _HOW_TO.format(name=english_name(code)))


def po_file(code: str, texts: Iterable["Message"], known: Iterable["Message"], comment: str) -> bytes:
    from babel import Locale, UnknownLocaleError
    from babel.messages import Catalog
    from babel.messages.pofile import write_po

    catalog = Catalog(header_comment=comment)
    with suppress(UnknownLocaleError, ValueError):  # such a language starts with English's plurals
        catalog.locale = Locale.parse(code, sep="-")
    translations = {key_of(message): message.string for message in known}
    for text in texts:
        forms = forms_of(translations.get(key_of(text)))
        forms += forms[-1:] * catalog.num_plurals
        string = forms[: catalog.num_plurals] if text.pluralizable else forms[0]
        catalog.add(text.id, string, text.locations, auto_comments=text.auto_comments, context=text.context)
    body = BytesIO()
    write_po(body, catalog, width=0, omit_header=True, include_lineno=False)
    # Babel's own header has a date, and places for a translator's name.
    headers = [f"Language: {code}", "Content-Type: text/plain; charset=utf-8", f"Plural-Forms: {catalog.plural_forms}"]
    head = "\n".join([comment, 'msgid ""', 'msgstr ""', *(f'"{header}\\n"' for header in headers), "", ""])
    return head.encode() + body.getvalue().rstrip() + b"\n"


def standings() -> list[Standing]:
    wanted = set(map(key_of, readers_texts()))
    found = []
    for code in offered()[1:]:
        translated = {key_of(message) for file in files_of(code) for message in file.messages}
        found.append(Standing(code, len(translated & wanted), len(wanted)))
    return found


def faults() -> list[str]:
    """Return what is wrong with the library's own files, each with the file's name."""
    found = []
    for path in po_paths(settings.LANGUAGES_DIR):
        file = read_po_file(path)
        own = file.faults
        if not code_of(path.stem):
            own = ["Its name must be the code of a language other than English, such as de.po or pt-br.po."]
        elif not (own or file.compiled):
            own = ["It has no translations yet."]
        found += [f"{path}: {fault}" for fault in own]
    return found
