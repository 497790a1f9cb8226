"""How files are to be read, and what a load is asked to do. What is left out is worked out from the files."""

import codecs
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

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
    names: list[str] = []
    aliases: dict[str, str] = {}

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


class Load(BaseModel):
    """The details of the work `load`: a URL, or a path in a folder source, becomes a managed table."""

    table: str
    url: str | None = Field(None, repr=False)
    source: str | None = None
    path: str = ""
    replace: bool = False
    reading: Reading = Reading()
