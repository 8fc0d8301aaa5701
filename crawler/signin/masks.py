"""Replacing secrets by masks in what comes from a site, and the masks by the secrets in what goes back to it.

So an address or a script that carries a session's id still works, though nothing outside the fetcher has seen the id.
"""

import hmac
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from html.entities import codepoint2name
from urllib.parse import quote, unquote

MIN_LENGTH = 4
WORD_LENGTH = 8  # a shorter secret is masked only in text, and where it stands alone
MIN_MASK = 14
MAX_PIECE = 4096
VALUES_KEPT = 5  # of a cookie that keeps changing
MAX_SOURCES = 400
OVERLAP = 4 * MAX_PIECE

_PREFIX = "hidden"
# No encoding changes such a run, and a token is useless without it.
_RUN = re.compile(r"[A-Za-z0-9_-]{16,}")
_SIGNED_CLAIMS = re.compile(r"eyJ[\w-]+\.eyJ[\w-]+\.")  # of a JSON Web Token, which scripts read
_TELLING_NAME = re.compile(r"ses|sid|auth|token|log(?:in|ged)|remember|jwt|key|secret|ticket|[cx]srf|member", re.I)
_SHORT_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{5,}")
_PLAIN_NAME = re.compile(r"name$|url|uri|redirect|return|theme|zone|lang|locale|consent", re.IGNORECASE)
_PLAIN_VALUE = re.compile(r"/[a-zA-Z_/.?=-]*$|/.*/|https?:|\d{4}-\d\d-\d\d")


class Masks:
    """`secrets` maps each source, such as a cookie's name, to its latest values. One source has one mask."""

    def __init__(self, salt: str, secrets: dict[str, list[str]]) -> None:
        self.salt = salt
        self.secrets = secrets
        self._pairs: list[tuple[str, bytes]] = []  # replaced whole, since other threads read it
        self._latest: dict[bytes, str] = {}
        self._update()

    def add_password(self, username: str, password: str) -> None:
        self._add("password", password)
        for source, text in (("base64", password), ("basic", f"{username}:{password}")):
            encoded = b64encode(text.encode(errors="replace")).decode().rstrip("=")
            if len(encoded) >= WORD_LENGTH:
                self._add(source, encoded)

    def add_cookie(self, host: str, name: str, value: str, username: str) -> None:
        """Take a cookie for a secret, unless it is plainly a setting, which pages may show."""
        text = unquote(value).strip('"')
        if text.lower() == username.lower():
            return
        if len(text) < WORD_LENGTH:
            if _TELLING_NAME.search(name) and _SHORT_ID.fullmatch(text):
                self._add(f"{host} {name} 0", text)
            return
        if _PLAIN_VALUE.match(text) and not (_TELLING_NAME.search(name) and _RUN.search(text)):
            return
        is_random = bool(re.search(r"\d|[a-z][A-Z]", text)) and not text.isdecimal() and " " not in text
        if not _PLAIN_NAME.search(name) and (_TELLING_NAME.search(name) or is_random or _RUN.search(text)):
            self.add_token(f"{host} {name}", text)

    def add_token(self, source: str, token: str) -> None:
        runs = _RUN.findall(_SIGNED_CLAIMS.sub("", token))
        for number, piece in enumerate(runs[:8] or [token]):
            if len(piece) >= WORD_LENGTH and not piece.startswith(_PREFIX):
                self._add(f"{source} {number}", piece[:MAX_PIECE])

    def hide(self, content: bytes, *, is_text: bool = True) -> bytes:
        for secret, mask in self._pairs:
            if is_text or len(secret) >= WORD_LENGTH:
                content = _pattern(secret).sub(mask, content)
        return content

    def hide_text(self, text: str) -> str:
        try:
            return self.hide(text.encode("latin-1")).decode("latin-1")  # as a header's bytes were read
        except UnicodeEncodeError:
            return self.hide(text.encode(errors="replace")).decode()

    def hide_blocks(self, blocks: Iterable[bytes], *, is_text: bool) -> Iterator[bytes]:
        rest = b""
        for block in blocks:
            content = self.hide(rest + block, is_text=is_text)
            rest = content[-OVERLAP:]
            yield content[:-OVERLAP]
        yield rest

    def occur_in(self, blocks: Iterable[bytes], *, is_text: bool) -> bool:
        rest = b""
        for block in blocks:
            content = rest + block
            if self.hide(content, is_text=is_text) != content:
                return True
            rest = content[-OVERLAP:]
        return False

    def reveal(self, content: bytes, *, quoted: bool = False) -> bytes:
        if _PREFIX.encode() in content:
            for mask, secret in self._latest.items():
                content = content.replace(mask, (quote(secret, safe="") if quoted else secret).encode(errors="replace"))
        return content

    def reveal_text(self, text: str, *, quoted: bool = False) -> str:
        return self.reveal(text.encode("latin-1", "replace"), quoted=quoted).decode("latin-1")

    def _add(self, source: str, secret: str) -> None:
        known = self.secrets.get(source, [])
        if len(secret) < MIN_LENGTH or known[-1:] == [secret]:
            return
        self.secrets.pop(source, None)
        self.secrets[source] = [*(each for each in known if each != secret), secret][-VALUES_KEPT:]
        if len(self.secrets) > MAX_SOURCES:
            del self.secrets[next(each for each in self.secrets if " " in each)]  # never the password
        self._update()

    def _update(self) -> None:
        pairs = [(secret, self._mask(source, secret)) for source, known in self.secrets.items() for secret in known]
        self._latest = {mask: secret for secret, mask in pairs}
        self._pairs = sorted(pairs, key=lambda pair: -len(pair[0]))

    def _mask(self, source: str, secret: str) -> bytes:
        """Return a mask that says nothing of the secret, and that a page cannot guess."""
        length = MIN_MASK if source == "password" else max(len(secret), MIN_MASK)
        digest = hmac.new(self.salt.encode(), f"{source} {length}".encode(errors="replace"), "sha256").hexdigest()
        return (_PREFIX + digest * (length // len(digest) + 1))[:length].encode()


def holds_secret(content: bytes, secret: str) -> bool:
    return bool(_pattern(secret).search(content))


@lru_cache(4 * MAX_SOURCES)
def _pattern(secret: str) -> re.Pattern[bytes]:
    """Match a secret as it is, and as an address, HTML or JSON would spell it."""
    body = b"".join(map(_spellings, secret))
    if len(secret) < WORD_LENGTH:
        body = rb"(?<![A-Za-z0-9])" + body + rb"(?![A-Za-z0-9])"
    return re.compile(body)


def _spellings(character: str) -> bytes:
    if character.isascii() and character.isalnum():
        return character.encode()
    code = ord(character)
    plain = character.encode(errors="replace")
    units = character.encode("utf-16-be", "replace").hex(" ", 2).split()
    forms = [
        b"".join(b"(?i:%%(?:25)?%02x)" % byte for byte in plain),
        b"".join(rb"(?i:\\u%s)" % unit.encode() for unit in units),
        rb"&#0*%d;|(?i:&#x0*%x;|\\x%02x)" % (code, code, code),
        b"&%s;" % {39: "apos"}.get(code, codepoint2name.get(code, "#")).encode(),
        rb"\\?" + re.escape(plain),
    ]
    with suppress(UnicodeEncodeError):
        forms.append(re.escape(character.encode("latin-1")))
    if character == " ":
        forms.append(rb"\+")
    return b"(?:" + b"|".join(forms) + b")"
