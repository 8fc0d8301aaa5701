from django.dispatch import Signal

# With `site_ids`, whose records were published or withdrawn. It is sent inside the transaction.
publication_changed = Signal()
