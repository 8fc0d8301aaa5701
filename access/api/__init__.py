from rest_framework.routers import SimpleRouter

from access.api import permissions, problems, takedowns

router = SimpleRouter()
router.register("permissions", permissions.Permissions, basename="permission")
router.register("collections", permissions.Policies, basename="access")
router.register("takedowns", takedowns.Takedowns)
router.register("captures", takedowns.Withholding, basename="withholding")
router.register("look-up", takedowns.LookUp, basename="look-up")
router.register("problem-reports", problems.ProblemReports)
router.register("misses", problems.Misses)
