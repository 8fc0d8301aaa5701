"""Errors, filters, pagination and serializers for every API route."""
