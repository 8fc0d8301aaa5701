from appraisal.models.live_jobs import Errand, Examination, Exploration, LiveCheck
from appraisal.models.samples import ResourceSample
from appraisal.models.sources import Mention, SharedLink, Source
from appraisal.models.suggestions import Ranking, Suggestion, SuggestionDecision
from appraisal.models.surveys import Reading, SiteLinks, Survey

__all__ = [
    "Errand",
    "Examination",
    "Exploration",
    "LiveCheck",
    "Mention",
    "Ranking",
    "Reading",
    "ResourceSample",
    "SharedLink",
    "SiteLinks",
    "Source",
    "Suggestion",
    "SuggestionDecision",
    "Survey",
]
