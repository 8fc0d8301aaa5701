from tests.access.pictured import pictured
from tests.support.content_routes import PUBLIC_PAGES, WORD, Reveal, finds

_shows = finds(WORD, "/thumbnails/{capture.pk}.webp")

REVEALS = [
    Reveal("access:thumbnail", PUBLIC_PAGES, lambda client, capture: _shows(client, pictured(capture, WORD.encode())))
]
