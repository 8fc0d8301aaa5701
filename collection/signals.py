"""Signals for the apps above. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# These come with `site_ids` and `actor`.
sites_approved = Signal()
sites_changed = Signal()  # a name, a field's value, a seed or a profile
sites_adjusted = Signal()  # what its nominator asked for: its name, main seed, own profile or own frequency
sites_rescheduled = Signal()  # an approved site's own `bucket` was changed, or the default that it follows
sites_described = Signal()  # a list gave Dublin Core for their records
sites_made_private = Signal()  # the list that is named in `source` says that they are private
captures_wanted = Signal()  # they have just been added by someone who is waiting to see them
sites_deactivated = Signal()
sites_reactivated = Signal()

# With `merged`, `kept` and `actor`, just before `site_merged`: the merged site still has its captures.
site_merging = Signal()

# With `merged`, `kept` and `actor`. The merged site's seeds have moved; each app moves what it holds.
site_merged = Signal()

# With `site_ids` and `actor`: a listing of each of these sites was made, changed or removed. The ids are the homes'.
listings_changed = Signal()

# With `site`, `source` and `actor`. The site has left the collection `source`, and each app moves what it holds.
# `left` comes too: the row that stands in `source` in its place, and has its history in that collection's schedule.
# With `keep_listed` it stays a listing. Otherwise it is about to be taken out.
site_moved = Signal()

# With `one` and `other`: each row takes the other's place in its collection, in a move or a join.
places_swapped = Signal()

# With `collection` and `actor`, outside any transaction, once the whole of a seed list is stored.
list_imported = Signal()

# With `source` and `collection`, which is new. Each app copies the settings that it holds.
setup_copied = Signal()

# With `request`, `username` (or "") and `reason`, outside any transaction. A wrong password sends Django's own signal.
sign_in_refused = Signal()
