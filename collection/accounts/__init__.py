"""People, their roles, invitations and API tokens, and the ways in which they sign in."""
