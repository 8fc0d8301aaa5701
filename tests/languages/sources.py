"""Where the texts are that a reader or a site's owner can meet. Staff pages are not translated."""

# With all that they include. Any other template that extends the public frame counts too.
TEMPLATES = [
    "400.html",
    "500.html",
    "503.html",
    "disk_full.html",
    "access/rehearsal.html",
    "access/replay/*.html",
    "pieces/field.html",
    "pieces/languages.html",
    "pieces/pager.html",
    "pieces/question.html",
    "research/datasets/picture.html",
]
STAFF_TEMPLATES = ["403.html", "access/replay/repair_counter.html", "access/replay/stale_preview.html", "*/api_docs/*"]

# Besides every function that is marked @translated. After a colon come the only top-level names that count.
CODE = [
    "access/citations.py",
    "access/forms.py: ProblemForm",
    "access/models/permissions.py: Answer Level Embargo.embargo",
    "access/models/problems.py: ProblemReport.Kind ProblemReport.kind ProblemReport.text ProblemReport.email",
    "access/policy/statements.py",
    "access/replay/cite.py",
    "archive_site/api/errors.py: _disk_full",
    "catalog/drill/*.py",
    "catalog/formats/mods_reader.py",
    "catalog/fulltext/facets.py",
    "catalog/fulltext/filters.py",
    "catalog/fulltext/parser.py",
    "catalog/fulltext/query.py",
    "catalog/fulltext/question.py",
    "catalog/fulltext/trend.py",
    "catalog/models/fulltext.py: Text.Kind",
    "catalog/operators.py",
    "catalog/records/description.py",
    "collection/forms/nominations.py: SeedField _ProposalForm PublicNominationForm AnswerForm",
    "collection/models/collections.py: FooterPage.Kind",
    "collection/models/nominations.py: Nomination.State NominationMessage",
    "collection/nominations/decisions.py: answer reconsider _required",
    "collection/nominations/news.py: _news _link _tell_of_standing",
    "collection/nominations/public.py: nominate_publicly _count",
    "collection/views/nominating.py: public_form_page",
    "collection/views/nominations.py: _followed",
    "core/languages/*.py",
    "core/value_parsing.py: read_date",
    "core/web/listing.py: page_of",
    "core/web/merging_form.py",
    "core/web/query_forms.py",
    "crawler/urls.py",
    "notification/forms/owners.py",
    "notification/forms/staff.py: TakedownRequestForm",
    "notification/incoming/inbox.py: request_takedown",
    "notification/outgoing/letters.py: policy_for_owners _values_for _see_below example_of",
    "notification/responses/answers.py: answer_as_owner check_embargo",
    "notification/views/public.py",
    "research/changes/lists.py",
    "research/changes/questions.py",
    "research/datasets/*.py",
    "research/models/*.py",
    "research/views/changes.py",
    "research/views/datasets.py: _STORED_WITH_VALUES",
    "acquisition/models/builds.py",
]
# The beginnings of texts in that code which only staff, or programs, ever get.
STAFF_TEXTS = (
    *("a member of the public", "Nominated again through", "Nominated through", "notice %d", "no new answer"),
    *(
        "The owner asks us",
        "A curator's override",
        "From the owner's page",
        "Some of it was closed",
        "%s: what changed",
    ),
)
LETTERS = "notification/outgoing/letters.toml"

# What translators are told, by a text's context.
ADVICE = {
    "origin of the translation": ["Shown on every page and letter. If people made or checked your file, say so here."],
    "letter": ["A letter to a site's owner, or its subject. Keep each {placeholder} as it is."],
}
