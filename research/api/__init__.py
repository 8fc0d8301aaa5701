from rest_framework.routers import SimpleRouter

from research.api import changes

router = SimpleRouter()
router.register("changes", changes.Changes, basename="changes")
