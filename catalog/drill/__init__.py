"""Drill search: each choice narrows the public records, and the choices that remain show their counts.

One query reads a short row for each public record in sight, and one more for each facet reads who has which value.
The counting is done here. Asked to do it, a database would repeat the same joins for every step and every facet.
"""
