from django.dispatch import Signal

# A backup has been restored, and later closures applied. No other process has started yet.
archive_restored = Signal()
