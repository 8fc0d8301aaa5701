from tests.preservation.routes_packages import capture, stored
from tests.support.routes import MEMBERS, SIGNED_IN, Route

ROUTES = [
    Route("api:partner-site-list", SIGNED_IN),
    Route("api:partner-site-detail", MEMBERS, lambda w: [stored(w).site_id]),
    Route("api:partner-capture-list", SIGNED_IN),
    Route("api:partner-capture-detail", MEMBERS, capture),
]
