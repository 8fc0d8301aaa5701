"""The index in CDXJ, as queries on the replay host and as an export."""
