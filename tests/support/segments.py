"""Gives a view segments with no agent, so that a test or a benchmark decides what they hold."""

import json

from hub.workflows.streams.view_plan import ViewPlan

_SERVED = """SELECT g.id, g.plan::text FROM stream_generations g JOIN stream_views v ON v.id = g.view_id
    WHERE v.name = $1 AND g.state = 'served'"""
_ADD = """INSERT INTO stream_segments (id, generation_id, state, after, through, is_batch, merged, lease, location,
    files) VALUES (gen_random_uuid(), $1, 'live', $2::bigint - 1, $2, $2 = 1, '[]', gen_random_uuid(), $3,
    $4::text::jsonb)"""


def plan_of(hub, view):
    return ViewPlan.model_validate_json(hub.sql(_SERVED, view)[0]["plan"])


def add_segment(hub, view, number, folder):
    """The folder's files stand for the stream's batch of that number. The first is the batch layer's."""
    files = {file.name: file.stat().st_size for file in folder.glob("*.parquet")}
    hub.sql(_ADD, hub.sql(_SERVED, view)[0]["id"], number, f"file:{folder}", json.dumps(files))
