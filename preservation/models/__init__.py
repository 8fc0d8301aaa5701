from preservation.models import packages
from preservation.models.erasures import ErasedRecord, Erasure
from preservation.models.stores import Backup, ClosureChange, Copy, FileEvent, Removal, Store, StoredFile
