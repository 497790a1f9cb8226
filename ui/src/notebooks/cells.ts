import { graphql } from "@/graphql";
import { address } from "@/parts/links";
import type { CellKind, NotebookAtQuery } from "@/schema";

export const NOTEBOOK = graphql(`query NotebookAt($project: String!, $name: String!, $ref: String) {
  project(name: $project) {
    viewerCan defaultBranch
    notebookFile(name: $name, ref: $ref) { ...NotebookParts }
  }
  notebook(project: $project, name: $name) { id file(ref: $ref) { ...NotebookParts } }
}
fragment NotebookParts on NotebookFile {
  path commit source faults { line message } cells { kind text chart { kind x y } }
}`);

export type File = NonNullable<NonNullable<NotebookAtQuery["project"]>["notebookFile"]>;
export type Content = File["cells"][number];
/** The id is this browser's own. A result hangs on it. */
export type Cell = Content & { id: string };
/** An empty `ref` is the default branch. */
export type Place = { project: string; name: string; ref: string };

export const KINDS: Record<CellKind, string> = {
  SQL: "SQL",
  PYTHON: "Python",
  MARKDOWN: "Markdown",
  COMMAND: "Command",
};

export function addressOf({ project, name, ref }: Place): string {
  return address(["notebooks", project, name], { ref });
}

export function newCell(kind: CellKind, text = ""): Cell {
  return { id: Math.random().toString(36).slice(2), kind, text, chart: null };
}

export function contentOf(cells: Content[]): Content[] {
  return cells.map(({ kind, text, chart }) => ({
    kind,
    text,
    chart: chart && { kind: chart.kind, x: chart.x, y: chart.y },
  }));
}

export function areSame(one: Content[], other: Content[]): boolean {
  return JSON.stringify(contentOf(one)) === JSON.stringify(contentOf(other));
}

/** A cell whose code is unchanged keeps its id, and so its result. */
export function identified(cells: Content[], earlier: Cell[]): Cell[] {
  const left = [...earlier];
  return cells.map((cell) => {
    const place = left.findIndex(({ kind, text }) => kind === cell.kind && text === cell.text);
    return { ...cell, id: ((place >= 0 && left.splice(place, 1)[0]) || newCell(cell.kind)).id };
  });
}

/** For showing differences. The hub alone writes the file. */
export function outline(cells: Content[]): string {
  const drawn = (chart: Content["chart"]) =>
    chart ? `, as a ${chart.kind.toLowerCase()} chart of ${chart.y.join(", ")} by ${chart.x}` : "";
  return cells.map(({ kind, text, chart }) => `── ${KINDS[kind]}${drawn(chart)}\n${text}\n`).join("");
}
