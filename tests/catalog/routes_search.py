from catalog.records.publication import publish_collection
from tests.support.routes import ADMINISTRATORS, ANYONE, CATALOGUERS, STAFF, Route, slug


def candidates(world):
    return [world.slug, world.collection.producer_types.get(slug="candidate").pk]


def launched(world):
    publish_collection(world.collection, None)
    return [world.slug]


def layout(world):
    return {"producer_type": "candidate", "facets": ["letter"], "columns": ["title"], "per_page": 10}


ROUTES = [
    Route("catalog:sites", ANYONE),
    Route("catalog:layouts", CATALOGUERS, slug),
    Route("catalog:first_layout", CATALOGUERS, slug, "post", layout),
    Route("catalog:type_layout", CATALOGUERS, candidates),
    Route("catalog:shared_layout", ADMINISTRATORS),
    Route("api:text-pages", ANYONE),
    Route("api:text-chart", ANYONE),
    Route("catalog:search_chart", ANYONE),
    Route("api:all-drill", ANYONE),
    Route("api:all-layout", ADMINISTRATORS),
    Route("api:all-layout", ADMINISTRATORS, method="put", data=layout),
    Route("api:search-drill", set(), slug),  # not launched
    Route("api:search-drill", ANYONE, launched),
    Route("api:search-layouts", STAFF, slug),
    Route("api:search-layouts", CATALOGUERS, slug, "put", layout),
]
