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
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "collection.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "collection.api.conventions.error_response",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Gleanery",
    "VERSION": VERSION,
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "CrawlEntryState": "acquisition.models.CrawlEntry.State",
        "CrawlReason": "acquisition.models.Reason",
        "EventWindowState": "acquisition.models.EventWindow.State",
        "AlertKind": "acquisition.models.Alert.Kind",
        "CaptureState": "acquisition.models.Capture.State",
        "AccessLevel": ["staff", "reading-room", "public"],
        "ContactKind": "collection.models.Contact.Kind",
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
