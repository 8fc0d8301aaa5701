from rest_framework.routers import SimpleRouter

from acquisition.api.schedule import alerts, buckets, crawls, requests, windows

router = SimpleRouter()
router.register("buckets", buckets.Buckets)
router.register("crawl-requests", requests.CrawlRequests)
router.register("crawls", crawls.Crawls)
router.register("crawl-entries", crawls.CrawlEntries)
router.register("event-windows", windows.EventWindows)
router.register("alerts", alerts.Alerts)
