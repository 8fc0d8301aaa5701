"""Telling what this machine lacks for the moment from what is wrong with a site, a capture or a file.

Work that meets a shortage is put off and tried again. Nothing is recorded as failed, missing or damaged for it.
"""

import errno

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NONE_TO_SPARE = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)


class ProxyDownError(OSError):
    """The institution's proxy is of no use for now. The message names the setting, and never holds the password."""

    may_have_sent = False  # the request may have reached the site all the same


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def is_shortage(error: BaseException) -> bool:
    """Return whether the system had no file descriptor, buffer or thread to spare, or no working proxy.

    A MemoryError does not count, since one page can cause it at every try.
    """
    if isinstance(error, OSError):
        return error.errno in _NONE_TO_SPARE or isinstance(error, ProxyDownError)
    if isinstance(error, RuntimeError):
        return str(error) == "can't start new thread"
    return _is_failed_loading(error)


def _is_failed_loading(error: BaseException) -> bool:
    """Return whether a module is there, but was not loaded whole.

    When a shortage breaks off one thread's import, those that waited for it get half a module, and no word of why.
    """
    if isinstance(error, AttributeError):
        return str(error).startswith(("module '", "partially initialized module '"))
    return isinstance(error, ImportError) and not isinstance(error, ModuleNotFoundError)


def raise_if_shortage(error: BaseException) -> None:
    """Let a shortage through a handler that would blame the error on what was being read."""
    if is_shortage(error):
        raise error
