"""Drill search: each choice narrows the public records, and the choices that remain show their counts.

The database gives lists of ids: of the sites that are public, and of those that have each value of a facet. They are
crossed and counted here, since a database would repeat the same joins for every step and every facet.
"""
