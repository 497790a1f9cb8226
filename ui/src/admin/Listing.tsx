import { SearchX, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { usePages, useWrite } from "@/api/hooks";
import type { Operation } from "@/api/request";
import { graphql } from "@/graphql";
import { Button } from "@/parts/Button";
import { fullName } from "@/parts/EntityField";
import { KindIcon } from "@/parts/EntityLink";
import { to, useParameters } from "@/parts/links";
import { Card, Page } from "@/parts/Page";
import { Empty, Failure, Loaded, More } from "@/parts/States";
import { type Column, Table } from "@/parts/Table";
import { Time } from "@/parts/Time";
import { useSettled } from "@/parts/useSettled";
import type { EntityFilter, Kind } from "@/schema";

const DELETED = graphql(`
  query AdminDeleted($kind: Kind!, $text: String, $after: String) {
    entities(kind: $kind, where: { deleted: true, nameContains: $text }, first: 50, after: $after) {
      nodes { id kind name deletedAt viewerCan parent { kind name } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
const UNDELETE = graphql(`mutation AdminUndelete($id: ID!) { undeleteEntity(entity: $id) { id } }`);

type Listed<Row> = { list: { nodes: Row[]; pageInfo: { hasNextPage: boolean; endCursor: string | null } } };

type Props<Row> = {
  title: string;
  subtitle: string;
  kind: Kind;
  operation: Operation<Listed<Row>, { where?: EntityFilter | null; after?: string | null }>;
  columns: Column<NoInfer<Row>>[];
  /** The button that makes one, for those who may. */
  create: ReactNode;
  /** What to do when there are none. */
  advice: string;
  every?: number;
};

/** A section's page of entities: those that are live, or those that can be undeleted. */
export function Listing<Row extends { id: string }>(props: Props<Row>) {
  const { title, subtitle, kind, operation, columns, create, advice, every } = props;
  const [parameters, change] = useParameters();
  const isDeleted = parameters.has("deleted");
  const text = useNameFilter();
  const options = { keepPrevious: true, enabled: !isDeleted, every };
  const pages = usePages(operation, { where: { nameContains: text } }, (result) => result.list, options);
  const none = (
    <Empty title={`No ${title.toLowerCase()} to show`}>
      {create ? advice : "You see those that you have a grant on. Ask an admin for one."}
    </Empty>
  );
  return (
    <Page title={title} subtitle={subtitle} actions={create}>
      <div className="row spread">
        <NameFilter />
        <Button
          icon={Trash2}
          aria-pressed={isDeleted}
          onClick={() => change({ deleted: isDeleted ? null : 1 })}
        >
          Deleted
        </Button>
      </div>
      <Card flush>
        {isDeleted ? (
          <Deleted kind={kind} text={text} />
        ) : (
          <Loaded query={pages}>
            {(rows) => (
              <>
                <Table
                  label={title}
                  rows={rows}
                  columns={columns}
                  keyOf={(row) => row.id}
                  empty={text ? <NoMatch /> : none}
                />
                <More of={pages} />
              </>
            )}
          </Loaded>
        )}
      </Card>
    </Page>
  );
}

export function useNameFilter(): string | null {
  return useSettled(useParameters()[0].get("q")?.trim() || null, 150);
}

export function NameFilter({ label = "Filter by name" }: { label?: string }) {
  const [parameters, change] = useParameters();
  return (
    <input
      type="search"
      size={32}
      aria-label={label}
      placeholder={label}
      value={parameters.get("q") ?? ""}
      onChange={(event) => change({ q: event.target.value }, { replace: true })}
    />
  );
}

function NoMatch() {
  return (
    <Empty icon={SearchX} title="No name matches">
      Shorten the filter, or clear it.
    </Empty>
  );
}

export function NameLink({ section, of }: { section: string; of: { kind: Kind; name: string } }) {
  return (
    <Link href={to.admin(section, of.name)}>
      <KindIcon kind={of.kind} /> {of.name}
    </Link>
  );
}

export function None({ children = "–" }: { children?: string }) {
  return <span className="muted">{children}</span>;
}

function Deleted({ kind, text }: { kind: Kind; text: string | null }) {
  const pages = usePages(DELETED, { kind, text }, (result) => result.entities, { keepPrevious: true });
  const undelete = useWrite(UNDELETE);
  const none = (
    <Empty icon={Trash2} title="None is deleted">
      What is deleted waits here, and can be brought back.
    </Empty>
  );
  return (
    <Loaded query={pages}>
      {(rows) => (
        <>
          <Failure error={undelete.error} />
          <Table
            label="Deleted"
            rows={rows}
            keyOf={(row) => row.id}
            empty={text ? <NoMatch /> : none}
            columns={[
              { head: "Name", cell: fullName },
              { head: "Deleted", cell: (row) => <Time at={row.deletedAt} /> },
              {
                head: "Actions",
                as: "actions",
                cell: ({ id, viewerCan }) =>
                  viewerCan.includes("ADMIN") && (
                    <Button
                      small
                      busy={undelete.isPending && undelete.variables.id === id}
                      onClick={() => undelete.mutate({ id })}
                    >
                      Undelete
                    </Button>
                  ),
              },
            ]}
          />
          <More of={pages} />
        </>
      )}
    </Loaded>
  );
}
