"""What was kept up step by step equals what is derived from nothing."""

import pytest

from tests.support.churn import Churn
from tests.support.hubs import Refusal

DERIVED = {
    "lineage_edges": "SELECT * FROM lineage_edges",
    "lineage_makers": "SELECT * FROM lineage_makers",
    "lineage_pins": "SELECT * FROM lineage_pins",
}
SEARCH = '{ search(text: "amount", first: 100) { totalCount nodes { id } facets { field values { value count } } } }'
READS = "SELECT * FROM dataset_popularity ORDER BY 1"


def unordered(found):
    return found | {"nodes": sorted(node["id"] for node in found["nodes"])}


def derived(hub):
    return {name: sorted(map(repr, hub.sql(statement))) for name, statement in DERIVED.items()}


def test_a_rebuild_gives_the_same_edges_and_search_results(new_hub, tmp_path):
    hub = new_hub().start()
    churn = Churn(hub, tmp_path)
    for _ in range(25):
        for _ in range(8):
            churn.step()
        before, reads, found = derived(hub), hub.sql(READS), hub.admin(SEARCH)
        hub.admin("mutation { rebuild }")
        assert derived(hub) == before
        # Read counts arrive on their own time, and change the order.
        again = hub.admin(SEARCH)
        assert again == found or (hub.sql(READS) != reads and unordered(again) == unordered(found))
    assert len(before["lineage_edges"]) > 30 and found["totalCount"] and "Traceback" not in hub.log

    for name in DERIVED:
        hub.sql(f"DELETE FROM {name}")
    assert hub.cli("rebuild").returncode == 0
    assert derived(hub) == before
    with pytest.raises(Refusal, match="FORBIDDEN"):
        hub.new_user()("mutation { rebuild }")
