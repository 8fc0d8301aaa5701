"""METS 1.12 for web sites: aggregators, and single captures."""
