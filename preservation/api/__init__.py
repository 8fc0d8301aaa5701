from rest_framework.routers import SimpleRouter

from preservation.api import packages, partners, stores

router = SimpleRouter()
for routes in (stores, packages, partners):
    router.registry.extend(routes.router.registry)
