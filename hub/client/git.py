"""Runs the real git client against a hub."""

import os
import subprocess
from pathlib import Path

from hub.client.connection import Client
from hub.errors import Unavailable


def git(client: Client, folder: Path, *arguments: str) -> str:
    """Ignores the user's own Git settings, and keeps the token off the command line and the disk."""
    settings = {
        "http.extraHeader": f"Authorization: Bearer {client.token}",
        "user.name": "Weft",
        "user.email": "weft@weft.invalid",
    } | ({"http.proxy": ""} if client.is_local else {})
    settings |= {"http.sslCAInfo": str(client.authority)} if client.authority else {}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_COUNT": str(len(settings)),
    }
    for number, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise Unavailable("Git is not installed. Run `apt-get install git` or `brew install git`.") from None
    if done.returncode:
        raise Unavailable(f"`git {arguments[0]}` failed: {done.stderr.strip()}")
    return done.stdout.strip()
