from appraisal.models.live_jobs import Examination, Exploration, LiveCheck, LiveJob, SignInTrial
from appraisal.models.samples import ResourceSample
from appraisal.models.sources import Mention, SharedLink, Source
from appraisal.models.suggestions import Ranking, Suggestion, SuggestionDecision
from appraisal.models.surveys import Reading, SiteLinks, Survey
