from acquisition.models.alerts import Alert, AlertRecipient, Pulse
from acquisition.models.captures import Capture, Worker, build_capture
from acquisition.models.crawls import Crawl, CrawlEntry, Reason
from acquisition.models.requests import CrawlRequest
from acquisition.models.resources import Resource, WarcFile
from acquisition.models.windows import EventWindow

__all__ = [
    "Alert",
    "AlertRecipient",
    "Capture",
    "Crawl",
    "CrawlEntry",
    "CrawlRequest",
    "EventWindow",
    "Pulse",
    "Reason",
    "Resource",
    "WarcFile",
    "Worker",
    "build_capture",
]
