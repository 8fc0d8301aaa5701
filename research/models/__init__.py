from research.models.changes import CaptureSummary, Change, StaleSite, Version, Wording
