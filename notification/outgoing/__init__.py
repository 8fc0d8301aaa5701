"""Letters to owners: drafting, queueing, sending and following them."""
