from rest_framework.routers import SimpleRouter

from appraisal.api import finding, holdings

router = SimpleRouter()
router.register("suggestions", finding.Suggestions)
router.register("shared-links", finding.SharedLinks)
router.register("sources", finding.Sources)
router.register("explorations", finding.Explorations)
router.register("examinations", holdings.Examinations)
router.register("surveys", holdings.Surveys)
router.register("live-checks", holdings.LiveChecks)
router.register("reappraisals", holdings.Reappraisals, "reappraisal")
router.register("resource-samples", holdings.ResourceSamples)
