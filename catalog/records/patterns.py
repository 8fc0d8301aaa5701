"""The little language in which cataloguers say how a record's text is made from a site's fields.

`{party}` is a value, and `{party:lower}` the same in a style. `[…]` is left out if a value in it is missing, and
`[…|…]` gives the first choice that has all of its values. A backslash makes the next character plain.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.schema.values import name_key
from core.text import folded

MAX_DEPTH = 5
ANY_TERM = "*"
_TOKEN = re.compile(r"\\(.)|\{([^{}]*)\}|([][|{}])|([^][|{}\\]+|\\)", re.DOTALL)


class Slot(NamedTuple):
    key: str
    styles: tuple[str, ...]


class Choice(NamedTuple):
    options: list["Pattern"]


Pattern = list[str | Slot | Choice]
Wordings = dict[str, dict[str, str]]  # by a style's name and a term, both folded: what to write


def parse(text: str) -> Pattern:
    """Parse a pattern. Raises ValidationError."""
    open_choices = [Choice([[]])]
    for escaped, slot, mark, plain in (token.groups() for token in _TOKEN.finditer(text)):
        choice = open_choices[-1]
        is_inside = len(open_choices) > 1
        if slot is not None:
            key, *styles = (name_key(name) for name in slot.split(":"))
            choice.options[-1].append(Slot(key, tuple(styles)))
        elif mark == "[":
            if len(open_choices) > MAX_DEPTH:
                raise ValidationError(_("Square brackets can be nested at most %d deep.") % MAX_DEPTH)
            open_choices.append(Choice([[]]))
            choice.options[-1].append(open_choices[-1])
        elif mark == "]" and is_inside:
            open_choices.pop()
        elif mark == "|" and is_inside:
            choice.options.append([])
        elif mark and mark != "|":
            raise _unpaired(mark)
        else:
            choice.options[-1].append(escaped or plain or mark)
    if len(open_choices) > 1:
        raise _unpaired("[")
    return open_choices[0].options[0]


def fill(pattern: Pattern, value_of: Callable[[Slot], str]) -> str:
    """Return the pattern's text, or "" if a value outside all brackets is missing."""
    texts = []
    for piece in pattern:
        if isinstance(piece, str):
            texts.append(piece)
        elif isinstance(piece, Slot):
            value = value_of(piece)
            if not value:
                return ""
            texts.append(value)
        else:
            filled = (fill(option, value_of) for option in piece.options)
            texts.append(next(filter(None, filled), ""))
    return "".join(texts)


def slots_in(pattern: Pattern) -> Iterator[Slot]:
    for piece in pattern:
        if isinstance(piece, Slot):
            yield piece
        elif isinstance(piece, Choice):
            for option in piece.options:
                yield from slots_in(option)


def parse_wordings(text: str) -> Wordings:
    """Parse styles: a line `style:` begins one, and each line `Term = words` adds to it. Raises ValidationError."""
    wordings: Wordings = {}
    table = None
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        term, equals, words = line.partition("=")
        if equals and table is not None:
            table[folded(term)] = words.strip()
        elif line.endswith(":") and not equals:
            table = wordings.setdefault(name_key(line[:-1]), {})
        elif line:
            message = _("Line %d should be a style's name with a colon after it or, below one, “Term = words”.")
            raise ValidationError(message % number)
    return wordings


def _unpaired(mark: str) -> ValidationError:
    return ValidationError(
        _("A %(mark)s is not paired. To show the character itself, write \\%(mark)s.") % {"mark": mark}
    )
