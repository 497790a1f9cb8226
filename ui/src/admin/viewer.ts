import { createContext, use } from "react";
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import type { AdminViewerQuery } from "@/schema";

const VIEWER = graphql(`query AdminViewer { viewer { id name } hub { viewerCan } }`);

export const Viewer = createContext<AdminViewerQuery | null>(null);

export function useViewerQuery() {
  return useRead(VIEWER, {});
}

/** Who is looking, and what they may do on the hub as a whole. */
export function useViewer() {
  const known = use(Viewer);
  const can = known?.hub?.viewerCan ?? [];
  return {
    name: known?.viewer.name ?? "",
    isAdmin: can.includes("ADMIN"),
    mayCreate: can.includes("CREATE"),
    mayRead: can.includes("READ"),
  };
}
