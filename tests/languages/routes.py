from tests.support.routes import ANYONE, Route

ROUTES = [Route("switch_language", ANYONE)]
