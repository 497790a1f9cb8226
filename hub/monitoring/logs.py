"""The log on standard error: plain lines on a terminal, and elsewhere one JSON object on each line."""

import logging
import re
import sys

import structlog
from structlog.typing import EventDict, Processor

from hub.monitoring.calls import CURRENT

_notices = logging.getLogger("hub.notices")
_TOKEN = re.compile(r"weft_[0-9a-f]{48}")


def configure(level: str | None) -> None:
    """Without a level, a terminal shows only warnings, since someone is reading along."""
    is_terminal = sys.stderr.isatty()
    rendering: Processor = (
        structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
        if is_terminal
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.processors.TimeStamper("iso"),
                structlog.stdlib.add_log_level,
                _add_context,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                rendering,
                lambda _logger, _method, line: _TOKEN.sub("weft_***", str(line)),
            ]
        )
    )
    number = logging.getLevelNamesMapping()[(level or ("warning" if is_terminal else "info")).upper()]
    # Below warnings, libraries log URLs, headers and whole messages.
    logging.basicConfig(level=max(number, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("hub").setLevel(number)
    _notices.setLevel(logging.INFO)


def announce(message: str) -> None:
    """For what whoever started the process must see, whatever the level."""
    if sys.stderr.isatty():
        print(message, file=sys.stderr, flush=True)
    else:
        _notices.info("%s", message)


def _add_context(_logger: object, _method: str, line: EventDict) -> EventDict:
    record, call = line["_record"], CURRENT.get()
    context = {"logger": record.name, "pid": record.process, "request_id": call and call.id}
    context |= getattr(record, "details", {})
    return {**line, **{name: value for name, value in context.items() if value is not None}}
