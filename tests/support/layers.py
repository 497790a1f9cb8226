"""The layers of streams' views, and a writer of segments with no Spark behind it."""

from collections import Counter

import fastavro
import pyarrow
import pyarrow.parquet

from tests.support.hive import folder

COUNT_BY_URL = "SELECT url, count(*) AS views FROM {stream} GROUP BY url"
_LAYERS = "view streamThrough through batchThrough awaitsBatch isStarted run { id status cause } error"


def layers(api, stream, name, change=None):
    """`change` is start or stop."""
    root = f"{change}SpeedLayer" if change else "viewLayers"
    operation = f"($n: String!, $f: String!) {{ {root}(name: $n, fabric: $f) {{ {_LAYERS} }} }}"
    return api(("mutation" if change else "query") + operation, n=name, f=stream.fabric)[0]


def start_batch(api, stream, name, full=False):
    mutation = """mutation($n: String!, $f: String!, $full: Boolean!) {
        startBatch(name: $n, fabric: $f, full: $full) { id } }"""
    return api(mutation, n=name, f=stream.fabric, full=full)["id"]


def page_view(number, url="/"):
    return {"id": str(number), "at": "2031-04-09T10:00:00Z", "url": url, "visitor": "v", "ms": 1}


def helper_of(hms, view):
    """The database and name of the table that the view reads."""
    text = hms.get_table(*view.split(".")).viewExpandedText
    return text.rpartition(" FROM ")[2].split("`")[1:4:2]


def counts_in(files):
    counts = Counter()
    for file in files:
        for row in pyarrow.parquet.read_table(file).to_pylist():
            key, count = row.values()
            counts[key] += count
    return counts


def segments_of(hms, view):
    return [folder(one.sd.location) for one in hms.get_partitions(*helper_of(hms, view), -1)]


class FakeWriter:
    """It counts facts by their url, whatever the view's SQL says."""

    def __init__(self, agent, view):
        self.agent, self.view, self.assignment = agent, view, agent.claim()

    def ask(self, what, **body):
        return self.agent.call(f"ask/{what}", lease=self.assignment["lease"], body={"name": self.view} | body)

    def plan(self, purpose):
        return self.ask("view/plan", purpose=purpose)["piece"]

    def write(self, piece):
        counts = counts_in(map(folder, piece["segment_files"]))
        for file in piece["fact_files"]:
            with folder(file).open("rb") as facts:
                counts.update(fact["url"] for fact in fastavro.reader(facts))
        names = [column["name"] for column in piece["plan"]["keys"] + piece["plan"]["aggregates"]]
        columns = [pyarrow.array(counts, pyarrow.string()), pyarrow.array(counts.values(), pyarrow.int64())]
        (place := folder(piece["location"])).mkdir(parents=True)
        pyarrow.parquet.write_table(pyarrow.table(columns, names), place / "part-0.parquet")
        return piece

    def publish(self, piece):
        return self.ask("view/publish", segment=piece["segment"])["is_published"]

    def do(self, purpose):
        return self.publish(self.write(self.plan(purpose)))
