"""Maps made of tiles."""

from tests.realweb.content import from_sources, one_page, png, source
from tests.realweb.site import Site

TILES = {
    f"tiles/{z}/{x}/{y}.png": png(z * 99 + x * 9 + y, 256, 256)
    for z in range(4)
    for x in range(2**z)
    for y in range(2**z)
}
FIRST_TILE = ("picture", "img[src*='/tiles/1/']")

LEAFLET = Site(
    "leaflet",
    one_page(source("leaflet.html"), "leaflet/dist/leaflet.css", "leaflet/dist/leaflet.js", files=TILES),
    visits={
        "map": [FIRST_TILE],
        "zoom in": [FIRST_TILE, ("click", ".leaflet-control-zoom-in"), ("picture", "img[src*='/tiles/2/']")],
    },
)


def drawn(zoom):
    """Return the step that waits until the map is drawn at this zoom, with no tile missing."""
    return ("true", f"document.body.dataset.drawn == '{zoom}' && !document.body.dataset.missing")


# In Arabic. The map is a canvas, and its tiles come from a Web Map Service, named by their corners.
OPENLAYERS = Site(
    "openlayers",
    from_sources("openlayers"),
    answers={"/geoserver/wms": lambda query, body: png(len(query["BBOX"]), 256, 256)},
    visits={
        "map": [drawn(9)],
        "zoom in": [drawn(9), ("click", ".ol-zoom-in"), drawn(10)],
    },
)
