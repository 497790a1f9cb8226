import { useMemo } from "react";
import { useSearch } from "wouter";
import { useParameters } from "@/parts/links";

export const USUAL_DEPTH = 3;
export const DEEPEST = 100;

/** All that the URL says about what is shown. */
export function useView() {
  const search = useSearch();
  const [, change] = useParameters();
  // The router's own text is decoded once too often to parse.
  const view = useMemo(() => {
    const given = new URLSearchParams(location.search);
    const depth = Math.trunc(Number(given.get("depth")));
    return {
      of: given.get("of") ?? "",
      column: given.get("column"),
      /** The dataset whose column is followed, if that is not the start. */
      in: given.get("in"),
      project: given.get("project"),
      ref: given.get("ref"),
      base: given.get("base"),
      depth: depth > 0 ? Math.min(depth, DEEPEST) : USUAL_DEPTH,
      direction: ["up", "down"].find((one) => one === given.get("direction")) ?? "",
      hasIndirect: given.get("indirect") !== "no",
      expanded: given.get("expanded") ?? "",
      isList: given.get("view") === "list",
      node: given.get("node"),
      edge: given.get("edge"),
    };
  }, [search]);
  return [view, change] as const;
}

export type View = ReturnType<typeof useView>[0];
export type ChangeView = ReturnType<typeof useView>[1];

/** `expanded` holds datasets' names, with commas between. */
export function expandedIds(expanded: string): string[] {
  return [...new Set(expanded.toLowerCase().split(","))].filter(Boolean).map((name) => `dataset:${name}`);
}

export function toggled(expanded: string, id: string): string {
  const ids = expandedIds(expanded);
  const next = ids.includes(id) ? ids.filter((one) => one !== id) : [...ids, id];
  return next.map((one) => one.replace("dataset:", "")).join(",");
}
