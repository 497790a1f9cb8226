"""Loads and mapped files, through the hub and a real agent."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow
import pytest

from tests.support.access import user_with
from tests.support.files import avro, columnar, put
from tests.support.hubs import Refusal, unique
from tests.support.workers import succeeded

MOMENT = datetime(2024, 1, 15, 10, tzinfo=UTC)
VALUES = {"id": [9007199254740993], "zip": ["01234"], "amount": [Decimal("12345678901234567.89")]}
AVRO = {
    "id": "long",
    "zip": ["null", "string"],
    "amount": {"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 2},
}
FORMATS = {
    "csv": '\ufeffid;zip;amount\r\n9007199254740993;"01234";12345678901234567,89\r\n',
    "json": '\ufeff[\n{"id": 9007199254740993, "zip": "01234",\n"amount": 12345678901234567.89}]',
    "parquet": columnar("parquet", VALUES),
    "orc": columnar("orc", VALUES),
    "avro": avro(AVRO, [{name: value for name, (value,) in VALUES.items()}]),
}


class Bench:
    def __init__(self, worker, root):
        self.worker, self.root, self.admin = worker, root, worker.hub.admin
        self.db, self.source = worker.new_database(), unique("files")
        self.admin(
            "mutation($input: CreateDataSourceInput!) { createDataSource(input: $input) { id } }",
            input={"name": self.source, "connection": {"type": "FOLDER", "path": str(root)}},
        )

    def do(self, action, api=None, **given):
        api = api or self.admin
        mutation = (
            f"mutation($input: {action[0].upper()}{action[1:]}Input!) {{ {action}(input: $input) {{ id }} }}"
        )
        given |= {"fabric": self.worker.fabric.name} | ({} if "url" in given else {"source": self.source})
        if "table" in given:
            given["table"] = f"{self.db}.{given['table']}"
        return succeeded(api, api(mutation, input=given)["id"])

    def sql(self, text):
        return self.worker.sql(text, database=self.db)

    def assert_all_formats_agree(self, prefix):
        same = "id = 9007199254740993 AND zip = '01234' AND amount = 12345678901234567.89"
        selects = (f"SELECT '{kind}', {same} FROM {prefix}{kind}" for kind in FORMATS)
        assert self.sql(" UNION ALL ".join(selects)) == [[kind, True] for kind in FORMATS]


@pytest.fixture(scope="module")
def bench(worker, tmp_path_factory):
    return Bench(worker, tmp_path_factory.mktemp("my files"))


def test_every_format_is_saved_with_every_digit(bench, site):
    for kind, content in FORMATS.items():
        bench.do(
            "saveUrl",
            url=site.page(f"/{kind}/data?v=2", content),
            table=f"saved_{kind}",
            header=True,
            inferSchema=True,
        )
    site.pages.clear()
    bench.assert_all_formats_agree("saved_")


def test_a_table_is_replaced_only_when_asked_and_only_by_a_whole_one(bench, site):
    url = site.page("/a.csv?key=hush", "1,x\n").replace("//", "//me:hush@")
    saved = bench.do("saveUrl", url=url, table="t")
    assert saved["answer"]["rowCount"] == 1
    hms = bench.worker.fabric.connect()
    table = hms.get_table(bench.db, "t")
    assert table.tableType == "MANAGED_TABLE"
    assert "hush" not in f"{saved}{table}{bench.worker.hub.log}"
    with pytest.raises(Refusal, match="already exists"):
        bench.do("saveUrl", url=url, table="t")
    for message, page, more in (
        ("cut short", site.page("/cut", "2,y\n", Content_Length=9), {}),
        ("line 2: the row is ragged", site.page("/ragged", "2,y\n3\n"), {}),
        ("is a web page", site.page("/login", "<!DOCTYPE html>\n<p>Sign in"), {}),
        ("has 2.5, which int cannot hold", site.page("/half", "2.5,y\n"), {"types": {"_c0": "int"}}),
    ):
        with pytest.raises(Refusal, match=message):
            bench.do("saveUrl", url=page, table="t", replace=True, **more)
    assert bench.sql("SELECT * FROM t") == [["1", "x"]]
    folder = Path(table.sd.location.removeprefix("file:"))
    assert list(folder.parent.glob("t-*")) == [folder]
    new = site.page(
        "/b.csv.gz",
        gzip.compress("Report\nNo. 1;Größe;Day;At\n2;1,5;13.01.2024;2024-03-31 02:30\n".encode("cp1252")),
    )
    bench.do(
        "saveUrl", url=new, table="t", replace=True, header=True, inferSchema=True, encoding="windows-1252"
    )
    assert bench.sql("SELECT concat_ws('|', no_1, `größe`, day, at) FROM t") == [
        ["2|1.5|2024-01-13|2024-03-31 02:30:00"]
    ]


def test_saving_needs_the_right_to_the_table_and_to_run_code(bench, site):
    hub, url = bench.worker.hub, site.page("/a.csv", "1\n")
    for grant, missing in (
        (("USE", f"fabric:{bench.worker.fabric.name}"), "create"),
        (("CREATE", f"schema:{bench.db}"), "use"),
    ):
        with pytest.raises(Refusal, match=missing) as refusal:
            bench.do("saveUrl", user_with(hub, grant), url=url, table="theirs")
        assert refusal.value.code == "FORBIDDEN"
    assert not site.seen


def test_every_format_is_read_in_place_with_every_digit(bench):
    put(bench.root, {f"all_{kind}.{kind}": content for kind, content in FORMATS.items()})
    done = bench.do("registerTables", schema=bench.db, tables=["all_*"])["answer"]
    assert [(table["outcome"], table["error"]) for table in done] == [("created", None)] * 5
    bench.assert_all_formats_agree("all_")


def test_registering_again_finds_new_partitions_and_a_bad_later_file_fails_loudly(bench):
    header = "Net Total,note,day\n"
    put(bench.root, {"sales/shop=a%3Ab c/1.csv": header + '1.5,"x\n""y"" \\",13/01/2024\n'})
    bench.do("registerTables", schema=bench.db, tables=["sales"])
    put(bench.root, {"sales/shop=07/1.csv.gz": gzip.compress(f"{header}\n2,,1/2/2024\n".encode())})
    bench.do("registerTables", schema=bench.db, tables=["sales"])
    assert bench.sql("SELECT double(`Net Total`), note, day, shop FROM sales ORDER BY `Net Total`") == [
        [1.5, 'x\n"y" \\', "2024-01-13", "a:b c"],
        [2, None, "2024-02-01", "07"],
    ]
    for later in (f"{header}3,x\n", f'{header}"2,5",x,\n', "note,Net Total,day\n4,5,\n"):
        put(bench.root, {"sales/shop=07/2.csv": later})
        with pytest.raises(Refusal, match=r"2\.csv"):
            bench.sql("SELECT `Net Total` FROM sales WHERE shop = '07'")


def test_a_mapping_names_renames_and_retypes_columns(bench):
    put(bench.root, {"bare.txt": "1|é|2\n".encode("latin-1")})
    names = {"columnNames": ["a", "b", "c"], "aliases": {"b": "letter"}, "types": {"c": "string"}}
    bench.do("mapTable", table="bare", path="bare.txt", options={"encoding": "latin-1"}, **names)
    assert bench.sql("SELECT a, letter, c FROM bare") == [[1, "é", "2"]]


def test_what_cannot_be_mapped_can_be_copied(bench, weft, tmp_path):
    at = pyarrow.array([MOMENT], pyarrow.timestamp("ns", "UTC"))
    put(bench.root, {"fine/k=é%2F1/a": columnar("parquet", {"at": at, "days": [[date(2024, 1, 15)]]})})
    with pytest.raises(Refusal, match="saveFiles"):
        bench.do("mapTable", table="fine", path="fine")
    command = f'save files "fine" from data source {bench.source} as table {bench.db}.fine'
    put(tmp_path, {"copy.weft": command + ' with options {"aliases": {"at": "seen"}}'})
    weft(f"script {tmp_path}/copy.weft --fabric {bench.worker.fabric.name}")
    assert bench.sql("SELECT unix_seconds(seen), days[0], k FROM fine") == [
        [MOMENT.timestamp(), "2024-01-15", "é/1"]
    ]
