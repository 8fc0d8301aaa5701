"""The settings of the API and of its OpenAPI description."""

import appraisal.wiring
import catalog.wiring
import notification.wiring
import preservation.wiring
import qa.wiring
from crawler import VERSION

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["collection.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "core.api.media.StorableJson",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "core.api.media.OneFormat",
    "DEFAULT_METADATA_CLASS": "core.api.media.NoMetadata",
    "DEFAULT_THROTTLE_CLASSES": ["archive_site.api.throttling.PerCaller"],
    "DEFAULT_FILTER_BACKENDS": ["core.api.filters.ListFilters"],
    "DEFAULT_PAGINATION_CLASS": "core.api.pagination.Cursors",
    "DEFAULT_SCHEMA_CLASS": "archive_site.api.schema.Operation",
    "EXCEPTION_HANDLER": "archive_site.api.errors.error_response",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Gleanery",
    "VERSION": VERSION,
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "archive_site.api.schema.add_shared_parts",
    ],
    "ENUM_NAME_OVERRIDES": {
        "CrawlEntryState": "acquisition.models.CrawlEntry.State",
        "CrawlReason": "acquisition.models.Reason",
        "EventWindowState": "acquisition.models.EventWindow.State",
        "AlertKind": "acquisition.models.Alert.Kind",
        "CaptureState": "acquisition.models.Capture.State",
        "ReviewVerdict": "qa.models.Review.Verdict",
        "AccessLevel": ["staff", "reading-room", "public"],
        "ContactKind": "collection.models.Contact.Kind",
        "NominationOutcome": "collection.api.nominating.Outcome",
        "NominationState": "collection.models.Nomination.State",
        "OwnerAnswer": "access.models.Answer",
        "ProblemKind": "access.models.ProblemReport.Kind",
        "ProblemState": "access.models.ProblemReport.State",
        "RoleName": "collection.models.Role.Name",
        "RuleAction": "collection.models.ListedRule.Action",
        "RuleKind": "collection.models.ListedRule.Kind",
        "WarcImportState": "acquisition.models.WarcImport.State",
        "SiteState": "collection.models.Site.State",
        **appraisal.wiring.ENUM_NAMES,
        **catalog.wiring.ENUM_NAMES,
        **notification.wiring.ENUM_NAMES,
        **preservation.wiring.ENUM_NAMES,
        **qa.wiring.ENUM_NAMES,
    },
}
