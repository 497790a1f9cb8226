"""Kills the hub and its Postgres under mixed writes, and fails if an acknowledged write is lost.

python -m benchmarks.kills [--hub 50] [--postgres 10] [--seed 1]
"""

import argparse

from benchmarks.harness import print_ledger, private_hub
from tests.support.ledger import require_whole, survive_kills


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hub", type=int, default=50, help="kills of the hub")
    parser.add_argument("--postgres", type=int, default=10, help="kills of Postgres")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with private_hub() as (folder, hub):
        ledger = survive_kills(hub.start(), folder, options.seed, options.hub, options.postgres)
        print_ledger(ledger)
        require_whole(ledger)
    print(
        f"{options.hub} kills of the hub and {options.postgres} of Postgres lost nothing. `weft check` is clean."
    )


if __name__ == "__main__":
    main()
