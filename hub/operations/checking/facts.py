"""The log is whole, and replaying it would give the current state."""

from hub.entities.store import HUB_ID
from hub.operations.checking.findings import RESTORE, Problem, label


def _last(key: str, actions: str) -> str:
    """The last of those facts for each key."""
    return (
        f"(SELECT DISTINCT ON ({key}) * FROM facts WHERE action IN ({actions}) ORDER BY {key}, position DESC)"
    )


_GRANT = "entity_id, fabric_id, data ->> 'principal', data ->> 'privilege'"
_MEMBER = "entity_id, data ->> 'user'"
_BY_HAND = "To keep the hub as it is, give it and then take it away, or the reverse. Or restore a backup."


def _either_alone(left: str, right: str) -> str:
    return f"((({left}) EXCEPT ({right})) UNION ALL (({right}) EXCEPT ({left})))"


_GRANTS = _either_alone(
    "SELECT entity_id, fabric_id, principal_id::text, privilege FROM grants",
    f"""SELECT {_GRANT} FROM {_last(_GRANT, "'granted', 'revoked'")} f WHERE action = 'granted'""",
)
_MEMBERS = _either_alone(
    "SELECT team_id, user_id::text FROM memberships",
    f"""SELECT {_MEMBER} FROM {_last(_MEMBER, "'member_added', 'member_removed'")} f
        WHERE action = 'member_added'""",
)
_REFS = _either_alone(
    "SELECT project_id, key, value FROM repositories, jsonb_each_text(refs) WHERE key NOT LIKE 'refs/weft/%'",
    """SELECT * FROM (
           SELECT DISTINCT ON (entity_id, key) entity_id, key, value ->> 'to' AS target
           FROM facts, jsonb_each(data) WHERE action = 'refs_moved' ORDER BY entity_id, key, position DESC
       ) moves WHERE target IS NOT NULL""",
)

RULES = {
    Problem("facts.gaps", "Facts are missing from the log.", RESTORE): """
        SELECT concat('positions ', before + 1, ' to ', position - 1) FROM (
            SELECT position, lag(position, 1, 0::bigint) OVER (ORDER BY position) AS before
            FROM (SELECT position FROM facts UNION SELECT position + 1 FROM fact_head) positions
        ) steps WHERE position <> before + 1
    """,
    Problem("facts.order", "The log's head or times do not follow its positions.", RESTORE): """
        SELECT concat('position ', position) FROM (
            SELECT position, at, lag(at) OVER (ORDER BY position) AS before FROM facts
        ) steps WHERE at < before OR position > (SELECT max(position) FROM fact_head)
        UNION ALL SELECT concat(count(*), ' heads') FROM fact_head HAVING count(*) <> 1
    """,
    Problem("facts.entities", "Facts are about entities that do not exist.", RESTORE): """
        SELECT DISTINCT entity_id::text FROM facts
        WHERE NOT EXISTS (SELECT FROM entities WHERE id = entity_id)
    """,
    Problem("facts.names", "The facts do not give these entities their name and place.", RESTORE): f"""
        SELECT {label("e.id")} FROM entities e
        LEFT JOIN {_last("entity_id", "'created', 'renamed'")} f ON f.entity_id = e.id
        WHERE e.id <> '{HUB_ID}' AND (e.name, e.parent_id::text, e.fabric_id)
            IS DISTINCT FROM (f.data ->> 'name', f.data ->> 'parent', f.fabric_id)
    """,
    Problem("facts.deletions", "Entities are deleted, or live, against the facts.", RESTORE): f"""
        SELECT {label("e.id")} FROM entities e
        LEFT JOIN {_last("entity_id", "'deleted', 'undeleted'")} f ON f.entity_id = e.id
        WHERE (e.deleted_at IS NOT NULL) <> (f.action IS NOT DISTINCT FROM 'deleted')
    """,
    Problem("facts.aspects", "Aspects differ from their last fact, or lack earlier versions.", RESTORE): f"""
        SELECT concat(name, ' of ', {label("entity_id")})
        FROM aspects a FULL JOIN (
            SELECT entity_id, aspect AS name, max(version) AS last, count(*) AS versions
            FROM facts WHERE aspect IS NOT NULL GROUP BY 1, 2
        ) told USING (entity_id, name)
        WHERE a.version IS DISTINCT FROM last OR versions <> last OR a.document IS DISTINCT FROM (
            SELECT data FROM facts f
            WHERE (f.entity_id, f.aspect, f.version) = (a.entity_id, a.name, a.version)
        )
    """,
    Problem("facts.grants", "Grants are there, or gone, against the facts.", _BY_HAND): f"""
        SELECT concat(privilege, ' on ', {label("entity_id")}, ' for ', {label("principal::uuid")})
        FROM {_GRANTS} odd(entity_id, fabric_id, principal, privilege)
    """,
    Problem("facts.members", "Memberships are there, or gone, against the facts.", _BY_HAND): f"""
        SELECT concat({label("member::uuid")}, ' in ', {label("team")}) FROM {_MEMBERS} odd(team, member)
    """,
    Problem("facts.tokens", "Revoked tokens work.", "Revoke them again with `weft token revoke`."): """
        SELECT t.id::text FROM tokens t JOIN facts f ON f.data ->> 'token' = t.id::text
        WHERE f.action IN ('token_revoked', 'signed_out') AND t.revoked_at IS NULL
    """,
    Problem("facts.refs", "The index has other refs than the facts give.", RESTORE): f"""
        SELECT DISTINCT concat(ref, ' of ', {label("project")}) FROM {_REFS} odd(project, ref, target)
    """,
}
