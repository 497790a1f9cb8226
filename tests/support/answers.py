"""A broad set of reads, whose answers a backup must keep. They are data, so an old set can be asked again."""

from urllib.parse import urlsplit

from graphql import build_schema, get_named_type, is_leaf_type, is_required_argument, is_union_type

from tests.support.hive import connect
from tests.support.hubs import CHECKOUT, Api
from tests.support.lineage import EDGE
from tests.support.repos import git

# These depend on the clock, the machine or the hub's address.
UNSTEADY = {"metastoreUri", "metastoreCertificate", "cloneUrl", "usage", "isConnected", "running", "waiting"}
# A restore and a first start add to these.
GROWING = {"Hub": ("audit",), "Fabric": ("audit",), "User": ("audit", "tokens")}
THRIFT = [
    ("get_all_databases",),
    ("get_database", "shop"),
    ("get_table_objects_by_name", "shop", ["orders", "large", "dropped"]),
    ("get_table", "web", "by_url"),
    ("get_partitions", "shop", "orders", -1),
    ("get_partitions_by_filter", "shop", "orders", 'day > "1"', -1),
    ("get_function", "shop", "twice"),
    ("get_table_column_statistics", "shop", "orders", "id"),
    ("get_current_notificationEventId",),
]


def questions(hub, filled):
    """Every field of every entity that needs no argument, and more."""
    schema = build_schema((CHECKOUT / "schema.graphql").read_text())
    entity, asked = schema.type_map["Entity"], []

    def fields(of, depth):
        for name, field in of.fields.items():
            kind = get_named_type(field.type)
            if name in UNSTEADY or is_union_type(kind) or any(map(is_required_argument, field.args.values())):
                continue
            if is_leaf_type(kind):
                yield name
            elif kind is entity or entity in kind.interfaces:
                yield f"{name} {{ id }}"
            elif depth and (inner := " ".join(fields(kind, depth - 1))):
                yield f"{name}{'(first: 10)' * ('first' in field.args)} {{ {inner} }}"

    for kind in schema.get_possible_types(entity):
        own = [one for one in fields(kind, 3) if not one.startswith(GROWING.get(kind.name, ()))]
        for (found,) in hub.sql(
            "SELECT id FROM entities WHERE replace(kind, '_', '') = $1 ORDER BY 1", kind.name.lower()
        ):
            selection = f"... on {kind.name} {{ {' '.join(own)} }}"
            asked.append(["admin", f'{{ entity(id: "{found}", includeDeleted: true) {{ {selection} }} }}'])
    shared = [
        '{ search(text: "amount") { totalCount facets { field values { value count } } } }',
        f'{{ lineage(of: "shop.orders", direction: DOWNSTREAM, allColumns: true) {{ edges {{ {EDGE} }} }} }}',
        "{ datasets { nodes { name } } }",
    ]
    asked += [[who, query] for who in ("admin", filled.analyst.token) for query in shared]
    facts = " ".join(fields(schema.type_map["Fact"], 0))
    asked.append(["admin", f"{{ changes(first: {hub.last_position()}) {{ nodes {{ {facts} }} }} }}"])
    return [
        *(["graphql", *one] for one in asked),
        *(["thrift", filled.fabric.name, *call] for call in THRIFT),
        ["git", filled.project.name],
    ]


def answer(hub, question):
    match question:
        case ["graphql", who, query]:
            return (hub.admin if who == "admin" else Api(hub, who))(query)
        case ["thrift", fabric, call, *arguments]:
            uri = hub.admin(f'{{ fabric(name: "{fabric}") {{ metastoreUri }} }}')["metastoreUri"]
            return plain(getattr(connect(urlsplit(uri).port), call)(*arguments))
        case ["git", project]:
            url = f"{hub.url}/git/{project}.git".replace("://", f"://git:{hub.admin.token}@")
            return git(hub.home, "ls-remote", "--symref", url)


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
    if hasattr(value, "thrift_spec"):
        return {name: plain(inner) for name, inner in vars(value).items() if inner is not None}
    return value
