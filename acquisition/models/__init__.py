from acquisition.models.alerts import Alert, AlertRecipient, Pulse
from acquisition.models.browsing_repairs import RememberedRequest, Repair, RepairItem
from acquisition.models.captures import Capture, Worker, build_capture
from acquisition.models.crawls import Crawl, CrawlEntry, Reason
from acquisition.models.external import ExternalFile
from acquisition.models.handovers import Handover
from acquisition.models.imports import WarcImport
from acquisition.models.provenance import ImportedRendering, JobPart, Reference
from acquisition.models.pulls import Pull, PulledFile
from acquisition.models.repairs import Deletion, Patch
from acquisition.models.requests import CrawlRequest
from acquisition.models.resources import BorrowedPayload, RecordSpan, Resource, WarcFile
from acquisition.models.seek_maps import SeekMap, SeekPoint
from acquisition.models.sweeps import SweepMark
from acquisition.models.windows import EventWindow
