from rest_framework.routers import SimpleRouter

from preservation.api import packages, partners, stores

router = SimpleRouter()
router.register("stores", stores.Stores)
router.register("stored-copies", stores.Copies, "stored-copy")
router.register("file-events", stores.FileEvents)
router.register("backups", stores.Backups)
router.register("erasures", stores.Erasures)
router.register("packages", packages.Packages)
router.register("captures", packages.Structures, basename="structure")
router.register("partner/sites", partners.PartnerSites, "partner-site")
router.register("partner/captures", partners.PartnerCaptures, "partner-capture")
