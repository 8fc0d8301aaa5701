from functools import cache

from catalog.records.publication import publish_collection
from preservation.packages import builder, orders
from preservation.structure import page_maps
from tests.support import make
from tests.support.routes import MEMBERS, SIGNED_IN, STAFF, Route, slug
from tests.support.stored import stored_capture

URL = "http://stored.example/"


@cache
def stored(world):
    """Public, and quicker than a crawl."""
    capture = stored_capture(make.approved_site(world.collection, URL), {URL: "Hello"})
    publish_collection(world.collection, None)
    return capture


def capture(world):
    return [stored(world).pk]


def package(world):
    """The partner's own."""
    made = orders.request_package(
        world.collection, "wacz", world.cast.user("partner"), capture=stored(world), for_partners=True
    )
    builder.build(made)
    return [made.pk]


def package_page(world):
    return [world.slug, *package(world)]


def order(world):
    return {"collection": world.slug, "format": "wacz", "capture": stored(world).pk}


def warc_file(world):
    return [(file := stored(world).files.get()).pk, str(file)]


ROUTES = [
    Route("preservation:new_package", STAFF, slug, "post", order),
    Route("preservation:package", STAFF, package_page),
    Route("preservation:download_package", STAFF, package_page),
    Route("preservation:change_package", STAFF, package_page, "post"),
    Route("preservation:capture_mets", STAFF, capture),
    Route("preservation:structure", STAFF, capture),
    Route("preservation:structure_page", STAFF, lambda w: [stored(w).pk, page_maps.pages_of(stored(w)).get().pk]),
    Route("preservation:wasapi", SIGNED_IN),
    Route("preservation:wasapi_file", MEMBERS, warc_file),
    Route("api:package-list", MEMBERS, method="post", data=order),
    Route("api:package-detail", MEMBERS, package, "delete"),
    Route("api:package-download", MEMBERS, package),
    Route("api:structure-pages", STAFF, capture),
    Route("api:structure-mets", STAFF, capture),
]
