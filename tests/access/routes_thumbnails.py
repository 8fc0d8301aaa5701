from tests.access.pictured import pictured
from tests.support.routes import ANYONE, STAFF, Route

ROUTES = [
    Route("access:thumbnail", ANYONE, lambda world: [pictured(world.public_capture).pk]),
    Route("access:staff_thumbnail", STAFF, lambda world: [pictured(world.capture).pk]),
]
