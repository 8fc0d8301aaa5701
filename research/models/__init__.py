from research.models.changes import CaptureSummary, Change, StaleSite, Version, Wording
from research.models.datasets import Basis, CaptureLinks, Dataset, LinkPicture
