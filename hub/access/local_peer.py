"""Whether the other end of a loopback connection runs as the hub's own OS user."""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

Address = tuple[str, int]

_ESTABLISHED = "01"


def is_own_user(client: Address, server: Address) -> bool:
    if not ip_address(client[0]).is_loopback:
        return False
    return _found_in_proc(client, server) if sys.platform == "linux" else found_by_lsof(client, server)


def _found_in_proc(client: Address, server: Address) -> bool:
    # Java reaches IPv4 addresses through IPv6 sockets.
    tables = [("tcp6", b"")] if ":" in client[0] else [("tcp", b""), ("tcp6", bytes(10) + b"\xff\xff")]
    for table, prefix in tables:
        wanted = f" {_as_in_proc(prefix, client)} {_as_in_proc(prefix, server)} {_ESTABLISHED} "
        with suppress(FileNotFoundError), Path("/proc/net", table).open() as rows:
            for row in rows:
                if wanted in row:
                    uid, _, inode = row.split()[7:10]
                    # A socket that its process has closed shows uid 0 and no inode.
                    return int(uid) == os.geteuid() and inode != "0"
    return False


def _as_in_proc(prefix: bytes, address: Address) -> str:
    words = struct.iter_unpack("=I", prefix + ip_address(address[0]).packed)
    return "".join(f"{word:08X}" for (word,) in words) + f":{address[1]:04X}"


def found_by_lsof(client: Address, server: Address) -> bool:
    """For systems without /proc, such as macOS."""
    command = ["lsof", "-nP", "-a", f"-u{os.geteuid()}", f"-iTCP:{client[1]}", "-sTCP:ESTABLISHED", "-Fn"]
    listed = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    return f"n{client[0]}:{client[1]}->{server[0]}:{server[1]}" in listed
