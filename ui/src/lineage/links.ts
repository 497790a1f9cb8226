// The hub's edges, as the screen's links between datasets and columns.
import { words } from "@/parts/format";
import type { EdgeKind, LineageAroundQuery } from "@/schema";

type Edge = NonNullable<LineageAroundQuery["lineage"]>["edges"][number];
export type Maker = NonNullable<Edge["madeBy"]>;
export type Change = "added" | "removed" | "changed";

/** `id` is what the hub takes: `dataset:NAME` or `report:NAME`. */
export type End = { id: string; name: string; column: string | null; isReport: boolean; exists: boolean };
export type Link = {
  id: string;
  kind: EdgeKind;
  source: End;
  target: End;
  /** Null if grants hide it. */
  maker: Maker | null;
  change?: Change;
  isFollowed?: boolean;
};

export const KINDS: Partial<Record<EdgeKind, string>> = {
  TABLE: "Dataset",
  DIRECT: "Direct",
  INDIRECT: "Indirect",
};
export const CHANGES = {
  added: { tone: "good", sign: "+" },
  removed: { tone: "bad", sign: "−" },
  changed: { tone: "warn", sign: "~" },
} as const;

export function endOf({ name, column, isReport, entity }: Edge["source"]): End {
  const id = isReport ? `report:${name}` : `dataset:${name.toLowerCase()}`;
  return { id, name, column, isReport, exists: !!entity };
}

export function linkOf(edge: Omit<Edge, "hops">, more: Partial<Link> = {}): Link {
  const [source, target] = [endOf(edge.source), endOf(edge.target)];
  const id = [edge.kind, source.id, keyOf(source.column), target.id, keyOf(target.column)].join("|");
  return { id, kind: edge.kind, source, target, maker: edge.madeBy, ...more };
}

/** Spark ignores a column's letter case. */
export function keyOf(column: string | null): string {
  return column?.toLowerCase() ?? "";
}

export function spell({ name, column }: End): string {
  return column ? `${name}.${column}` : name;
}

export function describe(link: Link): string {
  const notes = [link.kind === "INDIRECT" && "indirect", link.change].filter(Boolean);
  return [`${spell(link.source)} to ${spell(link.target)}`, ...notes].join(", ");
}

/** Of a workflow or a job, whose name is PROJECT/NAME. */
export function projectOf(maker: Maker | null): string | undefined {
  return maker?.kind === "WORKFLOW" || maker?.kind === "JOB" ? maker.name.split("/")[0] : undefined;
}

export function makerText(maker: Maker | null): string {
  if (!maker) return "Code that you may not read";
  return maker.kind === "VIEW" || maker.kind === "REPORT"
    ? words(maker.kind)
    : `${words(maker.kind)} ${maker.name}`;
}
