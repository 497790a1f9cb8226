"""What each forked hub finds done."""

import gc

import hub.cli.main
import hub.server.serve  # noqa: F401
from hub.graphql.schema import build_schema

build_schema()
gc.freeze()
