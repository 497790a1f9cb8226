import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import { KindIcon } from "@/parts/EntityLink";
import { type Linked, to, toEntity } from "@/parts/links";
import { Card } from "@/parts/Page";
import { Loaded } from "@/parts/States";
import type { CatalogWalkFragment } from "@/schema";

const NEIGHBOURS = graphql(`
  query CatalogNeighbours($of: ID!) {
    up: lineage(of: $of, direction: UPSTREAM, depth: 1) { ...CatalogWalk }
    down: lineage(of: $of, direction: DOWNSTREAM, depth: 1) { ...CatalogWalk }
  }
  fragment CatalogWalk on LineageWalk {
    reached { name isReport entity { id kind name } }
    edges { madeBy { kind name entity { id kind name parent { name } } } }
  }
`);

const MOST = 6;

type Item = { name: string; entity: Linked | null };

function makersOf(walk: CatalogWalkFragment | null): Item[] {
  const makers = walk?.edges.flatMap(({ madeBy }) => madeBy ?? []) ?? [];
  // A view or report is itself the far end.
  const others = makers.filter(({ kind }) => kind !== "VIEW" && kind !== "REPORT");
  return [...new Map(others.map((maker) => [`${maker.kind} ${maker.name}`, maker])).values()];
}

export function Neighbours({ name }: { name: string }) {
  const graph = <Link href={to.lineage(name)}>See the graph</Link>;
  return (
    <Card title="Lineage" actions={graph}>
      <Loaded query={useRead(NEIGHBOURS, { of: name })}>
        {({ up, down }) =>
          up?.edges.length || down?.edges.length ? (
            <>
              <Group title="Made by" items={makersOf(up)} />
              <Group title="Made from" items={up?.reached ?? []} />
              <Group title="Read by" items={makersOf(down)} />
              <Group title="Feeds" items={down?.reached ?? []} />
            </>
          ) : (
            <p className="muted">No workflow, view or report that you may read makes it or reads it.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Group({ title, items }: { title: string; items: Item[] }): ReactNode {
  if (!items.length) return null;
  return (
    <section className="stack tight" aria-label={title}>
      <h3 className="catalog-label">{title}</h3>
      {items.slice(0, MOST).map(({ name, entity }) => (
        <div key={entity?.id ?? name} className="clip" title={name}>
          {entity ? (
            <Link href={toEntity(entity)}>
              <KindIcon kind={entity.kind} /> {name}
            </Link>
          ) : (
            name
          )}
        </div>
      ))}
      {items.length > MOST && (
        <span className="muted small">and {items.length - MOST} more in the graph</span>
      )}
    </section>
  );
}
