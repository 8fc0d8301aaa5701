"""News for the apps above, which queue their own work."""

from django.dispatch import Signal

# With `captures`, each now finished, failed or stopped, and in the index; some may be tests.
# Every capture that ends is announced once, inside the transaction that ended it.
captures_finished = Signal()

# With `resources` (a list of at most 900, whose rows are about to be deleted) and `capture_ids` (the set of theirs),
# inside the transaction that erases them. Each app drops all that it derived from them: rows at once, files on commit.
content_erased = Signal()

# With `resource_ids` (a list of at most 900), inside the transaction: their payload or their rendering is now another.
resources_changed = Signal()

# With `capture_ids` (a set) and `resources` (empty), inside the transaction: imported records have moved among these
# captures. Each app drops what it derived from a capture as a whole. `resources_changed` was sent before the move.
capture_divided = Signal()

# A file has been added to an ended capture, or removed. The stores follow.
files_changed = Signal()

# With `captures` and `actor`, inside the transaction: they were deleted, or their deletion was undone. See `state`.
captures_deleted_or_restored = Signal()

# With `capture`, inside the transaction that ended a patch of it. It may have new files and resources.
capture_patched = Signal()

# With `source`, inside the transaction that finished this import, once all of its captures have been announced.
import_finished = Signal()

# With `gate` and `leaving` (an event), once in each crawl worker and in a thread of its own. The receiver fetches from
# the live web beside the captures, taking turns at the gate, and returns soon after the event is set.
crawl_worker_started = Signal()
