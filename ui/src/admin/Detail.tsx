import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { FormButton } from "@/parts/Dialog";
import { FactList } from "@/parts/FactList";
import { Field } from "@/parts/Form";
import { Grants } from "@/parts/Grants";
import { address, to, useParameters } from "@/parts/links";
import { Card, Page, Tabs } from "@/parts/Page";
import type { Kind, Privilege } from "@/schema";

const DELETE = graphql(`mutation AdminDelete($id: ID!) { deleteEntity(entity: $id) { id } }`);
const RENAME = graphql(
  `mutation AdminRename($id: ID!, $name: String!) { renameEntity(entity: $id, name: $name) { name } }`,
);

type Managed = { id: string; kind: Kind; name: string; viewerCan: Privilege[] };

type Props = {
  section: [label: string, path: string];
  entity: Managed;
  subtitle?: ReactNode;
  badges?: ReactNode;
  /** What deleting it does. */
  loss: string;
  /** Each tab's content by its label. Access and Activity follow them. */
  views: Record<string, ReactNode>;
};

/** One entity's page in a section. */
export function Detail({ section: [label, path], entity, subtitle, badges, loss, views }: Props) {
  const [, go] = useLocation();
  const [parameters] = useParameters();
  const { id, name } = entity;
  const all: Record<string, ReactNode> = {
    ...views,
    Access: <Grants entity={id} />,
    Activity: (
      <Card flush>
        <FactList where={{ entity: id }} />
      </Card>
    ),
  };
  const labels = Object.keys(all);
  const current = labels.find((each) => each.toLowerCase() === parameters.get("tab")) ?? labels[0] ?? "";
  const tabs = labels.map((each, place) => ({
    label: each,
    href: address(["admin", path, name], { tab: place ? each.toLowerCase() : null }),
    isCurrent: each === current,
  }));
  const actions = (
    <>
      <Link className="button quiet" href={to.entity(id, "overview")}>
        In the catalog
      </Link>
      {entity.viewerCan.includes("ADMIN") && entity.kind !== "ASPECT_DEFINITION" && (
        <FormButton
          title={`Rename ${name}`}
          button={{ icon: Pencil, children: "Rename" }}
          submit="Rename"
          act={async (values) => {
            const { renameEntity } = await request(RENAME, { id, name: values.text("name") });
            go(to.admin(path, renameEntity.name), { replace: true });
          }}
        >
          <Field
            label="Name"
            hint="Its grants and history stay. Code and scripts that use the old name must follow."
          >
            <input name="name" required defaultValue={name} />
          </Field>
        </FormButton>
      )}
      <Delete entity={entity} loss={loss} onDeleted={() => go(to.admin(path), { replace: true })} />
    </>
  );
  return (
    <Page
      title={name}
      crumbs={[[label, to.admin(path)]]}
      subtitle={subtitle}
      badges={badges}
      actions={actions}
    >
      <Tabs label={`Views of ${name}`} tabs={tabs} />
      {all[current]}
    </Page>
  );
}

/** Without `onDeleted` it is small, for a table's row. */
export function Delete({
  entity,
  loss,
  onDeleted,
}: {
  entity: Managed;
  loss: string;
  onDeleted?: () => void;
}) {
  if (!entity.viewerCan.includes("ADMIN")) return null;
  return (
    <FormButton
      title={`Delete ${entity.name}?`}
      button={
        onDeleted
          ? { look: "danger", icon: Trash2, children: "Delete" }
          : { look: "quiet", small: true, icon: Trash2, label: `Delete ${entity.name}` }
      }
      submit="Delete"
      isDangerous
      act={() => request(DELETE, { id: entity.id }).then(onDeleted)}
    >
      <p>{loss}</p>
      <p className="muted">You can bring it back from the list's Deleted view, while its name is free.</p>
    </FormButton>
  );
}
