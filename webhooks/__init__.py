"""Telling other systems what has happened, in messages that follow the Standard Webhooks convention."""
