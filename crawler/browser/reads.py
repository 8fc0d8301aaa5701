"""Whether a page's request only reads from its site.

While a page loads, it sends what it would for any visitor, unless that plainly writes. From the first press on,
it sends only what is plainly a read.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from crawler.actions import ALWAYS, COMMANDS, NONCE, ROUTING, STATIC, VERBS, link_acts, names_an_action, words_of
from crawler.browser.proxy import Request
from crawler.urls import target_of

MAX_FIELDS = 2000
MAX_DEPTH = 10

# After one of these a verb is a noun, as in get_vote_count.
_GETTING = re.compile(
    r"get|(?:lazy|re)?load(?:more)?|fetch|find|lookup|browse|retrieve|show|render|laden|charger|cargar|listar|carica"
)
_READING = re.compile(
    _GETTING.pattern + r"|list(?:e|ing)?|m?search|quer(?:y|ies)|more|filters?|pagina\w*|paging|pager|next|results"
    r"|infinite|feed|suggest\w*|autocomplete|refresh|details?|info|content|preview|modal|popup|tab|quickview"
    r"|mehr|suchen?|recherche|buscar|cerca|zoek(?:en)?|szukaj"
)
_ALSO_NOUNS = {"block", "react", "watch", "order", "report", "set", "rate", "star", "cast", "stem"}
_WRITING = re.compile(r"track\w*|log|collect|beacon|analytics|telemetry|mark|hit|ping|insert|store|edit|post|consent")
_PAGING = re.compile(
    r"(?:current|next|per)?(?:paged?|pg|seite|pagina|strona|sivu|sida)(?:no|nr|num|number|index|size)?"
    r"|offset|start(?:index|row)?|skip|limit|take|from|first|rows|hitsperpage"
)
_SEEKING = re.compile(r"(?:next|end)?cursor|after|before|(?:next)?pagetoken|continuation|q|query|search\w*|keywords?")
_SELECTING = re.compile(r"filters?|facets?|sort(?:by)?|orderby|categor(?:y|ies)|tab|viewname|bbox|bounds")
_GIVING = re.compile(
    r"(?:user|your)?e?mail(?:address)?|password|(?:first|last|sur|full)name|phone|amount|qty|quantity|choice"
    r"|(?:poll|option)id|reaction|liked|helpful|vote|sign"
)
_POSTING = re.compile(rf"{_GIVING.pattern}|message|comment|rating|stars|answers?(?:id)?|event(?:name|type)?")
_HANDED_IN = re.compile(r"message|msg|comment|body|feedback|reply|review|signature|nachricht|kommentar|commentaire")
_ANSWERING = re.compile(r"answers?(?:id)?|option|rating|stars|score")
_POLL = re.compile(r"polls?|ratings?|survey")
# A POST to such a collection adds to it.
_GIFTS = re.compile(r"(?:like|vote|reaction|clap|rating|signature|member|follower|subscriber|favou?rite)s|feedback")
_TURNING = re.compile(r"(?:goto|set|change|previous)page|page(?:\d+|prev|first|last)")
_STATE = re.compile(r"viewstate|snapshot|\w*memo")  # a page's whole state, which goes with each of its calls
_CALL_HEADER = re.compile(r"(?:[\w-]+-|soap)action")
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php\d?|as[hmp]x?|jsp|cfm|cgi|pl|do|action|js|json|xml|svc)$", re.IGNORECASE)
_DOCUMENT = re.compile(r"[^?]*\.(?:html?|json)$|.*\b(?:19|20)\d\d\b")  # such as /tabs/vote.html or /report/2002
_OPERATION = re.compile(
    r"operation(?:_?name)?|\w+-ajax|controller|handler|sha256hash|(?:doc|document|query)_?id|_+event(?:target|argument)"
)
_PIXEL = re.compile(r"/(?:\w{1,2}|\w*(?:pixel|track|beacon|count|stat|log|hit|ping|click|1x1|blank)\w*)\.gif$", re.I)
_COUNTER = re.compile(r"/(?:pixel|track(?:ing|er)?|beacon|collect|hit|ping|click|counter)(?:\.\w+)?/?$", re.I)
_GRAPHQL = re.compile(r"\s*(?:(?:query|mutation|subscription|fragment)\b[^{}]*)?\{")
_NOT_CODE = re.compile(r'"""(?:.*?)"""|"(?:[^"\\]|\\.)*+"|#[^\n\r]*', re.DOTALL)
_MUTATION = re.compile(r"(?:^|\})[\s,]*+(?:mutation|subscription)\b")
_PART = re.compile(r'\bname="([^"]*)"[^\n]*\n(?:[^\r\n]+\r\n)*\r\n(.*?)\r\n--', re.DOTALL)
_DIGITS = re.compile(r"\d+")


class _Field(NamedTuple):
    name: str  # the last part of a nested one, in lower case
    value: str
    depth: int

    @property
    def word(self) -> str:
        return "".join(words_of(self.name))


class Intent:
    """What a request's method, address and fields say of its purpose."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._location, _, self._query = request.url.partition("?")
        self._calls = [value for name, value in request.headers.items() if _CALL_HEADER.fullmatch(name)]

    @property
    def endpoint(self) -> int:
        """Return a number that all requests for the same operation share."""
        return hash((self._request.method, _DIGITS.sub("", self._location), *self._operations))

    @property
    def shape(self) -> int:
        """Return a number that requests share if they differ only in their values."""
        return hash((self.endpoint, frozenset(field.name for field in self.fields)))

    @cached_property
    def fields(self) -> list[_Field]:
        pairs: list[tuple[str, Any]] = list(parse_qsl(self._query, keep_blank_values=True))
        text = self._request.body.decode(errors="replace")
        stated = self._request.headers.get("content-type", "").lower()
        if "multipart/" in stated:
            pairs += _PART.findall(text)
        elif "graphql" in stated and not text.lstrip("{[ \n").startswith('"'):
            pairs.append(("query", text))
        elif text.lstrip().startswith(("{", "[")):
            pairs.append(("", text))
        else:
            pairs += parse_qsl(text, keep_blank_values=True)
        return [field for name, value in pairs[:MAX_FIELDS] for field in _flatten(name, value, name.count("["))]

    def hands_in(self, typed: set[str]) -> bool:
        """Return whether text that was typed goes as a message or the like, and not as something to look up."""
        names = (words_of(field.name) for field in self.fields if field.value.strip() in typed)
        return any(_HANDED_IN.fullmatch(word) for words in names for word in words)

    def is_plainly_a_write(self) -> bool:
        if self._request.method in ("GET", "HEAD"):
            return self._mutates
        return self._mutates or self._overrides_method or self._names_a_verb

    def is_plainly_a_read(self, *, is_familiar: bool = False, route: str = "") -> bool:
        """With `is_familiar`, the page got content by a request of the same shape while it loaded.

        `route` is the link that is being followed. A route named vote may ask for a text of that name.
        """
        if self._mutates or self._overrides_method:
            return False
        if self._request.method in ("GET", "HEAD"):
            return (is_familiar and self._pages) or not self._get_acts(route)
        if self._names_a_verb or _COUNTER.search(self._location):
            return False
        if self._documents:
            return True
        # What is got may be filtered by a rating or a kind of event.
        if self._gives(_GIVING if self._gets else _POSTING, max_depth=1):
            return False
        if any(_WRITING.fullmatch(word) and not (word == "post" and self._pages) for word in self._first_words):
            return False
        if is_familiar:
            return True
        if self._calls:  # the address is the page's own, and says nothing of the call
            body = Intent(Request("POST", "", {}, self._request.body))
            return _says_read(self._calls) or body.is_plainly_a_read()
        calls = [name for name in self._operations if name not in ("", "GET")]
        if calls and any(_STATE.fullmatch(field.word) for field in self.fields):  # nor does the state
            return _says_read(calls)
        if self._adds_to_collection:
            return False
        return self._names_a_read or self._pages or any(_seeks(field) for field in self.fields)

    def _get_acts(self, route: str) -> bool:
        if self._documents:
            return False
        if static := STATIC.search(self._location):
            if static[0].lower() == ".js" and self._is_from_script:  # such as /cart/add.js
                return Intent(self._request._replace(url=self._request.url.replace(static[0], "", 1)))._get_acts(route)
            # A file is a read, unless it is a picture whose query carries a message.
            if not self._query or static[0].lower() not in (".gif", ".png"):
                return False
            return bool(_PIXEL.search(self._location)) or names_an_action(self._request.url.replace(static[0], "", 1))
        url = self._request.url
        if _COUNTER.search(self._location) or any(map(self._is_verb, self._operations)):
            return True
        if names_an_action(url):
            verbs = VERBS.intersection(words_of(url[-200:]))
            is_text = _DOCUMENT.match(target_of(url)) or (route and verbs <= set(words_of(route[-200:])))
            return not is_text or link_acts(url, is_marked=True)
        if self._names_a_read or self._pages:
            return False
        if any(map(_POLL.fullmatch, self._names)) and self._gives(_ANSWERING, max_depth=0):
            return True
        return self._gives(_GIVING, max_depth=0) or any(NONCE.fullmatch(field.name) for field in self.fields)

    @property
    def _is_from_script(self) -> bool:
        """Return whether a script asks for it as data."""
        headers = self._request.headers
        return headers.get("sec-fetch-dest") == "empty" or "x-requested-with" in headers

    @cached_property
    def _documents(self) -> list[str]:
        """Return its GraphQL documents, without their strings and comments."""
        texts = (_NOT_CODE.sub(" ", field.value) for field in self.fields if field.name in ("query", "mutation"))
        return [text for text in texts if _GRAPHQL.match(text)]

    @property
    def _mutates(self) -> bool:
        is_named = any(words_of(name)[-1:] == ["mutation"] for name in self._operations)
        return is_named or any(_MUTATION.search(text) for text in self._documents)

    @property
    def _overrides_method(self) -> bool:
        stated = [field.value for field in self.fields if field.name == "_method"]
        stated += [value for name, value in self._request.headers.items() if name.startswith("x-http-method")]
        return any(method.upper() in ("PUT", "PATCH", "DELETE") for method in stated)

    @cached_property
    def _operations(self) -> list[str]:
        named = (each for each in self.fields if ROUTING.fullmatch(each.name) or _OPERATION.fullmatch(each.name))
        return [*self._calls, *(each.value for each in named)]

    @cached_property
    def _names(self) -> list[str]:
        """Return the names of what it does: its operations, and the end of its path."""
        segments = [_EXTENSION.sub("", unquote(segment)) for segment in self._location.split("/")[3:]]
        names = [name for name in segments if name and not _DIGITS.search(name)][-2:]
        if names and (_READING.fullmatch(names[-1]) or self._documents):  # as in /vote/results
            names = names[-1:]
        return [*self._operations, *names]

    @property
    def _names_a_read(self) -> bool:
        return _says_read(self._names)

    @property
    def _gets(self) -> bool:
        return any(_GETTING.fullmatch(word) for name in self._names for word in words_of(name))

    @property
    def _adds_to_collection(self) -> bool:
        lasts = (word for name in self._operations or self._names[-1:] for word in words_of(name)[-1:])
        return any(map(_GIFTS.fullmatch, lasts)) and not (self._gets or self._pages)

    @property
    def _first_words(self) -> list[str]:
        names = self._operations or self._names[-1:]
        return [words[0] for words in map(words_of, names) if words and not any(map(_READING.fullmatch, words[1:]))]

    @cached_property
    def _names_a_verb(self) -> bool:
        names = self._names[len(self._operations) :] if self._documents else self._names
        if any(_READING.fullmatch(word) for name in self._operations for word in words_of(name)):
            names = [name for name in names if name != "update"]  # of the page, by whatever the operation brings
        return any(map(self._is_verb, names))

    def _is_verb(self, name: str) -> bool:
        """Return whether a name has a verb that acts, with no word such as get before it."""
        words = words_of(name)
        if ALWAYS.fullmatch("".join(words)):
            return True
        verbs = VERBS - _ALSO_NOUNS if self._pages else VERBS
        first = next((word for word in words if word in verbs or _GETTING.fullmatch(word)), "")
        return first in verbs or (bool(first) and any(word in ("and", "und") for word in words))

    @cached_property
    def _pages(self) -> bool:
        numbers = (field for field in self.fields if field.value.isdecimal())
        return any(_PAGING.fullmatch(field.word) or field.word.endswith(("page", "offset")) for field in numbers)

    def _gives(self, names: re.Pattern[str], *, max_depth: int) -> bool:
        """Return whether a field carries what a visitor gives: an address, a vote, a sum."""
        for field in self.fields:
            if _SEEKING.fullmatch(field.word) or _SELECTING.fullmatch(field.word) or field.name.startswith("order"):
                continue
            is_verb = field.word in COMMANDS or ALWAYS.fullmatch(field.word)
            if field.depth <= max_depth and (is_verb or names.fullmatch(field.word)):
                return True
            if field.value.lower() in COMMANDS or ALWAYS.fullmatch(field.value.lower()):
                return True
        return False


def _says_read(names: list[str]) -> bool:
    return any(
        _TURNING.fullmatch("".join(words)) or any(map(_READING.fullmatch, words)) for words in map(words_of, names)
    )


def _seeks(field: _Field) -> bool:
    return bool(_SEEKING.fullmatch(field.word) or (_SELECTING.fullmatch(field.word) and field.depth <= 1))


def _flatten(name: str, value: Any, depth: int) -> Iterator[_Field]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    last = name.rstrip("[]").rpartition("[")[2].lower()
    if not isinstance(value, dict | list) or depth > MAX_DEPTH:
        yield _Field(last, value if isinstance(value, str) else json.dumps(value)[:100], depth)
    elif isinstance(value, list):
        for each in value[:MAX_FIELDS]:
            yield from _flatten(name, each, depth + isinstance(each, list))
    else:
        yield _Field(last, "", depth)
        for key, each in list(value.items())[:MAX_FIELDS]:
            yield from _flatten(key, each, depth + bool(name))
