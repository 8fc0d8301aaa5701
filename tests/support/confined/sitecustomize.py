"""Keeps a process on loopback, whatever the pages that it captures refer to. Python loads it by its name."""

import ipaddress
import socket

resolve = socket.getaddrinfo


def loopback_only(host, *args, **kwargs):
    try:
        is_loopback = host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = False
    if not is_loopback:
        raise socket.gaierror(socket.EAI_NONAME, "The tests stay on this machine")
    return resolve(host, *args, **kwargs)


socket.getaddrinfo = loopback_only
