"""Look-up keys for archived URLs."""

import surt

MAX_KEY_LENGTH = 2000  # a PostgreSQL index entry holds about 2,700 bytes


def url_key(url: str) -> str:
    """The SURT form of a URL, which ignores scheme, www, letter case and the order of parameters.

    Different URLs can share a key, so use it to find candidates and then prefer the exact URL.
    """
    try:
        key: str = surt.surt(url)
    except ValueError:  # such as a port that is no number, in another tool's archive
        key = url
    return key.encode("ascii", "backslashreplace").decode().replace("\0", "%00")[:MAX_KEY_LENGTH]
