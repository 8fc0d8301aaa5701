from access.models.permissions import Answer, Level, Permission, PolicyDetails
from access.models.problems import Miss, ProblemReport
from access.models.takedowns import EntryPage, Span, Takedown
from access.models.thumbnails import Chore, Thumbnail, ThumbnailPart
from access.models.usage import Use

__all__ = [
    "Answer",
    "Chore",
    "EntryPage",
    "Level",
    "Miss",
    "Permission",
    "PolicyDetails",
    "ProblemReport",
    "Span",
    "Takedown",
    "Thumbnail",
    "ThumbnailPart",
    "Use",
]
