from qa.models.checks import Acceptance, Check, Code, Finding, Gap, Kind, Page, Severity
from qa.models.policy import Policy
from qa.models.reviews import Case, Referral, Review, Round

__all__ = [
    "Acceptance",
    "Case",
    "Check",
    "Code",
    "Finding",
    "Gap",
    "Kind",
    "Page",
    "Policy",
    "Referral",
    "Review",
    "Round",
    "Severity",
]
