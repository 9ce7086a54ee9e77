"""Tells systemd how the service is doing, by sd_notify(3)'s datagrams."""

import contextlib
import os
import socket


def notify(state: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    # A lost message needs no handling here: the watchdog is the handling.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, contextlib.suppress(OSError):
        line.sendto(state.encode(), socket.MSG_DONTWAIT, address)
