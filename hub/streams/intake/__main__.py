"""A worker: one JSON request on each line of its input, and one answer on each of its output."""

import gc
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from hub.errors import HubError, Unavailable
from hub.streams.intake import steps

_STEPS: dict[str, Callable[..., Any]] = {"prepare": steps.prepare, "write": steps.write}


def _answer(line: bytes) -> None:
    request = json.loads(line)
    try:
        answer = {"value": _STEPS[request.pop("step")](**request)}
    except HubError as error:
        answer = {"code": error.code, "message": str(error)}
    except OSError as error:
        message = f"The hub cannot keep a batch in its home: {error.strerror}. Tell the hub's operator."
        answer = {"code": Unavailable.code, "message": message}
    except Exception:
        traceback.print_exc()
        os._exit(1)
    print(json.dumps(answer), flush=True)
    gc.collect()


if __name__ == "__main__":
    # Facts hold no cycles, and looking for some among them is slow.
    gc.freeze()
    gc.disable()
    for request_line in sys.stdin.buffer:
        threading.Thread(target=_answer, args=(request_line,), daemon=True).start()
    os._exit(0)  # The hub has gone, so a step under way must write no more.
