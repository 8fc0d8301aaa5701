"""Django's settings, from the environment. docs/settings.md is the reference."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import environ

from archive_site import api_settings, environment, services, stores
from collection.accounts.provider_settings import ProviderSettings
from core import json_logs, mail_oauth_settings
from crawler.browser.chromium import max_browsers
from crawler.guard import Guard

env = environ.Env()

DATA_DIR = environment.data_folder()
APP_URL, REPLAY_URL = environment.origins()
INSTITUTION = env("GLEANERY_NAME", default="Gleanery")
ARCHIVE_LANGUAGE = env("GLEANERY_LANGUAGE", default="").strip() or "en"
MARC_CODE = env("GLEANERY_MARC_CODE", default="")
LOGO = env("GLEANERY_LOGO", default="")
CONTACT = env("GLEANERY_CONTACT", default="")
METRICS_TOKEN = env("GLEANERY_METRICS_TOKEN", default="").strip()
TIME_ZONE = env("GLEANERY_TIME_ZONE", default="UTC")
try:
    NETWORK_GUARD = Guard.from_environment()
    CAPTURES_AT_ONCE = env.int("GLEANERY_CAPTURES_AT_ONCE", default=1000)
    MIN_FREE_BYTES = env.int("GLEANERY_MIN_FREE_MB", default=500) * 1024 * 1024
    READING_ROOM = environment.networks("GLEANERY_READING_ROOM")
    TRUSTED_PROXIES = environment.networks("GLEANERY_TRUSTED_PROXIES")
    DISK_WARNING_BYTES = env.int("GLEANERY_DISK_WARNING_MB", default=5000) * 1024 * 1024
    MAX_WARC_UPLOAD_BYTES = int(env.float("GLEANERY_UPLOAD_GB", default=20) * 10**9)
    MAIL_PER_MINUTE = env.int("GLEANERY_MAIL_PER_MINUTE", default=60)
    MAIL_OAUTH = mail_oauth_settings.read_settings(os.environ)
    BACKUP_DAYS = env.int("GLEANERY_BACKUP_DAYS", default=7)
    COPY_BEFORE_UPGRADE = env.bool("GLEANERY_COPY_BEFORE_UPGRADE", default=True)
    API_PER_MINUTE = env.int("GLEANERY_API_PER_MINUTE", default=3000)
    HSTS_DAYS = env.int("GLEANERY_HSTS_DAYS", default=365)
    OIDC = ProviderSettings.from_environment()
    ZoneInfo(TIME_ZONE)
    max_browsers()
except ZoneInfoNotFoundError:
    raise environment.SetupError(f"GLEANERY_TIME_ZONE: “{TIME_ZONE}” is not a zone such as Europe/Paris.") from None
except ValueError as error:
    raise environment.SetupError(f"A setting has a wrong value. {error}") from None

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "archive_site",
    "dashboard",
    "webhooks",
    "preservation",
    "appraisal",
    "research",
    "catalog",
    "qa",
    "notification",
    "access",
    "acquisition",
    "collection",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
]

MIDDLEWARE = [
    "archive_site.middleware.replay_host",
    "django.middleware.security.SecurityMiddleware",
    "archive_site.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "archive_site.middleware.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "dashboard.audit.middleware.audit",
    "collection.accounts.gate.end_password_sessions",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
    "archive_site.public_limits.PublicLimitMiddleware",  # last, since it calls the view
]

ROOT_URLCONF = "archive_site.urls"
WSGI_APPLICATION = "archive_site.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "builtins": [
                "core.languages.pieces",
                "core.web.pieces",
                "collection.templatetags.collection_pieces",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "archive_site.branding.context",
            ],
        },
    }
]
GLOSSARY = _ASSETS / "docs/glossary.md"  # staff pages explain their words from it

# Served from where they lie, so that an install has no collectstatic step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Security

DEBUG = False
CA_FILE = NETWORK_GUARD.ca_file
SECRET_KEY = environment.secret_key()
ALLOWED_HOSTS = [urlsplit(origin).hostname or "" for origin in (APP_URL, REPLAY_URL)]
CSRF_TRUSTED_ORIGINS = [APP_URL]
CSRF_FAILURE_VIEW = "archive_site.api.errors.csrf_failure"
SECURE_REFERRER_POLICY = "same-origin"
if APP_URL.startswith("https://"):
    # A sibling host, such as replay's, cannot plant a cookie that has this prefix.
    SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "__Host-session", "__Host-csrf"
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^health$", r"^metrics$"]  # containers and scrapers ask for these past the proxy
    SECURE_HSTS_SECONDS = HSTS_DAYS * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

LOGIN_URL = "collection:sign_in"
LOGIN_REDIRECT_URL = "staff_home"
LOGOUT_REDIRECT_URL = "catalog:home"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # together: a library's staff often share one address
AXES_CLIENT_IP_CALLABLE = "access.policy.viewers.sign_in_address"
AXES_LOCKOUT_CALLABLE = "collection.views.accounts.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

# Database, files and mail

_database: dict[str, Any]
if os.environ.get("DATABASE_URL"):
    _database = env.db("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "gleanery.sqlite3"}
if "sqlite" in _database["ENGINE"]:
    _database["ENGINE"] = services.sqlite_engine()
    _database["OPTIONS"] = {
        # Without secure_delete, erased words would stay in the file's free pages.
        # With mmap_size, every thread's connection reads from one cache.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; PRAGMA mmap_size=2000000000"
        ),
        "transaction_mode": "IMMEDIATE",  # a transaction that began as a reader cannot wait for the write lock
        "timeout": 60,
    }
else:
    _options = [
        "-c jit=off",  # compiling the access decision to machine code takes PostgreSQL longer than running it
        # A machine that loses power would keep its locks for two hours.
        "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3",
    ]
    _database["OPTIONS"] = {"options": " ".join(_options), **_database.get("OPTIONS", {})}
DATABASES = {"default": _database | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MIGRATION_MODULES = {"archive_site": "archive_site.migrations", "project": None}  # see dashboard/apps.py

SHARED_CACHE_DIR = DATA_DIR / "shared-cache"
SESSIONS_DIR = DATA_DIR / "sign-ins"
CAPTURES_DIR = DATA_DIR / "captures"
STORAGES = {
    **stores.configured(CAPTURES_DIR),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

MAIL_IS_SENT = bool(os.environ.get("EMAIL_URL"))  # if not, mail goes to a folder, and the pages must say so
OUTBOX_DIR = DATA_DIR / "outbox"
if MAIL_IS_SENT:
    vars().update(services.mail_server(os.environ["EMAIL_URL"]))
else:
    EMAIL_BACKEND, EMAIL_FILE_PATH = "django.core.mail.backends.filebased.EmailBackend", OUTBOX_DIR
EMAIL_TIMEOUT = 30
IMAP_URL = env("IMAP_URL", default="")
DEFAULT_FROM_EMAIL = CONTACT or f"archive@{ALLOWED_HOSTS[0]}"

# Celery

REDIS_URL = services.redis_url(env("REDIS_URL", default=""), CA_FILE)
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:  # whoever queues a job must not hang on a Redis that is down or silent
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_timeout": 3, "socket_connect_timeout": 3}
else:
    _broker = str(DATA_DIR / "broker")
    CELERY_BROKER_TRANSPORT = "archive_site.runtime.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"data_folder_in": _broker, "data_folder_out": _broker, "polling_interval": 0.2}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CHANNEL_ERROR_RETRY = True  # or a Redis that is out of memory ends the worker
CELERY_TASK_DEFAULT_QUEUE = "work"
CELERY_TASK_ROUTES = {"acquisition.tasks.wake_dispatcher": {"queue": "crawl"}}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # periodic jobs make up for a lost message, so no page waits for the broker
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # it applies to no job, and silences a warning
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_REDIRECT_STDOUTS = False

# The API

REST_FRAMEWORK, SPECTACULAR_SETTINGS = api_settings.REST_FRAMEWORK, api_settings.SPECTACULAR_SETTINGS

# Languages: see core/languages/

LANGUAGE_CODE = "en-gb"
LANGUAGE_COOKIE_NAME = "gleanery-language"
SHIPPED_LANGUAGES_DIR = _PACKAGE / "locale"
LANGUAGES_DIR = DATA_DIR / "languages"

_log_format = json_logs.chosen_format()
if _log_format not in json_logs.FORMATS:
    raise environment.SetupError(f"{json_logs.VARIABLE} must be “text” or “json”.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {"class": "core.json_logs.JsonFormatter"},
    },
    "handlers": {
        "text": {"class": "logging.StreamHandler", "formatter": "text"},
        "json": {"class": "logging.StreamHandler", "formatter": "json", "stream": "ext://sys.__stderr__"},
    },
    "root": {"handlers": [_log_format], "level": env("GLEANERY_LOG_LEVEL", default="WARNING").upper()},
    "loggers": {
        "authlib": {"level": "WARNING"},  # below that, it logs secrets
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},  # every replayed page asks for something that was not captured
        "urllib3": {"level": "ERROR"},
    },
}
