"""Advice from what is captured: rates of change, risks and reappraisal."""
