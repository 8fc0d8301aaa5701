"""Drill search: each choice narrows the public records, and the choices that remain show their counts.

One query reads every record's packed facts (catalog.drill.facts), and another asks the access decision which sites are
not listed. The rest is counted here, since a database would repeat the same joins for every step and every facet.
"""
