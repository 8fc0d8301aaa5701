"""What a page has asked for so far, and what the latest press has brought. Use it under the visitor's lock."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl

from crawler.browser.proxy import Answer, Request
from crawler.browser.reads import Intent
from crawler.surt import is_cache_buster

REMEMBERED_BYTES = 32 * 1024 * 1024
CONTENT_BYTES = 100  # a shorter answer may be a mere acknowledgement

_TILE = re.compile(r"[/_-]\d{1,2}[/_-]\d+[/_-]\d+\D*$|/\d{1,2}/\d+_\d+\.|[?&](?:bbox|tile\w*|z|zoom)=", re.IGNORECASE)
_EMPTY = re.compile(rb"\s*(?:\{\}|\[\]|null|0|false)?\s*")


@dataclass
class Effects:
    """What the requests of one press came to. Only answers that the page had not had before are counted."""

    files: int = 0  # pictures, films, frames, scripts and the like
    data: int = 0
    tiles: int = 0
    refusals: int = 0
    failures: int = 0
    has_asked: bool = False
    has_reached_site: bool = False
    redraws: bool = False  # it asked again, with other values, for a view that the page got while loading


class Traffic:
    def __init__(self) -> None:
        self.effects = Effects()
        self.is_guarded = False  # something has been pressed
        self.is_loading = True  # the page or one of its routes
        self.route = ""  # the link that is being followed
        self.is_repeating = False  # the page is being brought back to a state that it was in before
        self.typed: set[str] = set()  # by a curator's steps
        self._digests: set[int] = set()
        self._endpoints: set[int] = set()  # used while the page loaded
        self._shapes: set[int] = set()  # of the requests that brought content then
        self._sent: set[int] = set()
        self._answers: dict[int, Answer] = {}
        self._room = REMEMBERED_BYTES

    def may_leave(self, request: Request) -> bool:
        if is_unsafe(request):
            return False
        intent = Intent(request)
        if not self.is_guarded:
            return not intent.is_plainly_a_write()
        if self.typed and intent.hands_in(self.typed):
            return False
        if self.is_repeating and request.method == "GET" and _key(request) in self._sent:
            return True
        return intent.is_plainly_a_read(is_familiar=intent.shape in self._shapes, route=self.route)

    def recall(self, request: Request) -> Answer | None:
        """Return the answer that a repeated request got the first time, so that the site is not asked again."""
        return self._answers.get(_key(request)) if self.is_repeating else None

    def note(self, request: Request, answer: Answer) -> None:
        is_data = request.method != "GET" or bool(re.search(r"json|html|/xml|text/(?:plain|x-|csv)", answer.mime))
        self._sent.add(_key(request))
        if is_data and len(answer.body) <= self._room and _key(request) not in self._answers:
            self._answers[_key(request)] = answer
            self._room -= len(answer.body)
        if answer.status >= 300:
            return
        if is_data:
            self._note_endpoint(request, answer)
        # Many tiles of a map are alike, and a reader needs each all the same.
        digest = hash(answer.body if is_data and not request.is_navigation else request.url)
        if digest in self._digests or _EMPTY.fullmatch(answer.body):
            return
        self._digests.add(digest)
        if is_data and not request.is_navigation:
            self.effects.data += 1
        elif len(answer.body) > CONTENT_BYTES or not answer.mime.startswith("image/") or "?" not in request.url:
            self.effects.files += 1
            self.effects.tiles += bool(_TILE.search(request.url)) and "script" not in answer.mime

    def _note_endpoint(self, request: Request, answer: Answer) -> None:
        intent = Intent(request)
        if not self.is_loading:
            self.effects.redraws |= intent.endpoint in self._endpoints and len(intent.fields) > 1
            return
        self._endpoints.add(intent.endpoint)
        if len(answer.body) > CONTENT_BYTES and not self.is_guarded:
            self._shapes.add(intent.shape)


def is_unsafe(request: Request) -> bool:
    """Return whether its method alone says that it writes."""
    is_form = request.is_navigation and request.method != "GET"
    return is_form or request.method not in ("GET", "HEAD", "POST", "OPTIONS")


def _key(request: Request) -> int:
    location, _, query = request.url.partition("?")
    pairs = (pair for pair in parse_qsl(query, keep_blank_values=True) if not is_cache_buster(*pair))
    return hash((request.method, location, *pairs, request.body))
