"""A database backend for SQLite 3.34, which RHEL 9 has."""
