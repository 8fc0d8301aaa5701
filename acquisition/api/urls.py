from rest_framework.routers import SimpleRouter

from acquisition.api import agents, captures, handovers, imports, pulls
from acquisition.api.schedule import crawls, requests

router = SimpleRouter()
router.register("captures", captures.Captures)
router.register("monitor", captures.Monitor, "monitor")
router.register("scope", captures.ScopeCheck, "scope")
router.register("buckets", crawls.Buckets)
router.register("crawl-requests", requests.CrawlRequests)
router.register("crawls", crawls.Crawls)
router.register("crawl-entries", crawls.CrawlEntries)
router.register("event-windows", requests.EventWindows)
router.register("alerts", crawls.Alerts)
router.register("warc-imports", imports.WarcImports)
router.register("pulls", pulls.Pulls)
router.register("pulled-files", pulls.PulledFiles)
router.register("agent/buckets", agents.AgentBuckets, "agent-bucket")
router.register("agent/crawls", agents.AgentCrawls, "agent-crawl")
router.register("agent/requests", agents.AgentRequests, "agent-request")
router.register("agent/deliveries", agents.AgentDeliveries, "agent-delivery")
router.register("handovers", handovers.Handovers)
