"""Reading a harvester's request, and the tokens with which it resumes a list."""

import re
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta

from django.core import signing
from django.http import QueryDict

TOKEN = "resumptionToken"
_LISTING = ({"metadataPrefix"}, {"from", "until", "set", TOKEN})
# By verb: the arguments that it needs, and those that it may have.
_VERBS: dict[str, tuple[set[str], set[str]]] = {
    "Identify": (set(), set()),
    "ListMetadataFormats": (set(), {"identifier"}),
    "ListSets": (set(), {TOKEN}),
    "GetRecord": ({"identifier", "metadataPrefix"}, set()),
    "ListIdentifiers": _LISTING,
    "ListRecords": _LISTING,
}
_WORD = r"[A-Za-z0-9_.!~*'()-]+"
_URI_PART = r"(?:[A-Za-z0-9_.!~*'();/?:@&=+$,-]|%[0-9A-Fa-f]{2})"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}Z)?"
# A reply repeats its request's arguments, so each must have the form that the schema gives it.
_FORMS = {
    "identifier": rf"{_WORD}|[A-Za-z][A-Za-z0-9+.-]*:(?!//){_URI_PART}+|https?://[A-Za-z0-9.-]+(:[0-9]{{1,5}})?/{_URI_PART}*",
    "metadataPrefix": _WORD,
    "set": rf"{_WORD}(:{_WORD})*",
    "from": _DATE,
    "until": _DATE,
    TOKEN: "(?s:.+)",
}
_SALT = "oai-pmh"


class OaiError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Selection:
    """Which records a list holds, and how far the harvester has come. It goes by id, so no change makes it skip one."""

    prefix: str
    set: str = ""
    start: str = ""
    end: str = ""
    after: int = 0
    cursor: int = 0
    size: int = 0

    @classmethod
    def of(cls, arguments: dict[str, str]) -> "Selection":
        if TOKEN not in arguments:
            return cls(*(arguments.get(name, "") for name in ("metadataPrefix", "set", "from", "until")))  # type: ignore[arg-type]
        try:
            return cls(*signing.Signer(salt=_SALT, sep=".").unsign_object(arguments[TOKEN]))
        except signing.BadSignature:
            raise OaiError("badResumptionToken", "This repository did not give out that token.") from None

    def token(self) -> str:
        return signing.Signer(salt=_SALT, sep=".").sign_object(astuple(self))

    def period(self) -> dict[str, datetime]:
        """Return the period as lookups on a record. `end` takes in its whole day, or its whole second."""
        period = {"updated_at__gte": _moment(self.start)} if self.start else {}
        if self.end:
            unit = timedelta(seconds=1) if "T" in self.end else timedelta(days=1)
            period["updated_at__lte"] = _moment(self.end) + (unit - timedelta.resolution)
        return period


def read_arguments(query: QueryDict) -> dict[str, str]:
    """Return the checked arguments, with the verb among them. Raises OaiError."""
    verbs = query.getlist("verb")
    if len(verbs) != 1 or verbs[0] not in _VERBS:
        raise OaiError("badVerb", f"Give one verb: {', '.join(_VERBS)}.")
    needed, optional = _VERBS[verbs[0]]
    arguments = {name: values for name, values in query.lists() if name != "verb"}
    for name, values in arguments.items():
        if name not in needed | optional:
            raise _bad(f"{verbs[0]} takes no argument “{name[:100]}”.")
        if len(values) > 1:
            raise _bad(f"{name} is repeated.")
        if len(values[0]) > 2000 or not re.fullmatch(_FORMS[name], values[0]):
            raise _bad(f"The value of {name} does not have the form that OAI-PMH gives it.")
    if TOKEN in arguments:
        if len(arguments) > 1:
            raise _bad(f"{TOKEN} must be the only argument beside the verb.")
    elif missing := needed - arguments.keys():
        raise _bad(f"{verbs[0]} needs {' and '.join(sorted(missing))}.")
    _check_dates([arguments[name][0] for name in ("from", "until") if name in arguments])
    return {"verb": verbs[0]} | {name: values[0] for name, values in arguments.items()}


def _check_dates(dates: list[str]) -> None:
    try:
        moments = [_moment(text) for text in dates]
    except ValueError:
        raise _bad("There is no such date.") from None
    if len(set(map(len, dates))) > 1:
        raise _bad("from and until must both be days, or both be times.")
    if moments != sorted(moments):
        raise _bad("from is later than until.")


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _bad(message: str) -> OaiError:
    return OaiError("badArgument", message)
