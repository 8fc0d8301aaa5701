from rest_framework.routers import SimpleRouter

from acquisition.api.schedule import alerts, crawls, requests

router = SimpleRouter()
router.register("buckets", crawls.Buckets)
router.register("crawl-requests", requests.CrawlRequests)
router.register("crawls", crawls.Crawls)
router.register("crawl-entries", crawls.CrawlEntries)
router.register("event-windows", requests.EventWindows)
router.register("alerts", alerts.Alerts)
