from tests.support.routes import ADMINISTRATORS, Route

ROUTES = [Route("audit_log", ADMINISTRATORS), Route("api:audit-entry-list", ADMINISTRATORS)]
