"""What archive_site reads before Django starts, so names only."""

SWEEPS = {
    "appraisal.tasks.appraise": 60,
    "appraisal.tasks.admit_links": 300,
    "appraisal.tasks.forget_unmatched_posts": 86_400,
}
ENUM_NAMES = {
    "DecisionState": "appraisal.models.SuggestionDecision.State",
    "ExplorationState": "appraisal.models.Exploration.State",
    "SourceState": "appraisal.models.Source.State",
    "LiveVerdict": "appraisal.models.LiveCheck.Verdict",
    "SampleStrata": "appraisal.models.ResourceSample.Strata",
}
