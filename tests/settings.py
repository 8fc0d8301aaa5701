"""The product's settings, cut off from whatever archive the environment names."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("GLEANERY_") or name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "IMAP_URL"):
        del os.environ[name]
os.environ["GLEANERY_DATA"] = tempfile.mkdtemp(prefix="gleanery-tests-")
atexit.register(shutil.rmtree, os.environ["GLEANERY_DATA"], ignore_errors=True)
os.environ["GLEANERY_ALLOW_NETWORKS"] = "127.0.0.0/8"
os.environ["GLEANERY_API_PER_MINUTE"] = "0"
os.environ["GLEANERY_SECRET_KEY"] = "for the tests alone"
if os.environ.get("TEST_DATABASE") == "postgresql":
    os.environ["DATABASE_URL"] = "postgres://postgres@127.0.0.1/postgres"  # conftest.py starts it, and sets the port

from archive_site.settings import *  # noqa: E402, F403

CELERY_BROKER_URL = "memory://localhost"
CELERY_BROKER_TRANSPORT = "memory"
WHITENOISE_AUTOREFRESH = True  # or each test client lists the static files
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
