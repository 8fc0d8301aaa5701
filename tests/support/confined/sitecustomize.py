"""Keeps a process on loopback, whatever the pages that it captures refer to. Python loads it by its name."""

import re
import socket
import sys

LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")


def stay_on_loopback(event, details):
    if event == "socket.getaddrinfo" and details[0] and not LOOPBACK.fullmatch(details[0]):
        raise socket.gaierror(socket.EAI_NONAME, "The tests stay on this machine")
    if event == "socket.connect" and isinstance(details[1], tuple) and not LOOPBACK.fullmatch(details[1][0]):
        raise ConnectionRefusedError("The tests stay on this machine")


sys.addaudithook(stay_on_loopback)
