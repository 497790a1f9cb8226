"""The commands on a fabric's metastore: Spark's settings, undrop, and moving in and out."""

import getpass
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from hub.cli.api import OnFabric, ask, each_node, look_up, names_of
from hub.cli.output import AsJson, printable, progress, show_record, show_rows
from hub.cli.places import fabric as group
from hub.errors import Conflict, Forbidden, NotFound

Fabric = Annotated[str, typer.Argument(help="The fabric's name.", autocompletion=names_of("fabric"))]
Uri = Annotated[
    str, typer.Argument(help="The other metastore: thrift://HOST:PORT. It must be on the allow-list.")
]
Databases = Annotated[
    list[str] | None, typer.Option("--database", help="Only these; * is a wildcard. May be repeated.")
]
Kerberos = Annotated[
    str | None, typer.Option("--kerberos", metavar="SERVICE", help="Sign in by Kerberos, as to hive.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Only list what would happen, and what would not carry over.")
]
Verify = Annotated[bool, typer.Option("--verify", help="Then compare both ends, and fail if they differ.")]

_ATTACHMENT = "name metastoreUri mirror: attachment { lastSyncAt lastError }"
_FINE = ("SAME", "ONLY_IN_TARGET")


@group.command()
def conf(
    fabric: Fabric,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    user: Annotated[str | None, typer.Option(help="Whose grants Spark gets. By default, yours.")] = None,
    os_user: Annotated[
        list[str] | None, typer.Option(help="Who runs Spark. By default, you. May be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a SPARK_CONF_DIR for a fabric, with TLS and a token."""
    from hub.client import Client, spark_conf

    spark_conf.require_free(folder)
    mutation = """mutation($user: String!, $label: String) {
        createToken(input: {user: $user, label: $label}) { secret } }"""
    with Client() as client:
        found, token = spark_conf.describe_fabric(client, fabric), client.token
        holder = user or client.execute("{ viewer { name } }")["viewer"]["name"]
        try:
            if not found["attachment"]:
                token = client.execute(mutation, user=holder, label=f"Spark on {fabric}")["createToken"][
                    "secret"
                ]
        except Forbidden:
            if user:
                raise
            progress("You may not make tokens, so these settings hold the one that you are using.")
    written = spark_conf.write_conf(folder, found, token, os_user or [getpass.getuser()])
    show_rows([{"file": str(file)} for file in written], as_json)
    progress(f"Use it with: export SPARK_CONF_DIR={folder.resolve()}")


@group.command()
def trust(
    fabric: Fabric,
    cidr: Annotated[str, typer.Argument(help="Such as 10.1.0.0/16.")],
    user: Annotated[
        str | None, typer.Option(help="Whose grants its clients get. Left out, the trust ends.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve a network's clients with neither token nor TLS, or stop doing so."""
    entity, fields = f"fabric:{fabric}", 'aspect(name: "trustedNetworks") { version document }'
    stored = look_up(entity, fields)["aspect"] or {"version": 0, "document": {"networks": []}}
    networks = [
        network for network in stored["document"]["networks"] if network["cidr"] not in (cidr, f"{cidr}/32")
    ]
    if not user and networks == stored["document"]["networks"]:
        raise NotFound("That network is not trusted. Give --user to trust it.")
    networks += [{"cidr": cidr, "user": f"user:{user}"}] if user else []
    mutation = """mutation($entity: ID!, $networks: [TrustedNetworkInput!]!, $version: Int) {
        setTrustedNetworks(entity: $entity, input: {networks: $networks}, expectedVersion: $version) {
            networks { cidr user { name } } } }"""
    show_rows(ask(mutation, entity=entity, networks=networks, version=stored["version"])["networks"], as_json)


@group.command()
def attach(
    fabric: Fabric,
    uri: Uri,
    databases: Databases = None,
    kerberos: Kerberos = None,
    every: Annotated[int, typer.Option(min=1, help="Seconds between syncs.")] = 300,
    as_json: AsJson = False,
) -> None:
    """Let a fabric's Spark keep its metastore, and mirror that one's tables into the graph."""
    mutation = f"""mutation($fabric: String!, $remote: RemoteMetastore!, $every: Int!) {{
        attachMetastore(fabric: $fabric, remote: $remote, intervalSeconds: $every) {{ {_ATTACHMENT} }} }}"""
    show_record(ask(mutation, fabric=fabric, remote=_remote(uri, databases, kerberos), every=every), as_json)


@group.command()
def detach(fabric: Fabric, as_json: AsJson = False) -> None:
    """Stop mirroring. What was mirrored becomes the fabric's own."""
    show_record(
        ask(
            f"mutation($name: String!) {{ detachMetastore(fabric: $name) {{ {_ATTACHMENT} }} }}", name=fabric
        ),
        as_json,
    )


def _transfer_command(direction: str, help_text: str) -> None:
    @group.command(direction, help=help_text)
    def transfer(
        fabric: Fabric,
        uri: Uri,
        databases: Databases = None,
        kerberos: Kerberos = None,
        dry_run: DryRun = False,
        verify: Verify = False,
        as_json: AsJson = False,
    ) -> None:
        given = {"fabric": fabric, "remote": _remote(uri, databases, kerberos)}
        items = list(_run(direction, given, is_dry_run=dry_run))
        if not items:
            raise NotFound("No database matches. Check --database.")
        show_rows(
            items if as_json else [item for item in items if item["outcome"] != "SAME" or item["detail"]],
            as_json,
        )
        if verify:
            progress("Verifying...")
            differing = [
                item["name"]
                for item in (items if dry_run else _run(direction, given, is_dry_run=True))
                if item["outcome"] not in _FINE
            ]
            if differing:
                raise Conflict(
                    printable(f"{len(differing)} differ: {', '.join(differing[:10])}. --dry-run says how.")
                )
            progress("Both ends agree.")


_transfer_command("import", "Copy another metastore's metadata into a fabric. Run it again to catch up.")
_transfer_command("export", "Copy a fabric's metadata into another metastore: the way back.")


def undrop(
    fabric: OnFabric,
    name: Annotated[
        str | None, typer.Argument(help="database.table. Left out, dropped tables are listed.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Bring a dropped table back from the trash, with its partitions and data."""
    if name is None:
        query = """query($fabric: String!, $after: String) { fabric(name: $fabric) {
            physicalDatasets(where: {deleted: true}, after: $after) {
                nodes { name deletedAt } PAGE_INFO } } }"""
        show_rows(each_node(query, None, fabric=fabric), as_json)
        return
    mutation = """mutation($fabric: String!, $name: String!) {
        undropTable(fabric: $fabric, name: $name) { name id hiveMetastore { location } } }"""
    show_record(ask(mutation, fabric=fabric, name=name), as_json)


def _remote(uri: str, databases: list[str] | None, kerberos: str | None) -> dict[str, Any]:
    return {"uri": uri, "databases": "|".join(databases) if databases else None, "kerberosService": kerberos}


def _run(direction: str, given: dict[str, Any], *, is_dry_run: bool) -> Iterator[dict[str, Any]]:
    from hub.client import Client

    mutation = f"""mutation($fabric: String!, $remote: RemoteMetastore!, $dryRun: Boolean!,
                            $after: String) {{
        it: {direction}Metastore(fabric: $fabric, remote: $remote, dryRun: $dryRun, after: $after) {{
            items {{ name outcome detail }} cursor }} }}"""
    cursor, counts = "", Counter[str]()
    # One table with very many partitions is a single step.
    with Client(timeout=None) as client:
        while cursor is not None:
            step = client.execute(mutation, **given, dryRun=is_dry_run, after=cursor)["it"]
            cursor = step["cursor"]
            counts.update(item["outcome"].lower().replace("_", " ") for item in step["items"])
            summary = (
                ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())) or "nothing"
            )
            progress(
                printable(
                    f"At {cursor.partition(':')[2]}: {summary}"
                    if cursor
                    else f"{'Compared' if is_dry_run else 'Done'}: {summary}."
                )
            )
            yield from step["items"]
