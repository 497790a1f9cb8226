"""Fabrics."""

from hub.aspects.builtin.storage import Storage
from hub.catalog.listing import Selection
from hub.entities.kinds import Kind
from hub.graphql.aspect_fields import read_aspect
from hub.graphql.context import Info
from hub.graphql.declare import Mutation, field, input_type
from hub.graphql.filter_types import EntityFilter, to_filter
from hub.graphql.nodes import Fabric, PhysicalDataset
from hub.graphql.paging import USUAL_PAGE, Page, entity_page


@input_type
class CreateFabricInput:
    """A new fabric."""

    name: str
    """Such as test or prod."""
    profile: str = "local"
    """Gives the first Spark settings: local, standalone, yarn, kubernetes, databricks, emr or dataproc."""
    warehouse: str | None = None
    """The folder for managed tables. By default, one in the hub's home."""
    metastore_port: int | None = None
    """By default, a free one."""


@field(Mutation)
async def create_fabric(info: Info, input: CreateFabricInput) -> Fabric:
    """Makes a fabric. When this returns, its metastore is listening and holds the database `default`."""
    fabrics, session = info.context.services.fabrics, info.context.session
    return Fabric.of(
        await fabrics.create(session, input.name, input.profile, input.warehouse, input.metastore_port)
    )


@field(Fabric)
async def metastore_uri(root: Fabric, info: Info) -> str | None:
    """What Spark takes as hive.metastore.uris. It stays the same across restarts."""
    return await info.context.load(info.context.services.fabrics.addresses, root.entity.id)


@field(Fabric)
def metastore_certificate(root: Fabric, info: Info) -> str:
    """In PEM: the authority that a client must trust to reach the metastore over TLS."""
    return info.context.services.fabrics.listeners.certificate


@field(Fabric)
async def warehouse(root: Fabric, info: Info) -> str | None:
    """The URI of the folder where new databases go."""
    storage = await read_aspect(info, root, Storage)
    return storage.warehouse if storage else None


@field(Fabric)
async def physical_datasets(
    root: Fabric,
    info: Info,
    where: EntityFilter | None = None,
    first: int = USUAL_PAGE,
    after: str | None = None,
) -> Page[PhysicalDataset]:
    """The tables and views in its metastore, by name."""
    return await entity_page(
        info, Selection(Kind.PHYSICAL_DATASET, to_filter(where), fabric_id=root.entity.id), first, after
    )
