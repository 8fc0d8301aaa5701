from rest_framework.routers import SimpleRouter

from catalog.api import cataloguing, records, search

router = SimpleRouter()
router.registry.extend([*search.router.registry, *records.router.registry, *cataloguing.router.registry])
