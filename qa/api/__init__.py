from rest_framework.routers import SimpleRouter

from qa.api import checks, deletions, policies, queue, repairs, visual

router = SimpleRouter()
router.register("checks", checks.Checks)
router.register("reviews", checks.Reviews)
router.register("accepted-findings", checks.Acceptances)
router.register("repairs", repairs.Repairs)
router.register("remembered-requests", repairs.RememberedRequests, "remembered-request")
router.register("review-queue", queue.Cases)
router.register("review-rounds", queue.Rounds, "review-round")
router.register("referrals", queue.Referrals)
router.register("collections", policies.Verification, "verification")
router.register("deletions", deletions.Deletions)
router.register("visual-checks", visual.VisualChecks)
