"""Puts a process under a Docker seccomp profile, with the library that Docker's runtime uses for it."""

import ctypes
from ctypes.util import find_library

import pytest

ALLOW, ERRNO = 0x7FFF0000, 0x00050000
OPERATORS = {"SCMP_CMP_EQ": 4, "SCMP_CMP_MASKED_EQ": 7}


class Comparison(ctypes.Structure):
    _fields_ = [("index", ctypes.c_uint), ("op", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64)]


def loader_of(profile):
    """A `preexec_fn`. Loading also forbids new privileges."""
    library = ctypes.CDLL(find_library("seccomp") or pytest.skip("libseccomp is not installed"))
    library.seccomp_init.restype = ctypes.c_void_p
    assert profile["defaultAction"] == "SCMP_ACT_ERRNO"
    context = ctypes.c_void_p(library.seccomp_init(ERRNO | profile["defaultErrnoRet"]))
    for rule in profile["syscalls"]:
        assert rule["action"] == "SCMP_ACT_ALLOW"
        tests = [
            Comparison(each["index"], OPERATORS[each["op"]], each["value"], each.get("valueTwo", 0))
            for each in rule.get("args", [])
        ]
        array = (Comparison * len(tests))(*tests)
        for name in rule["names"]:
            number = library.seccomp_syscall_resolve_name(name.encode())
            if number >= 0:  # the runtime too passes over calls that this machine lacks
                assert library.seccomp_rule_add_array(context, ALLOW, number, len(tests), array) == 0

    def load():
        assert library.seccomp_load(context) == 0

    return load
