from rest_framework.routers import SimpleRouter

from appraisal.api import discovery, holdings, sign_in_trials

router = SimpleRouter()
router.register("suggestions", discovery.Suggestions)
router.register("shared-links", discovery.SharedLinks)
router.register("sources", discovery.Sources)
router.register("explorations", discovery.Explorations)
router.register("examinations", holdings.Examinations)
router.register("sign-in-trials", sign_in_trials.SignInTrials)
router.register("surveys", holdings.Surveys)
router.register("live-checks", holdings.LiveChecks)
router.register("reappraisals", holdings.Reappraisals, "reappraisal")
router.register("resource-samples", holdings.ResourceSamples)
