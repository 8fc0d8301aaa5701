"""Reading a .po file, and leaving out whatever in it could break a page."""

import gettext
import re
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO, StringIO
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

MAX_BYTES = 2 << 20
PLAIN_TEXT = "letter"  # the context of texts that never reach a page as HTML

_LINE = re.compile(r'(#.*|(msg[a-z_]+(\[\d\])?\s*)?".*")?')
_PERCENT = re.compile(r"%\(\w+\)[sd]|%[sd]|%%|%")
_BRACES = re.compile(r"\{[^{}]*\}|[{}]")
_MARKUP = re.compile(r"<[^<>]*>|[<>]")


@dataclass(eq=False)
class PoFile:
    path: Path
    messages: list["Message"] = field(default_factory=list)  # the sound translations
    faults: list[str] = field(default_factory=list)
    compiled: gettext.GNUTranslations | None = None  # None if it has nothing to use


def read_po_file(path: Path) -> PoFile:
    """Return what a file holds. It is read again only when it has changed."""
    try:
        status = path.stat()
    except OSError as error:
        return PoFile(path, faults=[f"It cannot be read: {error.strerror}."])
    return _read(path, status.st_ctime_ns, status.st_size)


def parse(path: Path) -> "Catalog":
    from babel.messages import Catalog  # slow to load, and English needs none of it
    from babel.messages.pofile import PoFileError, read_po

    text = path.read_text("utf-8-sig")
    for number, line in enumerate(text.split("\n")):
        if not _LINE.fullmatch(line.strip()):  # Babel would take the last letter for a missing quotation mark
            raise PoFileError("", Catalog(), line, number)
    return read_po(StringIO(text), abort_invalid=True)


def key_of(message: "Message") -> tuple[str | None, str]:
    return message.context, forms_of(message.id)[0]


def forms_of(text: str | list[str] | tuple[str, ...] | None) -> list[str]:
    """Return a message's plural forms, or its only one."""
    return list(text) if isinstance(text, list | tuple) else [text or ""]


@lru_cache(64)
def _read(path: Path, changed: int, size: int) -> PoFile:
    from babel.messages.pofile import PoFileError

    if size > MAX_BYTES:
        return PoFile(path, faults=[f"It is larger than {MAX_BYTES >> 20} MB, so none of it is used."])
    try:
        return _sifted(path, parse(path))
    except UnicodeDecodeError:
        fault = "It is not saved as UTF-8"
    except PoFileError as error:
        fault = f"Line {error.lineno + 1} is not as a .po file has them ({str(error.line).strip()[:60]})"
    except OSError as error:
        fault = f"It cannot be read ({error.strerror})"
    except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
        fault = f"Its header is wrong, perhaps at Plural-Forms ({error})"
    return PoFile(path, faults=[f"{fault}, so none of it is used."])


def _sifted(path: Path, catalog: "Catalog") -> PoFile:
    from babel.messages.mofile import write_mo

    result = PoFile(path)
    for message in list(catalog):
        if not message.id:  # the header
            continue
        is_translated = any(forms_of(message.string)) and not message.fuzzy
        fault = _fault_in(message) if is_translated else ""
        if fault:
            result.faults.append(f"Line {message.lineno}: {fault} This translation is not used.")
        if fault or not is_translated:
            catalog.delete(message.id, message.context)
        else:
            _curl_quotes(message)
            result.messages.append(message)
    catalog.charset = "utf-8"
    compiled = BytesIO()
    write_mo(compiled, catalog)
    translations = gettext.GNUTranslations(BytesIO(compiled.getvalue()))
    choose_form = gettext.c2py(catalog.plural_expr)
    if not all(0 <= choose_form(number) < catalog.num_plurals for number in range(200)):
        raise ValueError("its rule chooses a form that it does not have")
    result.compiled = translations if result.messages else None
    return result


def _fault_in(message: "Message") -> str:
    originals = forms_of(message.id)
    for text in forms_of(message.string):
        if not text.strip():
            return "One of its forms is empty."
        if "\0" in text:
            return "It has a NUL character."
        fault = _misplaced(text, originals)
        if fault:
            return fault
        tags = [sorted(_MARKUP.findall(each)) for each in originals]
        if message.context != PLAIN_TEXT and sorted(_MARKUP.findall(text)) not in tags:
            return f"It must have the same markup as the English, which has {' '.join(tags[-1]) or 'no < or >'}."
    return ""


def _misplaced(text: str, originals: list[str]) -> str:
    """Say how a translation's placeholders differ. A plural form may leave out one that an English form does."""
    theirs = _placeholders(text)
    ours = [_placeholders(each) for each in originals]
    for each in theirs:
        if each == "%" and each not in ours[0]:
            return "It has a % that begins no placeholder. Write %% for a per cent sign."
        if not any(each in found for found in ours):
            return f"The English has no placeholder {each}."
    for each in ours[-1]:
        if each not in theirs and all(each in found for found in ours):
            return f"The placeholder {each} is missing."
    if _unnamed(theirs) != _unnamed(ours[-1]):
        return f"It must have {' '.join(_unnamed(ours[-1]))}, in that order and no more often."
    return ""


def _placeholders(text: str) -> list[str]:
    return [each for each in _PERCENT.findall(text) if each != "%%"] + _BRACES.findall(text)


def _unnamed(placeholders: list[str]) -> list[str]:
    return [each for each in placeholders if each in ("%s", "%d")]


def _curl_quotes(message: "Message") -> None:
    """Make straight quotation marks curly. Django does not escape a translation, and one would end an attribute."""
    if message.context != PLAIN_TEXT and '"' not in forms_of(message.id)[0]:
        forms = [re.sub(r'"([^"]*)"', r"“\1”", text).replace('"', "”") for text in forms_of(message.string)]
        message.string = forms if message.pluralizable else forms[0]
