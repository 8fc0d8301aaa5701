from tests.support.routes import ADMINISTRATORS, ANYONE, CURATORS, MEMBERS, SIGNED_IN, Route, slug

ROUTES = [
    Route("collection:for_owners", ANYONE),
    Route("collection:new", ADMINISTRATORS),
    Route("collection:settings", CURATORS, slug),
    Route("api:collection-list", SIGNED_IN),
    Route("api:collection-list", ADMINISTRATORS, method="post", data=lambda w: {"slug": "new"}),
    Route("api:collection-detail", MEMBERS, slug),
]
