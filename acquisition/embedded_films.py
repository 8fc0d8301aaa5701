"""Reading the description that a capture wrote of an embedded film."""

import json
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from acquisition.content import read_body
from acquisition.models import Resource
from crawler.embeds.addresses import DESCRIPTION, MIME, description_url
from crawler.surt import url_key
from crawler.urls import resolve, target_of

MAX_DESCRIPTION_BYTES = 32 * 1024 * 1024


class Film(NamedTuple):
    title: str
    poster: str
    is_own_page: bool
    played: dict[str, Any]  # what a player needs: the formats, subtitles and duration
    first_files: list[str]  # of its picture and of its sound
    files: set[str]


def read_film(description: Resource) -> Film | None:
    """Return the film that a resource describes, or None if it is damaged or is no such description."""
    if description.mime != MIME:
        return None
    try:
        film = json.loads(read_body(description, MAX_DESCRIPTION_BYTES)[1])
        poster = resolve(film.get("thumbnail") or "", "") or ""
        subtitles = [each for offered in film["subtitles"].values() for each in offered]
        files = {url for track in (*film["formats"], *subtitles) for url in _files_of(track)}
        return Film(
            title=str(film.get("title") or ""),
            poster=poster,
            is_own_page=bool(film.get("is_own_page")),
            played={name: film.get(name) for name in ("formats", "subtitles", "duration")},
            first_files=[_files_of(track)[0] for track in film["formats"]],
            files=files | ({poster} - {""}),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def descriptions(scope: Q) -> QuerySet[Resource]:
    return Resource.objects.filter(scope, mime=MIME).select_related("file", "original__file")


def descriptions_of(embed: str, scope: Q) -> list[Resource]:
    url = description_url(embed)
    # Keys ignore letter case, by which a platform tells its films apart.
    return [row for row in descriptions(scope & Q(key=url_key(url))) if target_of(row.url) == target_of(url)]


def addresses_in(description: Resource) -> set[str]:
    """Return the addresses of a film's description and of its files."""
    film = read_film(description)
    return {description.url, *(film.files if film else ())}


def addresses_of_film(embed: str) -> set[str]:
    """Return the addresses of all that the archive holds of an embed's film, in any capture."""
    return {url for row in descriptions_of(embed, Q()) for url in addresses_in(row)}


def embed_of(description: Resource) -> str:
    """Return the embed's address, less its options."""
    return description.url.removesuffix(DESCRIPTION)[:-1]


def _files_of(track: dict[str, Any]) -> list[str]:
    parts = track.get("fragments") or [track]
    urls = (resolve(part[name], "") for part in parts for name in ("url", "key") if name in part)
    return list(filter(None, urls))
