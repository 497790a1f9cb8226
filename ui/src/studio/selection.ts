import { to, useParameters } from "@/parts/links";
import type { Draft } from "./useDraft";
import type { Outline } from "./useOutline";

const KINDS = ["step", "source", "target", "file"] as const;

/** A target goes by the step that it stores, and a file by its path. */
export type Selection = { kind: (typeof KINDS)[number]; name: string };

export function idOf({ kind, name }: Selection): string {
  return `${kind}:${name}`;
}

export function useSelect() {
  const [, change] = useParameters();
  return (selection: Selection | null, { line = 0, replace = false } = {}) => {
    const none = Object.fromEntries(KINDS.map((kind) => [kind, null]));
    change({ ...none, ...(selection && { [selection.kind]: selection.name }), line }, { replace });
  };
}

export function selectionIn(parameters: URLSearchParams): Selection | null {
  const kind = KINDS.find((each) => parameters.get(each));
  const name = (kind && parameters.get(kind)) ?? "";
  return kind ? { kind, name: kind === "file" ? name : name.toLowerCase() } : null;
}

export function firstStep({ steps }: Outline): Selection | null {
  const step = steps.find(({ reads }) => reads?.every((name) => name.includes("."))) ?? steps[0];
  return step ? { kind: "step", name: step.name } : null;
}

export function selectionOfFile(draft: Draft, path: string): Selection {
  const step = /^steps\/([^/]+)\.(sql|py)$/i.exec(draft.shortName(path))?.[1];
  return step ? { kind: "step", name: step.toLowerCase() } : { kind: "file", name: path };
}

export function pathOf(draft: Draft, selection: Selection): string | undefined {
  if (selection.kind === "file") return selection.name;
  if (selection.kind === "source") return `schemas/${selection.name}.toml`;
  if (selection.kind === "target") return `${draft.folder}workflow.toml`;
  return draft.paths.find((path) => idOf(selectionOfFile(draft, path)) === idOf(selection));
}

export function crumbsOf(project: string): [string, string][] {
  return [
    ["Studio", "/studio"],
    [project, to.project(project)],
  ];
}
