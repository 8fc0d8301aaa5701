"""The languages on offer: those that come with Gleanery, and those whose files a library has added."""

import logging
import re
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from django.conf import settings
from django.utils import translation
from django.utils.translation import pgettext, trans_real

from core.languages.po_files import PoFile, read_po_file

ENGLISH = "en"
MAX_CODE = 20

_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
_installed: dict[str, list[PoFile]] = {}

log = logging.getLogger(__name__)


def code_of(name: str) -> str:
    """Return the code that a name such as pt_BR stands for, or "" if it is none or is English's."""
    code = name.strip().lower().replace("_", "-")
    return code if _CODE.fullmatch(code) and len(code) <= MAX_CODE and primary(code) != ENGLISH else ""


def primary(code: str) -> str:
    return code.partition("-")[0]


def po_paths(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in folder.iterdir() if path.suffix.lower() == ".po" and path.name[0] != ".")
    return []


def offered() -> list[str]:
    """Return the codes of the languages that a reader can have, with English first."""
    shipped = {path.stem for path in po_paths(settings.SHIPPED_LANGUAGES_DIR)}
    added = {code_of(path.stem) for path in po_paths(settings.LANGUAGES_DIR) if read_po_file(path).compiled}
    return [ENGLISH, *sorted((shipped | added) - {""})]


def archives_language() -> str:
    """Return the language in which the staff describe things, and which is used when no other is known."""
    return best_match(settings.ARCHIVE_LANGUAGE, offered()) or ENGLISH


def best_match(tag: str, codes: list[str]) -> str:
    """Return the code that serves a tag best, such as fr for fr-CA, or "" if none does."""
    parts = tag.lower().replace("_", "-").split("-")[:4]
    wider = ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]
    related = [code for code in codes if primary(code) == parts[0]]
    return next((code for code in wider + related if code in codes), "")


def files_of(code: str) -> list[PoFile]:
    """Return a language's files. A later one corrects those before it: fr-ca the French, and a library ours."""
    paths = po_paths(settings.SHIPPED_LANGUAGES_DIR) + po_paths(settings.LANGUAGES_DIR)
    codes = dict.fromkeys([primary(code), code])
    return [read_po_file(path) for each in codes for path in paths if code_of(path.stem) == each]


def speaking(code: str) -> AbstractContextManager[None]:
    """Return a context in which texts, dates and numbers come out in this language."""
    if primary(code) == ENGLISH:
        return translation.override(settings.LANGUAGE_CODE)
    _install(code)
    return translation.override(code)


def current() -> str:
    code = translation.get_language() or ENGLISH
    return ENGLISH if primary(code) == ENGLISH else code


def origin_of_page() -> str:
    """Return who made the present language's translation, or "" if its file does not say."""
    text = pgettext("origin of the translation", "Machine translation from English")
    return "" if text == "Machine translation from English" else text


def origin_of_letter() -> str:
    """Return the same, as the last lines of a letter."""
    text = origin_of_page()
    return text and f"\n({text})\n"


def _install(code: str) -> None:
    """Give Django the language's files as they now are. By itself it reads only compiled ones, and only once."""
    files = files_of(code)
    known = trans_real._translations  # type: ignore[attr-defined]
    if code in known and _installed.get(code) == files:
        return
    merged = trans_real.DjangoTranslation(code)
    for file in files:
        if file.compiled:
            merged.merge(file.compiled)
        if file.faults:
            log.warning("%s has faults, which `gleanery languages` lists. %s", file.path, file.faults[0])
    known[code] = merged
    _installed[code] = files
