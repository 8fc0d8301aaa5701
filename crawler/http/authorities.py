"""The institution's own certificate authorities, which are trusted beside the public ones."""

import os
import ssl

VARIABLE = "GLEANERY_CA_FILE"


def ca_file() -> str:
    """Return the path of their file, or "". Raises ValueError, which names the variable."""
    path = os.environ.get(VARIABLE, "").strip()
    if not path:
        return ""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise ValueError(f"{VARIABLE}: {path} holds no certificate in PEM form.") from None
    except OSError as error:
        raise ValueError(f"{VARIABLE}: {path} cannot be read ({error.strerror}).") from None
    return os.path.abspath(path)
