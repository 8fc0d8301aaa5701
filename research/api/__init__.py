from rest_framework.routers import SimpleRouter

from research.api import changes, datasets

router = SimpleRouter()
router.register("changes", changes.Changes, basename="changes")
router.register("datasets", datasets.Datasets)
router.register("collections", datasets.DatasetSettings, "datasets")
