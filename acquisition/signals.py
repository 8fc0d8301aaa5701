"""News for the apps above, which queue their own work."""

from django.dispatch import Signal

# With `captures`, each now finished, failed or stopped, and in the index; some may be tests.
# Every capture that ends is announced once, inside the transaction that ended it.
captures_finished = Signal()
