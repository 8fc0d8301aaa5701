"""Import maps, by which a page says where its modules' imports are to be found (HTML, section 8.1.5)."""

import json
from collections import deque
from collections.abc import Iterable
from typing import Any

from crawler.urls import resolve

MAX_CHARACTERS = 500_000
REMEMBERED = 20  # a page's modules are fetched straight after it


class ImportMap:
    """All the maps of one page."""

    def __init__(self) -> None:
        self.users: set[int] = set()  # the hashes of the addresses that the page and its modules load
        self._scopes: dict[str, dict[str, str]] = {}  # "" holds the page's own imports

    def add(self, text: str, base: str) -> None:
        """Merge in one map. As in a browser, the earlier entry wins, and what is malformed is ignored."""
        try:
            stated = _as_object(json.loads(text[:MAX_CHARACTERS]))
        except (ValueError, RecursionError):
            return
        self._add_scope("", stated.get("imports"), base)
        for prefix, entries in _as_object(stated.get("scopes")).items():
            if scope := _resolved(base, prefix):
                self._add_scope(scope, entries, base)

    def modules(self) -> list[str]:
        """Return the files that the map names. A script can import any of them by a name that it works out."""
        return [url for entries in self._scopes.values() for name, url in entries.items() if not name.endswith("/")]

    def resolve(self, specifier: str, importer: str) -> str | None:
        """Return what an import in the script at `importer` loads, or None for a bare name that is not mapped."""
        url = _as_url(specifier, importer)
        name = url or specifier
        for scope in (*_prefixes(importer), ""):
            entries = self._scopes.get(scope)
            for key in _prefixes(name) if entries else ():
                if entries and key in entries:
                    return _resolved(entries[key], "./" + name[len(key) :]) if key != name else entries[key]
        return url

    def _add_scope(self, scope: str, stated: Any, base: str) -> None:
        entries = self._scopes.setdefault(scope, {})
        for name, target in _as_object(stated).items():
            url = _as_url(target, base) if isinstance(target, str) else None
            if name and url and (url.endswith("/") or not name.endswith("/")):
                entries.setdefault(_as_url(name, base) or name, url)


class ImportMaps:
    """Passes each page's map on to the modules that it loads."""

    def __init__(self) -> None:
        self._recent: deque[ImportMap] = deque(maxlen=REMEMBERED)

    def map_for(self, url: str) -> ImportMap | None:
        return next((each for each in reversed(tuple(self._recent)) if hash(url) in each.users), None)

    def pass_on(self, import_map: ImportMap, urls: Iterable[str]) -> None:
        import_map.users.update(map(hash, urls))
        if import_map not in self._recent:
            self._recent.append(import_map)


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_url(specifier: str, base: str) -> str | None:
    return _resolved(base, specifier) if specifier.startswith(("/", "./", "../", "http://", "https://")) else None


def _resolved(base: str, reference: str) -> str | None:
    return resolve(base, reference.encode(errors="replace").decode())  # JSON can hold half a surrogate pair


def _prefixes(name: str) -> list[str]:
    """Return a name and then its folders, the longest first."""
    return [name, *(name[: index + 1] for index in reversed(range(len(name) - 1)) if name[index] == "/")]
