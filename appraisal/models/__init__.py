from appraisal.models.errands import Errand, Examination, Exploration, LiveCheck
from appraisal.models.samples import ResourceSample
from appraisal.models.sources import Mention, SharedLink, Source
from appraisal.models.suggestions import Decision, Ranking, Suggestion
from appraisal.models.surveys import Reading, SiteLinks, Survey

__all__ = [
    "Decision",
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
    "Survey",
]
