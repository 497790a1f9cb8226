"""The entry point."""

import gc
import io
import signal
import sys

import typer

from hub.cli import (
    admin,
    agent,
    alerts,
    aspects,
    backup,
    check,
    comments,
    compute,
    demo,
    deploying,
    deprecation,
    drift,
    facts,
    glossary,
    grants,
    graphql,
    impact,
    jdbc,
    jobs,
    lineage,
    metastore,
    people,
    places,
    profile,
    rebuild,
    reports,
    schedules,
    script,
    search,
    secrets,
    serve,
    signing_in,
    sources,
    sql,
    stream_append,
    stream_layers,
    stream_look_ups,
    streams,
    workflows,
)
from hub.errors import HubError

app = typer.Typer(
    help="Weft: a metastore, catalog, Git host and job controller on one Postgres.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    serve.serve,
    demo.demo,
    *(workflows.init, workflows.pull_schemas, workflows.build, workflows.test, workflows.run),
    *(deploying.deploy, deploying.rollback, metastore.undrop),
    *(deprecation.deprecate, deprecation.undeprecate),
    sql.sql,
    *(script.script, script.shell),
    search.search,
    *(lineage.lineage, impact.impact, rebuild.rebuild),
    *(check.check, backup.backup, backup.restore, backup.take_over),
    facts.audit,
    facts.changes,
    graphql.graphql,
    people.whoami,
):
    app.command()(_command)
app.command("open")(signing_in.open_app)
for of_users in (signing_in.password, signing_in.link, signing_in.unlink):
    people.user.command()(of_users)
places.dataset.command()(profile.profile)
streams.stream.command()(stream_append.append)
for of_layers in (stream_layers.batch, stream_layers.start, stream_layers.stop, stream_layers.status):
    streams.stream.command()(of_layers)
places.fabric.command()(drift.diff)
streams.stream.command()(stream_look_ups.get)
for _group in (
    *(places.fabric, places.project, places.schema, places.dataset, sources.source, aspects.aspect),
    *(reports.report, glossary.term, comments.comment, alerts.alert),
    *(people.user, people.team, people.token, grants.grant, secrets.secret, secrets.outbound),
    *(jobs.job, schedules.schedule, agent.agent, compute.cluster),
    *(sql.errand, jdbc.jdbc, streams.stream, admin.admin),
):
    app.add_typer(_group)


def main() -> None:
    # Imports, and a page of entities, make many objects, and by default set off many collections.
    gc.set_threshold(50_000)
    # Ends like Ctrl-C, so that temporary folders and Spark are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="weft")
    except HubError as error:
        sys.exit(f"{error.code}: {error}")
