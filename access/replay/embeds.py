"""A plain player, in place of another site's, for a film that a capture kept."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpResponse

from access.policy.decision import visible_under
from access.replay.lookup import is_good, nearest_exact, with_files
from access.replay.request import Wanted
from access.replay.responses import page
from acquisition.embedded_films import embed_of, read_film
from acquisition.models import Resource
from crawler.embeds.addresses import description_url, with_parameter
from crawler.surt import url_key

AS_CAPTURED = "gleanery-film=none"  # the last parameter of an address asks for the page itself


def without_player(wanted: Wanted) -> Wanted | None:
    """Return the request for a film's own page, if the address asks for that page as it was captured."""
    if not wanted.url.endswith((f"?{AS_CAPTURED}", f"&{AS_CAPTURED}")):
        return None
    return replace(wanted, url=wanted.url[: -len(AS_CAPTURED) - 1])


def player(wanted: Wanted, embed: Resource | None) -> HttpResponse | None:
    """Return the player for an address, if its film is open to the viewer. `embed` is what the address itself gave."""
    row = nearest_exact(replace(wanted, url=description_url(wanted.url)))
    film = read_film(with_files(row)) if row and _is_open(wanted, row) else None
    if not row or not film:
        return None
    found = [nearest_exact(replace(wanted, url=url, when=row.at)) for url in film.first_files]
    if not found or not all(each and is_good(each) for each in found):
        return None
    own_page = with_parameter(wanted.url, AS_CAPTURED) if film.is_own_page and embed else ""
    context = {"film": film, "played": json.dumps(film.played), "own_page": own_page, "script": _script()}
    return page("access/replay/player.html", context)


def _is_open(wanted: Wanted, description: Resource) -> bool:
    """Return whether nothing closes the embed's own address, which is the one that a takedown names."""
    keys = {url_key(wanted.url), url_key(embed_of(description))}
    return all(visible_under(wanted.viewer, key).filter(pk=description.pk).exists() for key in keys)


@cache
def _script() -> str:
    """Return the player's script. wabac.js would take a link to it for a link into the archive."""
    return Path(str(finders.find("player.js"))).read_text("utf-8")
