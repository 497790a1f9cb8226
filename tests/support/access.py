"""Short ways to say what many tests need."""

from tests.support.hubs import unique


def grant(api, principal, privilege, entity, fabric=None, change="grant"):
    given = {"principal": principal, "privilege": privilege.upper(), "entity": entity, "fabric": fabric}
    return api(f"mutation($input: GrantInput!) {{ {change}(input: $input) {{ privilege }} }}", input=given)


def revoke(api, *arguments):
    return grant(api, *arguments, change="revoke")


def user_with(hub, *grants):
    """A new user with grants, each (privilege, entity) or (privilege, entity, fabric)."""
    user = hub.new_user()
    for one in grants:
        grant(hub.admin, user.id, *one)
    return user


def create(api, kind, name=None, **more):
    """The id of a new entity."""
    mutation = f"mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}"
    return api(mutation, input={"name": name or unique(kind.lower())} | more)["id"]


def lifecycle(api, action, entity, name=None):
    more = f', name: "{name}"' if name else ""
    return api(
        f"mutation($id: ID!) {{ {action}Entity(entity: $id{more}) {{ id name deletedAt }} }}", id=entity
    )


def put(api, entity, name, document, expected=None):
    return api.do("PutAspect", entity=entity, name=name, document=document, expectedVersion=expected)[
        "version"
    ]


def read(api, entity, name, as_of=None):
    return api.do("ReadAspect", entity=entity, name=name, asOf=as_of)["aspect"]
