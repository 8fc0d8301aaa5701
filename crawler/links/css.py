"""Links in style sheets."""

import re

from crawler.frontier import Hop
from crawler.links.found import Found

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_GAP = r"(?:\s++|/\*.*?(?:\*/|\Z))*+"
# Comments and other strings are matched only so that nothing inside them is.
_TOKEN = re.compile(
    rf"""(?=[/"'@uUiI])(?:/\*.*?(?:\*/|\Z)|{_STRING}|@import{_GAP}(?P<imported>{_STRING})"""
    rf"|url\(\s*+(?P<url>{_STRING}|(?:[^)\\]++|\\.)*+)|image-set\((?P<set>(?:[^()]++|\([^()]*+\))*+))",
    re.IGNORECASE | re.DOTALL,
)
_IN_SET = re.compile(rf"type\([^)]*+|url\(\s*+({_STRING}|[^)]*+)|({_STRING})", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))")


def extract(text: str, found: Found) -> None:
    for token in _TOKEN.finditer(text):
        if token.lastgroup == "set":
            for in_url, bare in _IN_SET.findall(token["set"]):
                found.add(_value(in_url or bare), Hop.EMBED)
        elif token.lastgroup and "@namespace" not in text[max(0, token.start() - 24) : token.start()].split(";")[-1]:
            found.add(_value(token[token.lastgroup]), Hop.EMBED)


def _value(token: str) -> str:
    if token.startswith(('"', "'")):
        token = token[1:].removesuffix(token[0])
    return _ESCAPE.sub(lambda escape: chr(min(int(escape[1], 16), 0x10FFFF)) if escape[1] else escape[2] or "", token)
