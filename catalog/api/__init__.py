from rest_framework.routers import SimpleRouter

from catalog.api import cataloguing, fulltext, records, search

router = SimpleRouter()
router.register("search", fulltext.FullText, basename="text")
router.register("search", search.AllSites, basename="all")
router.register("collections", search.CollectionSearch, basename="search")
router.register("records", records.Records, basename="record")
router.register("collections", cataloguing.Publishing, basename="publishing")
