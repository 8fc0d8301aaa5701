from access.models.links import SharedPage, UnlistedLink
from access.models.permissions import Answer, Audience, Level, Permission, PolicyDetails
from access.models.problems import Miss, ProblemReport
from access.models.sortings import Sorting
from access.models.takedowns import EntryPage, Span, Takedown
from access.models.thumbnails import BrowserJob, Thumbnail, ThumbnailPart
from access.models.usage import Use
