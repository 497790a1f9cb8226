"""Sends an errand and waits for it."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hub.client.connection import PAGE_INFO, Client
from hub.errors import HubError, Invalid, NotFound, Unavailable, from_code

_WAIT_SECONDS = 10
_RETRIES = 60
_ROWS = f"rows(first: 1000, after: $after) {{ nodes {PAGE_INFO} }}"
_FIELDS = "id status error errorCode answer columns { name type } isTruncated"
_WAIT = f"""query($id: ID!, $after: String) {{
    errand(id: $id, waitSeconds: {_WAIT_SECONDS}) {{ {_FIELDS} {_ROWS} }} }}"""
_MORE_ROWS = f"query($id: ID!, $after: String) {{ errand(id: $id) {{ {_ROWS} }} }}"


def run(client: Client, mutation: str, /, **variables: Any) -> dict[str, Any]:
    """The errand of a mutation that selects its `id`, once it has succeeded. Ctrl-C cancels it."""
    (sent,) = client.execute(mutation, **variables).values()
    try:
        return wait_for(client, sent["id"])
    except KeyboardInterrupt:
        with suppress(HubError):
            client.execute("mutation($id: ID!) { cancelErrand(errand: $id) { id } }", id=sent["id"])
        raise


def wait_for(client: Client, errand_id: str) -> dict[str, Any]:
    """Its failure is raised as the HubError of its code."""
    while errand := _look_at(client, errand_id):
        if errand["status"] == "SUCCEEDED":
            return dict(errand)
        if errand["error"]:
            raise from_code(errand["errorCode"], errand["error"])
    raise NotFound(f"There is no errand {errand_id} of yours. One is kept for a day after it ends.")


def _look_at(client: Client, errand_id: str) -> Any:
    """An errand outlasts a restart of the hub. Whoever took it for failed might send its INSERT again."""
    for _ in range(_RETRIES):
        with suppress(Unavailable):
            return client.execute(_WAIT, id=errand_id)["errand"]
        time.sleep(1)
    raise Unavailable(
        f"No hub answers at {client.url} any more, and the errand {errand_id} may still run. "
        f"Before you send it again, see `weft errand show {errand_id}`."
    )


def run_sql(client: Client, fabric: str, sql: str, **more: Any) -> dict[str, Any]:
    """`more` holds the other fields of RunSqlInput."""
    mutation = "mutation($input: RunSqlInput!) { runSql(input: $input) { id } }"
    return run(client, mutation, input={"fabric": fabric, "sql": sql, **more})


def rows_of(client: Client, query: dict[str, Any]) -> Iterator[list[Any]]:
    """All rows of what `run_sql` gave, each as its columns' values."""
    page = query["rows"]
    yield from page["nodes"]
    if page["pageInfo"]["hasNextPage"]:
        yield from client.nodes(_MORE_ROWS, id=query["id"], after=page["pageInfo"]["endCursor"])


def export(client: Client, errand_id: str, ending: str) -> Iterator[bytes]:
    return client.download(f"/api/v1/errands/{errand_id}/rows.{ending}")


def save(client: Client, errand_id: str, file: Path) -> None:
    """An old file stays until the new one is whole."""
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".weft-") as folder:
            with (new := Path(folder, file.name)).open("wb") as written:
                written.writelines(export(client, errand_id, file.suffix.lower()[1:]))
            new.replace(file)
    except OSError as error:
        raise Invalid(
            f"{file} cannot be written: {error.strerror}. Try `weft errand rows {errand_id} --output FILE`."
        ) from None
