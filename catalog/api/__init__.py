from rest_framework.routers import SimpleRouter

from catalog.api import records, search

router = SimpleRouter()
router.registry.extend([*search.router.registry, *records.router.registry])
