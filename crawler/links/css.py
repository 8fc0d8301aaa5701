"""Links in style sheets."""

from collections.abc import Iterator
from typing import Any

import tinycss2
from w3lib.encoding import html_to_unicode

from crawler.frontier import Hop

_TAKE_STRINGS = ("url", "image-set", "-webkit-image-set")


def links(url: str, content_type: str, content: bytes) -> tuple[str, list[tuple[str, Hop]]]:
    return url, [(reference, Hop.EMBED) for reference in references(html_to_unicode(content_type, content)[1])]


def references(text: str) -> Iterator[str]:
    pending: list[tuple[list[Any], bool]] = [(tinycss2.parse_component_value_list(text, skip_comments=True), False)]
    while pending:
        tokens, strings_are_urls = pending.pop()
        importing = False
        for token in tokens:
            if token.type == "url" or (token.type == "string" and (strings_are_urls or importing)):
                yield token.value
            elif token.type == "function":
                pending.append((token.arguments, token.lower_name in _TAKE_STRINGS))
            elif token.type.endswith("block"):
                pending.append((token.content, False))
            if token.type != "whitespace":
                importing = token.type == "at-keyword" and token.lower_value == "import"
