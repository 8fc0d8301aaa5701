from tests.support.routes import ADMINISTRATORS, CURATORS, MEMBERS, SIGNED_IN, Route, slug

ROUTES = [
    Route("collection:new", ADMINISTRATORS),
    Route("collection:settings", CURATORS, slug),
    Route("api:collection-list", SIGNED_IN),
    Route("api:collection-list", ADMINISTRATORS, method="post", data=lambda w: {"slug": "new"}),
    Route("api:collection-detail", MEMBERS, slug),
]
