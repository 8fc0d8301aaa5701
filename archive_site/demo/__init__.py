"""`gleanery demo`: a small archive of an election that never was."""

import os

from archive_site import environment, stores

FOLDER = "gleanery-demo"


def use_demo_folder() -> None:
    """Before Django starts: keep the demo apart from any real archive that the environment names."""
    for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "IMAP_URL", "GLEANERY_URL", "GLEANERY_REPLAY_URL"):
        os.environ.pop(name, None)
    os.environ["GLEANERY_DATA"] = os.environ.get("GLEANERY_DEMO_DATA") or FOLDER
    os.environ.pop(stores.MAIN, None)
    os.environ[stores.REPLICAS] = str(environment.data_folder() / "replica")
    os.environ["GLEANERY_ALLOW_NETWORKS"] = "127.0.0.1/32"
    os.environ.setdefault("GLEANERY_NAME", "Exampleton Library")
