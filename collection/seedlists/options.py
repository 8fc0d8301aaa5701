"""What a person may decide about an import, in the browser, the API or the command."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

NO_TYPE = "none"
ADD = ";add"  # as a value's meaning. No term has a semicolon


@dataclass
class Options:
    """What is left empty is worked out from the list."""

    encoding: str = ""  # of a text file that has no byte-order mark and is not UTF-8
    sheets: list[str] = field(default_factory=list)
    header_row: int | None = None  # 0: there is none
    columns: dict[str, str] = field(default_factory=dict)  # from a heading or letter to a part, a field or "ignore"
    producer_type: str = ""  # this and the next two are for rows that name none
    frequency: str = ""
    scope: str = ""
    # From a column's part ("" for any) and a value that the collection lacks, to one that it has, ADD, or "".
    meanings: dict[tuple[str, str], str] = field(default_factory=dict)
    add_terms: bool = False  # all unknown terms that have no other meaning
    keep_spellings: bool = False  # the vocabularies learn the meanings
    add_fields: bool = False  # the columns that nothing else takes become fields of the records
    complete: bool = True  # stored sites gain the descriptions, privacy and seed types that they lack
    update: bool = False
    approve: bool = False
    crowded_hosts: list[str] = field(default_factory=list)  # as found before an import was cut short

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"meanings": [[*value, meaning] for value, meaning in self.meanings.items()]}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Options":
        meanings = {(part, text): meaning for part, text, meaning in values["meanings"]}
        return cls(**{**values, "meanings": meanings})

    @classmethod
    def from_flags(cls, given: Mapping[str, Any], *, keep_spellings: bool, complete: bool = True) -> "Options":
        """Return the options that the command's flags give. They are the API's fields too."""
        return cls(
            encoding=given["encoding"],
            sheets=given["sheet"],
            columns=_pairs(given["map"]),
            producer_type=given["type"],
            meanings={("", text): meaning for text, meaning in _pairs(given["value"]).items()},
            keep_spellings=keep_spellings,
            complete=complete,
            add_fields=given["add_fields"],
            **{name: given[name] for name in ("header_row", "frequency", "scope", "add_terms", "update", "approve")},
        )


def _pairs(texts: Iterable[str]) -> dict[str, str]:
    """Return a dictionary from texts such as P=party."""
    found = {}
    for text in texts:
        left, mark, right = text.rpartition("=")
        if not mark or not left.strip():
            raise ValidationError(_("“%s” needs an equals sign between two names, as in P=party.") % text)
        found[left.strip()] = right.strip()
    return found
