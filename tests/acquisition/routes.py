from tests.support.routes import CAPTURERS, SIGNED_IN, STAFF, Route, capture, site, slug

ROUTES = [
    Route("acquisition:captures", STAFF, slug),
    Route("acquisition:capture", STAFF, capture),
    Route("acquisition:capture_site", CAPTURERS, site, "post"),
    Route("acquisition:capture_collection", CAPTURERS, slug, "post"),
    Route("api:capture-list", SIGNED_IN),
    Route("api:capture-list", CAPTURERS, method="post", data=lambda w: {"site": w.site.pk}),
    Route("api:capture-detail", STAFF, capture),
]
