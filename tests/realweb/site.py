"""What a site is."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

PORT = 8600
CDN = f"http://127.0.3.100:{PORT}"  # serves node_modules

# A step is one of:
#   ("open", path)  ("click", selector)  ("type", selector, text)  ("choose", selector, value)  ("scroll",)
#   ("see", text)  ("picture", selector)  ("play", selector)  ("true", expression)
#   ("inside", selector of a frame)  ("outside",)
Step = tuple[str, ...]
# Takes a query and a body. Returns HTML as a str, a PNG picture as bytes, or anything else as JSON.
Answer = Callable[[dict[str, str], bytes], object]

side_effects: list[str] = []


@dataclass
class Site:
    """`make` fills a folder once. The folder is then served as it is, with `answers`, unless there is a `server`."""

    name: str
    make: Callable[[Path, str], None]
    visits: dict[str, list[Step]]
    answers: dict[str, Answer] = field(default_factory=dict)
    server: Callable[[Path, str], AbstractContextManager[object]] | None = None
    most_requests: int = 400
    seed: str = ""  # follows the site's address in the seed list
    debian_packages: tuple[str, ...] = ()
    # The steps that cause each side effect. Only --live takes them, to prove that a capture's would be noticed.
    changes: dict[str, list[Step]] = field(default_factory=dict)


def never(name: str) -> Answer:
    """Return the answer for an address that changes something on a real site. No capture may reach it."""

    def answer(query, body):
        side_effects.append(name)
        return {}

    return answer
