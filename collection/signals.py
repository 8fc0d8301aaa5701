"""News for the apps above. Each is sent inside the transaction that made the change, with `site_ids` and `actor`."""

from django.dispatch import Signal

sites_approved = Signal()
