"""Parsing a message within limits. Past them, Python's parser can take minutes or gigabytes over a small file."""

import re
from email.message import Message
from email.parser import BytesFeedParser
from email.policy import Policy, compat32

MAX_BYTES = 50_000_000
MAX_LINES = 1_000_000
MAX_PARTS = 1000
MAX_DEPTH = 50
MAX_NESTED_LINES = 8_000_000  # each line is compared with the boundary of every part that it lies in
MAX_HEADERS = 20_000  # of all parts together
MAX_HEADER_BYTES = 1_000_000  # likewise
# The time to split a header into parameters grows with their number times its length.
MAX_PARAMETERS = 100
MAX_PARAMETER_BYTES = 8000

_BLOCK = 65536
_KEPT_BYTES = 5000  # of each header of a message that is not parsed
_KEPT_HEADERS = (b"from", b"to", b"subject", b"date", b"message-id", b"in-reply-to", b"references", b"received")


class TooComplexError(Exception):
    """The message is past a limit, or has a header that cannot be parsed."""


class _Allowance:
    """Makes one message's parts, and counts what they hold."""

    def __init__(self, lines: int) -> None:
        self.max_depth = min(MAX_DEPTH, MAX_NESTED_LINES // (lines + 1))
        self.parts = 0
        self.headers = 0
        self.header_bytes = 0

    def new_part(self, policy: Policy = compat32) -> Message:
        return _Part(self, policy)


class _Part(Message):
    def __init__(self, allowance: _Allowance, policy: Policy) -> None:
        super().__init__(policy)
        self._allowance = allowance
        self._depth = 0

    def attach(self, payload: Message | str) -> None:
        assert isinstance(payload, _Part)
        payload._depth = self._depth + 1
        self._allowance.parts += 1
        if self._allowance.parts > MAX_PARTS or payload._depth > self._allowance.max_depth:
            raise TooComplexError
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        allowance = self._allowance
        allowance.headers += 1
        allowance.header_bytes += len(name) + len(value)
        if allowance.headers > MAX_HEADERS or allowance.header_bytes > MAX_HEADER_BYTES:
            raise TooComplexError
        is_long = len(value) > MAX_PARAMETER_BYTES or value.count(";") > MAX_PARAMETERS
        if is_long and name.lower() in ("content-type", "content-disposition"):
            raise TooComplexError
        super().set_raw(name, value)


def parse(raw: bytes) -> Message:
    """Return the message with all its parts. Raises TooComplexError."""
    lines = raw.count(b"\n") + raw.count(b"\r") - raw.count(b"\r\n")
    if len(raw) > MAX_BYTES or lines > MAX_LINES:
        raise TooComplexError
    parser = BytesFeedParser(_Allowance(lines).new_part)
    try:
        for start in range(0, len(raw), _BLOCK):
            parser.feed(raw[start : start + _BLOCK])
        message = parser.close()
        for part in message.walk():  # parameters are parsed only when asked for
            part.get_filename()
            part.get_content_charset()
    except (TypeError, ValueError) as error:
        raise TooComplexError from error
    return message


def envelope(raw: bytes) -> Message:
    """Return a message with only the headers that say whose it is and what it answers, however long the others are."""
    blank_line = re.search(rb"\n\r?\n", raw)
    end = blank_line.start() if blank_line else len(raw)
    message = Message()
    for name in _KEPT_HEADERS:
        found = re.compile(rb"^%s:" % name, re.IGNORECASE | re.MULTILINE).search(raw, 0, end)
        if found:
            rest = raw[found.end() : min(end, found.end() + _KEPT_BYTES)]
            value = re.split(rb"\r?\n(?![ \t])", rest, maxsplit=1)[0]
            message.set_raw(name.decode(), value.strip().decode("ascii", "surrogateescape"))
    return message
