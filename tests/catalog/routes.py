from tests.support.routes import ANYONE, CATALOGUERS, CURATORS, STAFF, Route, site, slug


def draft(world):
    return [world.site.record.pk]


def published(world):
    return [world.public_capture.site.record.pk]


ROUTES = [
    Route("catalog:home", ANYONE),
    Route("catalog:search", ANYONE),
    Route("catalog:collection", set(), slug),  # not launched
    Route("catalog:collection", ANYONE, lambda w: [w.public_capture.site.collection.slug]),
    Route("catalog:record_of_site", set(), site),
    Route("catalog:record_of_site", ANYONE, lambda w: [w.public_capture.site_id]),
    *(
        Route(name, allowed, record)
        for name in ("catalog:record", "catalog:mods", "api:record-detail", "api:record-mods")
        for allowed, record in ((STAFF, draft), (ANYONE, published))
    ),
    Route("catalog:records", STAFF, slug),
    Route("catalog:records", CATALOGUERS, slug, "post", lambda w: {"id": w.site.record.pk}),
    Route("catalog:edit", CATALOGUERS, draft),
    Route("catalog:publish", CATALOGUERS, draft, "post"),
    Route("catalog:publish_collection", CURATORS, slug, "post"),
    Route("api:record-list", ANYONE),
    Route("api:record-publish", CATALOGUERS, draft, "post"),
    Route("api:publishing-publish", CURATORS, slug, "post"),
]
