"""Collections and what they hold: producer types and fields, producers, sites, nominations, roles, timelines."""
