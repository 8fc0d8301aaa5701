from tests.support.routes import STAFF, Route, capture

ROUTES = [Route("access:preview", STAFF, capture)]
