import { useRef } from "react";
import { refresh } from "@/api/hooks";
import { useLive } from "@/api/live";
import { graphql } from "@/graphql";

const CHANGES = graphql(`
  subscription StudioChanges($project: ID!, $after: String) {
    changes(where: { entity: $project, actions: ["refs_moved", "deployed", "rolled_back"] }, after: $after) { cursor }
  }
`);

/** Reads the screen again whenever the project's refs or pins move, from the cursor of its first read on. */
export function usePushes(project: string | undefined, since: string | undefined) {
  const last = useRef<string>(undefined);
  const variables = () => ({ project: project ?? "", after: last.current ?? since });
  return useLive(CHANGES, project ?? null, variables, ({ changes }) => {
    last.current = changes.cursor;
    refresh();
  });
}
