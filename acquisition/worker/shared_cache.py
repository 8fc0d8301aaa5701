"""The archive's folder of responses that captures share."""

from django.conf import settings

from crawler.http.shared_cache import SharedCache, cache_in


def shared_cache() -> SharedCache:
    return cache_in(settings.SHARED_CACHE_DIR)
