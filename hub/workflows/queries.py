"""What a hub and an agent say to each other about a query."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

LONGEST_SQL = 2**20
MOST_ROWS = 1_000_000
LARGEST_RESULT = 256 * 2**20
TOO_LARGE = (
    f"A result has at most {MOST_ROWS:,} rows and {LARGEST_RESULT // 2**20} MiB. "
    "Add a LIMIT, or store it with CREATE TABLE ... AS."
)


class QueryDetails(BaseModel):
    # Statements that come first, and whose rows nobody wants.
    setup: list[str] = []
    # With this, further rows are left out. Without it, too many are an error.
    max_rows: int | None = None


class ResultPage(BaseModel):
    first_row: Annotated[int, Field(ge=0, lt=MOST_ROWS)]
    rows: Annotated[list[list[Any]], Field(min_length=1)]
