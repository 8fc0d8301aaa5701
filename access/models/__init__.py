from access.models.permissions import Answer, Level, Permission, PolicyDetails
from access.models.problems import Miss, ProblemReport
from access.models.takedowns import EntryPage, Span, Takedown

__all__ = [
    "Answer",
    "EntryPage",
    "Level",
    "Miss",
    "Permission",
    "PolicyDetails",
    "ProblemReport",
    "Span",
    "Takedown",
]
