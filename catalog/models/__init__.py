from catalog.models.fulltext import *  # noqa: F403
from catalog.models.records import ImportedRecord as ImportedRecord
from catalog.models.records import Record as Record
from catalog.models.records import Revision as Revision
from catalog.models.records import WaitingImport as WaitingImport
from catalog.models.search import *  # noqa: F403
