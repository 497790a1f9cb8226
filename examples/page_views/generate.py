"""Prints made-up page views as JSON Lines, the same ones each time: `python generate.py COUNT`."""

import json
import random
import sys
from datetime import UTC, datetime, timedelta

PAGES = ["/", "/pricing", "/docs", "/blog"]
START = datetime(2026, 3, 1, 20, tzinfo=UTC)

chance = random.Random(1)
for number in range(int(sys.argv[1])):
    fact = {
        "id": f"view-{number}",
        "at": (START + timedelta(seconds=chance.randrange(8 * 3600))).isoformat(),
        "url": chance.choice(PAGES),
        "visitor": f"visitor-{chance.randrange(100)}",
        "load_ms": chance.randrange(40, 900),
    }
    # Every tenth is sent twice, as by a browser that missed the answer.
    for _ in range(2 if number % 10 == 0 else 1):
        print(json.dumps(fact))
