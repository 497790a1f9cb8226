"""Postgres cannot hold NUL in text or JSONB, yet a Hive field delimiter can be one.

So U+0000 is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002. The order of strings is kept.
"""

import json
import re
from typing import Any

# An escaped backslash is matched too, so that the text after it is not taken for an escape.
_TO_ESCAPE = re.compile(r"\\\\|\\u000([01])")
_ESCAPED = re.compile(r"\\\\|\\u0001\\u000([12])")


def escape(text: str) -> str:
    return text.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01")


def dump_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return _TO_ESCAPE.sub(lambda m: rf"\u0001\u000{int(m[1]) + 1}" if m[1] else m[0], text)


def load_json(text: str) -> Any:
    return json.loads(_ESCAPED.sub(lambda m: rf"\u000{int(m[1]) - 1}" if m[1] else m[0], text))
