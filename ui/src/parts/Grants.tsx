import { useQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { useRead } from "@/api/hooks";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import type { GrantRowFragment } from "@/schema";
import { Badge } from "./Badge";
import { FormButton } from "./Dialog";
import { EntityLink } from "./EntityLink";
import { words } from "./format";
import { GrantButton, PRIVILEGES } from "./GrantButton";
import { Card } from "./Page";
import { Empty, Loaded } from "./States";
import { Table } from "./Table";

const GRANTS = graphql(`
  query GrantsOf($id: ID!, $held: Boolean!) {
    entity(id: $id) {
      id kind name viewerCan
      parent { id }
      grants @skip(if: $held) { ...GrantRow }
      ... on User @include(if: $held) { heldGrants { ...GrantRow } }
      ... on Team @include(if: $held) { heldGrants { ...GrantRow } }
    }
  }
  fragment GrantRow on Grant {
    privilege viewerCanRevoke
    principal { id kind name }
    entity { id kind name ... on Job { parent { name } } ... on Workflow { parent { name } } }
    fabric { name }
  }
`);
const REVOKE = graphql(`mutation RevokeGrant($input: GrantInput!) { revoke(input: $input) { privilege } }`);

async function withInherited(id: string) {
  const { entity } = await request(GRANTS, { id, held: false });
  const grants: GrantRowFragment[] = [...(entity?.grants ?? [])];
  if (entity?.parent) grants.push(...(await withInherited(entity.parent.id)).grants);
  return { entity, grants };
}

/** A card of who may do what on an entity, by grants on it or above it. */
export function Grants({ entity: id }: { entity: string }) {
  const query = useQuery({ queryKey: ["grants", id], queryFn: () => withInherited(id) });
  return (
    <Loaded query={query}>
      {({ entity, grants }) => {
        const isAdmin = entity?.viewerCan.includes("ADMIN");
        // An admin on some fabrics only may revoke their own grants there, so those name the fabrics.
        const administered = grants.flatMap(({ fabric, viewerCanRevoke }) =>
          viewerCanRevoke && fabric ? fabric.name : [],
        );
        const onlyOn = isAdmin ? undefined : [...new Set(administered)];
        const mayGrant = isAdmin || administered.length > 0;
        return (
          <Card
            title="Who has access"
            flush
            actions={entity && mayGrant && <GrantButton on={entity} onlyOn={onlyOn} />}
          >
            <GrantTable grants={grants} here={entity?.id} />
            {!isAdmin && (
              <p className="rows-foot muted small">
                {mayGrant
                  ? `You see and give only grants that are limited to ${onlyOn?.join(" or ")}.`
                  : "Only its admins see others' grants, and give new ones."}
              </p>
            )}
          </Card>
        );
      }}
    </Loaded>
  );
}

/** A card of the grants that a user or team holds. */
export function HeldGrants({ holder: id, mayGrant }: { holder: string; mayGrant: boolean }) {
  return (
    <Loaded query={useRead(GRANTS, { id, held: true })}>
      {({ entity }) => (
        <Card
          title={entity?.kind === "TEAM" ? `Grants of the team ${entity.name}` : "Grants held"}
          flush
          actions={entity && mayGrant && <GrantButton holder={entity} />}
        >
          <GrantTable grants={(entity && "heldGrants" in entity && entity.heldGrants) || []} isHeld />
        </Card>
      )}
    </Loaded>
  );
}

export function GrantTable({
  grants,
  here,
  isHeld,
}: {
  grants: GrantRowFragment[];
  here?: string;
  isHeld?: boolean;
}) {
  const holder = {
    head: "Holder",
    cell: (grant: GrantRowFragment) => <EntityLink entity={grant.principal} />,
  };
  return (
    <Table
      label="Grants"
      rows={grants}
      keyOf={(grant) => [grant.principal.id, grant.privilege, grant.entity.id, grant.fabric?.name].join()}
      empty={
        <Empty icon={ShieldCheck} title="No grants to show">
          Nothing is allowed until it is granted. An admin of an entity gives grants on it.
        </Empty>
      }
      columns={[
        ...(isHeld ? [] : [holder]),
        {
          head: "Privilege",
          cell: ({ privilege }) => (
            <Badge tone={privilege === "ADMIN" ? "accent" : "plain"} title={PRIVILEGES[privilege]}>
              {words(privilege)}
            </Badge>
          ),
        },
        {
          head: "On",
          cell: ({ entity }) =>
            entity.id === here ? (
              `This ${words(entity.kind).toLowerCase()}`
            ) : (
              <span className="row">
                <EntityLink entity={entity} />
                <span className="muted small">
                  {here
                    ? "inherited"
                    : entity.kind === "HUB"
                      ? "everything"
                      : words(entity.kind).toLowerCase()}
                </span>
              </span>
            ),
        },
        {
          head: "Fabric",
          cell: ({ fabric, entity }) =>
            fabric?.name ?? <span className="muted">{entity.kind === "FABRIC" ? "–" : "All"}</span>,
        },
        {
          head: "Actions",
          as: "actions",
          cell: (grant) =>
            (!here || grant.entity.id === here) && grant.viewerCanRevoke && <Revoke grant={grant} />,
        },
      ]}
    />
  );
}

function Revoke({ grant: { principal, privilege, entity, fabric } }: { grant: GrantRowFragment }) {
  const input = { principal: principal.id, privilege, entity: entity.id, fabric: fabric?.name };
  return (
    <FormButton
      title="Revoke this grant?"
      button={{ small: true, look: "quiet", children: "Revoke" }}
      submit="Revoke"
      isDangerous
      act={() => request(REVOKE, { input })}
    >
      <p>
        <b>{principal.name}</b> loses <b>{privilege.toLowerCase()}</b> on <b>{entity.name}</b>
        {fabric && ` on ${fabric.name}`} at once, on open connections too.
      </p>
    </FormButton>
  );
}
