"""The parts of a message that we use, however carelessly it was put together."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parseaddr
from functools import cached_property

from core.text import one_line, printable
from crawler.content.html import parse_html
from notification.incoming.limits import TooComplexError, envelope, parse

MAX_TEXT = 200_000
_SLOW_CHARSETS = ("punycode", "idna")  # they are for host names, and take minutes over a long text
_BLOCKS = "p, div, br, li, tr, h1, h2, h3, h4, blockquote"


class Mail:
    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.is_whole = True
        content = raw.removeprefix(b"\xef\xbb\xbf")
        try:
            self.message = parse(content)
        except TooComplexError:
            self.message = envelope(content)
            self.is_whole = False

    @property
    def is_mail(self) -> bool:
        return any(name in self.message for name in ("from", "subject", "message-id", "received", "return-path"))

    def header(self, name: str) -> str:
        return _decoded(self._raw_header(name))

    @property
    def subject(self) -> str:
        return self.header("subject")

    @cached_property
    def sender(self) -> tuple[str, str]:
        """Return the sender's name, and their address in lower case."""
        name, address = parseaddr(re.sub(r"[()]{20,}", " ", self._raw_header("from")[:600]).replace("(", " (", 20))
        return _decoded(name), one_line(address).lower()

    def own_parts(self, part: Message | None = None) -> Iterator[Message]:
        """Yield the message's parts, without those of a message that it forwards or returns."""
        part = self.message if part is None else part
        if part.get_content_maintype() == "multipart" and part.is_multipart():
            for each in part.get_payload():
                if isinstance(each, Message):
                    yield from self.own_parts(each)
        else:
            yield part

    @cached_property
    def text(self) -> str:
        """Return what the sender wrote. Of HTML, only the words are kept."""
        inline = [part for part in self.own_parts() if part.get_content_disposition() != "attachment"]
        # A part that still claims to be multipart has a wrong boundary, so it is read as text.
        plain = [
            part
            for part in inline
            if part.get_content_type() == "text/plain" or part.get_content_maintype() == "multipart"
        ]
        text = "\n\n".join(map(_text_of, plain))
        if not text.strip():
            text = "\n\n".join(_words_in(part for part in inline if part.get_content_type() == "text/html"))
        return printable(text).replace("\r\n", "\n").strip()[:MAX_TEXT]

    @cached_property
    def everything(self) -> str:
        """Return all headers and text, with those of a returned message, since our references may be anywhere."""
        pieces = [] if self.is_whole else [self.raw[: 10 * MAX_TEXT].decode("ascii", "replace")]
        for part in self.message.walk():
            pieces += [str(value) for _name, value in part.raw_items()]
            if not part.is_multipart() and part.get_content_maintype() in ("text", "message", "multipart"):
                pieces.append(_text_of(part))
        return "\n".join(pieces)

    @property
    def attachments(self) -> list[str]:
        names = list(filter(None, (part.get_filename() for part in self.own_parts())))
        return [_decoded(name[:3000])[:200] for name in names[:50]]

    @property
    def digest(self) -> str:
        """Return a hash that ignores line endings and the headers that servers add on the way."""
        heads = [self.header(name) for name in ("message-id", "from", "date", "subject")]
        reports = [str(part) for part in self.own_parts() if part.get_content_subtype().endswith("delivery-status")]
        words = " ".join([*heads, self.text, *self.attachments, *reports]).split()
        if not self.is_whole:  # two unread messages may differ in nothing that we have read
            words.append(hashlib.sha256(self.raw.translate(None, b"\r\n")).hexdigest())
        return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()

    def _raw_header(self, name: str) -> str:
        value = next((str(value) for key, value in self.message.raw_items() if key.lower() == name), "")
        return value[:5000].encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _decoded(value: str) -> str:
    with suppress(LookupError, ValueError, MessageError):
        value = str(make_header(decode_header(value))) if value.isascii() else value
    return one_line(value)


def _text_of(part: Message) -> str:
    content = part.get_payload(decode=True)
    content = content[: 4 * MAX_TEXT] if isinstance(content, bytes) else b""
    try:
        charset = codecs.lookup(part.get_content_charset() or "utf-8").name
        return content.decode("utf-8" if charset in _SLOW_CHARSETS else charset, "replace")
    except (LookupError, ValueError):
        return content.decode("utf-8", "replace")


def _words_in(parts: Iterable[Message]) -> Iterator[str]:
    """Yield the words of HTML parts, until as much markup has been read as one part may have."""
    room = 4 * MAX_TEXT
    for part in parts:
        html = _text_of(part)[:room]
        room -= len(html)
        if html:
            yield _words_of(html)


def _words_of(html: str) -> str:
    tree = parse_html("text/html; charset=utf-8", " ".join(html.split()).encode(errors="replace"))
    tree.strip_tags(["script", "style", "head"])
    for block in tree.css(_BLOCKS):
        block.insert_before("\n")
    return re.sub(r"\n\s*\n\s*", "\n\n", tree.text())
