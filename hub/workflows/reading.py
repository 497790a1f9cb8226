"""How files are to be read, and what a load is asked to do. What is left out is worked out from the files."""

import codecs
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from hub.errors import Invalid

Format = Literal["delimited", "json", "parquet", "orc", "avro"]

_SPELLINGS = {"csv": "delimited", "tsv": "delimited", "jsonl": "json", "ndjson": "json"}


class Reading(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, validate_by_name=True)

    format: Format | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    infer_schema: bool = True
    # Only JSON that is read in place needs it: quoted line breaks are always understood.
    multiline: bool = False
    delimiter: str | None = None
    # Empty if quotes are ordinary characters.
    quote: Literal['"', "'", ""] = '"'
    escape: Literal['"', "\\"] | None = None
    # The number of lines above the header, or above the first row.
    skip: int | None = Field(None, ge=0)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # The columns' names in order, and new names for fields.
    column_names: list[str] = []
    aliases: dict[str, str] = {}
    # Types as Spark SQL writes them, by column.
    types: dict[str, str] = {}

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Their names may be in any case, with or without underscores. None leaves one out."""
        known = {name.replace("_", ""): name for name in cls.model_fields}
        given = {known.get(n.replace("_", "").lower(), n): v for n, v in options.items() if v is not None}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            name, problem = to_camel(str(fault["loc"][0])), fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                problem = f"the options are {', '.join(map(to_camel, cls.model_fields))}"
            raise Invalid(f"The option {name} will not do: {problem}.") from None

    @field_validator("format", "date_order", mode="before")
    @classmethod
    def _any_spelling(cls, word: object) -> object:
        return _SPELLINGS.get(word.lower(), word.lower()) if isinstance(word, str) else word

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except (LookupError, ValueError):
            raise ValueError("name one such as utf-8, utf-16, windows-1252 or latin-1") from None
        return codecs.lookup(name).name.removesuffix("-sig")

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        text = "\t" if text in ("\\t", "tab") else text
        if text is not None and (len(text) != 1 or text in '"\r\n\0'):
            raise ValueError('give one character other than a quote or a line break, or "tab"')
        return text


class Load(Reading):
    """The details of the work `load`: a URL, or a path in a source of files, becomes a managed table."""

    # With its database, or else in the current one.
    table: str
    url: str | None = Field(None, repr=False)
    source: str | None = None
    path: str = ""
    replace: bool = False
    header: bool | None = False
    infer_schema: bool = False

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, url: str | None) -> str | None:
        """The error does not repeat it, since it may hold a password."""
        try:
            parts = urlsplit(url or "")
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if url is not None and not is_valid:
            raise ValueError("give an address that begins with http:// or https:// and a host")
        return url
