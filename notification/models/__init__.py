from notification.models.answers import Basis, Blanket, Decision
from notification.models.incoming import Incoming, MailLink
from notification.models.notices import Attempt, Notice, Round
from notification.models.setup import ASKING, Letter, LetterKind, NoticeSettings
from notification.models.sites import FoundContact, Progress
