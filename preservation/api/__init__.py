from rest_framework.routers import SimpleRouter

from preservation.api import packages, stores

router = SimpleRouter()
for routes in (stores, packages):
    router.registry.extend(routes.router.registry)
