from rest_framework.routers import SimpleRouter

from notification.api import inbox, mail, notices, setup, sites

router = SimpleRouter()
router.register("notice-rounds", notices.Rounds)
router.register("notices", notices.Notices)
router.register("inbox", inbox.Inbox)
router.register("mail", mail.MailChecks, basename="mail")
router.register("blanket-permissions", setup.Blankets)
router.register("found-contacts", sites.FoundContacts)
router.register("sites", sites.SiteNotices, basename="site-notices")
router.register("collections", setup.Arrangements, basename="notification")
