from tests.support.routes import ANYONE, Route

ROUTES = [Route("api_reference", ANYONE), Route("api_subject", ANYONE, lambda w: ["partners"])]
