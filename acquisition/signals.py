"""News for the apps above, which queue their own work."""

from django.dispatch import Signal

# With `capture`, now finished, failed or stopped, and in the index; it may be a test.
# Sent once for every capture that ends, inside the transaction that ended it.
capture_finished = Signal()
