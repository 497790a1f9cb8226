"""Passes a task's questions on to the hub. hub/runtime/asking.py describes them."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from hub.agent.link import Link
from hub.agent.task_log import TaskLog
from hub.errors import HubError
from hub.workflows.instructions import LARGEST_ASK, Ask


@asynccontextmanager
async def answering(path: Path, link: Link, lease: UUID, log: TaskLog) -> AsyncIterator[None]:
    async def reply_to(line: bytes) -> dict[str, Any]:
        question = json.loads(line)
        if not re.fullmatch(r"\w+([/.-]\w+)*", question["ask"]):
            raise ValueError("it has no such name")
        if question["ask"].startswith("kernel/"):  # A cell's output takes this way, and not the log's.
            said = question["body"].items()
            question["body"] |= {name: log.masked(text) for name, text in said if isinstance(text, str)}
        answer = json.loads(
            await link.insist(f"ask/{question['ask']}", Ask(lease=lease, body=question["body"]))
        )
        if isinstance(answer, dict):
            log.secrets.extend(set(filter(None, answer.pop("secrets", []))) - set(log.secrets))
        return {"answer": answer}

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError):
            try:
                reply = await reply_to(await reader.readline())
            except HubError as error:
                reply = {"code": error.code, "message": str(error)}
            except (ValueError, KeyError, TypeError) as error:
                reply = {"code": "INVALID", "message": f"The agent cannot pass this question on: {error}."}
            writer.write(json.dumps(reply).encode() + b"\n")
            await writer.drain()

    with closing(await asyncio.start_unix_server(serve, path, limit=LARGEST_ASK)):
        yield
