"""Puts the features together."""

from datetime import timedelta

from hub.catalog.feed import Feed
from hub.catalog.lifecycle import Lifecycle
from hub.catalog.secrets import Secrets
from hub.db.database import Database
from hub.entities.kinds import Kind
from hub.entities.session import DERIVERS, THE_HUB, Session
from hub.entities.store import Entity
from hub.gitstore.transfer import install_hook
from hub.graphql.context import Services
from hub.jobs.agents import guard as agents_guard
from hub.jobs.alerts import raising as alerts
from hub.jobs.controller import Controller
from hub.jobs.schedules import arming
from hub.jobs.schedules.managing import guard as schedules_guard
from hub.lineage import upkeep as lineage
from hub.metastore.fabrics import Fabrics, Listeners
from hub.metastore.guard import guard as metastore_guard
from hub.projects import stream_files
from hub.projects.guard import guard as projects_guard
from hub.projects.service import Projects
from hub.search import entries as search_entries
from hub.settings import Settings
from hub.sources.managing import guard as sources_guard
from hub.streams import following as streams
from hub.streams.appending import Appender

# Alerts follow schedules, since an event may queue a run that can be late.
DERIVERS.extend([arming.follow, alerts.follow, lineage.follow, search_entries.follow])
stream_files.JUDGES.append(streams.require_fit)
stream_files.FOLLOWERS.append(streams.follow)


def wire(settings: Settings, database: Database, listeners: Listeners) -> Services:
    secrets = Secrets(settings.secret_key_file)
    install_hook(settings.repositories_folder)
    projects = Projects(settings.repository_folder, secrets)
    fabrics = Fabrics(listeners, settings.warehouses_folder, settings.own_files)

    async def open_or_close_port(entity: Entity) -> None:
        if entity.kind is Kind.FABRIC:
            await fabrics.follow(Session(database, THE_HUB))

    return Services(
        database=database,
        fabrics=fabrics,
        projects=projects,
        lifecycle=Lifecycle(
            [metastore_guard, projects_guard, schedules_guard, agents_guard, sources_guard, streams.guard],
            open_or_close_port,
        ),
        secrets=secrets,
        feed=Feed(database),
        appender=Appender(projects, settings.appends_folder, settings.own_files),
        controller=Controller(
            database, projects, fabrics, secrets, timedelta(seconds=settings.lease_seconds)
        ),
    )
