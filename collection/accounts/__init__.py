"""People, their roles, invitations, passwords and API tokens."""
