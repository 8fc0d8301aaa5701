from qa.models.checks import Acceptance, Check, Code, Finding, Gap, Kind, Page, Severity
from qa.models.policy import Policy
from qa.models.reviews import Case, Referral, Review, ReviewRound
from qa.models.visual import ReplayedPage, VisualCheck
