"""What a test case is, and short ways to write its pages."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from tests.testweb.wire import Handler, Reply

ADDRESSES = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]  # the site, its CDN, and another site
GIF = bytes.fromhex("47494638396101000100800000000000ffffff21f90401000000002c00000000010001000002024401003b")


@dataclass
class Case:
    """One feature of real sites, under /NAME/. Addresses are relative to that folder."""

    name: str
    pages: dict[str, Reply | Handler]  # "" is the entry page; a key ending in * serves a prefix
    want: list[str] = field(default_factory=list)  # must be in the WARC, with the right body; * ends a prefix
    avoid: list[str] = field(default_factory=list)  # must never be requested
    budget: int | None = None  # most requests allowed under the folder
    browser: bool = False  # only a crawler that runs scripts can pass


def page(markup: str) -> Reply:
    return Reply(markup.encode())


def css(text: str) -> Reply:
    return Reply(text.encode(), "text/css")


def js(text: str) -> Reply:
    return Reply(text.encode(), "text/javascript")


def xml(text: str, type: str = "application/xml") -> Reply:
    return Reply(text.encode(), type)


def redirect(to: str, status: str = "302 Found", **headers: str) -> Reply:
    return Reply(status=status, headers={"Location": to} | {k.replace("_", "-"): v for k, v in headers.items()})


def leaf(address: str) -> Reply:
    """The page served at a wanted or avoided address that its case does not spell out."""
    if ".gif" in address:
        return Reply(GIF + address.encode(), "image/gif")
    types = {
        ".css": "text/css",
        ".js": "text/javascript",
        ".woff2": "font/woff2",
        ".mp4": "video/mp4",
        ".vtt": "text/vtt",
    }
    for ending, type in types.items():
        if address.partition("?")[0].endswith(ending):
            return Reply(f"/* {address} */".encode(), type)
    return page(f"<title>{address}</title><p>The page at {address}")


def prose(seed: int) -> str:
    """Forty words that differ from seed to seed."""
    words = [
        "budget",
        "school",
        "harbor",
        "river",
        "tax",
        "clinic",
        "road",
        "vote",
        "farm",
        "library",
        "transit",
        "housing",
        "water",
        "energy",
        "park",
        "court",
    ]
    return " ".join(random.Random(seed).choices(words, k=40))
