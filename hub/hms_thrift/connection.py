"""One client's connection: its calls, answered in turn."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from hub.access import thrift_sign_in, tokens
from hub.db.database import Database
from hub.errors import HubError, Unauthenticated
from hub.hms_thrift import messages
from hub.hms_thrift.calls import CALLS
from hub.hms_thrift.framing import Message, MessageReader
from hub.metastore.context import Metastore

log = logging.getLogger(__name__)

LARGEST_MESSAGE = 100 * 2**20  # Hive's own default.
_LARGEST_FROM_STRANGERS = 64 * 2**10
_CHUNK = 64 * 2**10


class Connection:
    def __init__(
        self,
        database: Database,
        fabric_id: UUID,
        reserved: Sequence[Path],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._database = database
        self._fabric_id = fabric_id
        self._reserved = reserved
        self._reader = reader
        self._writer = writer
        self._messages = MessageReader(_LARGEST_FROM_STRANGERS)
        self._groups: Sequence[str] = ()
        self._metastore: Metastore | None = None
        self._is_busy = self._is_ending = False

    async def serve(self) -> None:
        try:
            await self._try_without_token()
            while not self._is_ending and (message := await self._receive()) and message.method != "shutdown":
                self._is_busy = True
                self._writer.write(await self._answer(message))
                self._is_busy = False
                await self._writer.drain()
        except HubError as error:
            self._writer.write(messages.unreadable(error))
        except ConnectionError:
            pass
        finally:
            self._writer.close()

    def end(self) -> None:
        """Closes the connection once the call in hand is answered."""
        self._is_ending = True
        if not self._is_busy:
            self._writer.transport.abort()

    async def _receive(self) -> Message | None:
        while (message := self._messages.next_message()) is None:
            data = await self._reader.read(_CHUNK)
            if not data:
                return None
            self._messages.feed(data)
        return message

    async def _answer(self, message: Message) -> bytes:
        if message.method != "set_ugi" and message.method not in CALLS:
            return messages.unknown_method(message)
        try:
            return messages.success(message, await self._call(message))
        except HubError as error:
            return messages.failure(message, error)
        except Exception:
            log.exception("The Thrift call %s failed.", message.method)
            return messages.failure(message, HubError("The hub failed. Its log has the details."))

    async def _call(self, message: Message) -> Any:
        if message.method == "set_ugi":
            # Hive's client carries on when this call fails, so every later one must fail the same way.
            self._groups, self._metastore = messages.arguments(message).group_names or (), None
            await self._signed_in()
            return []
        metastore = await self._signed_in()
        await tokens.require_still_signed_in(metastore.session)
        return await CALLS[message.method](metastore, messages.arguments(message))

    async def _try_without_token(self) -> None:
        """The hub's own user need not call set_ugi, and its first message may be large."""
        with suppress(HubError):
            await self._signed_in()

    async def _signed_in(self) -> Metastore:
        if self._metastore is None:
            self._messages.largest = _LARGEST_FROM_STRANGERS
            client, server = (self._writer.get_extra_info(end) for end in ("peername", "sockname"))
            if client is None:
                raise Unauthenticated("The connection has closed.")
            session = await thrift_sign_in.sign_in(self._database, self._groups, client, server)
            self._metastore = Metastore(session, self._fabric_id, self._reserved)
            self._messages.largest = LARGEST_MESSAGE
        return self._metastore
