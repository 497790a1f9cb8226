// Drafts live in the browser's storage, so that a reload loses nothing and two tabs show the same one.
import { useMemo, useSyncExternalStore } from "react";

/** A file's text when the person began to change it, and now. Null is no file. */
export type Change = { before: string | null; after: string | null };
/** `base` is the last commit that the changes were seen to fit. */
export type Stored = { base: string | null; changes: Record<string, Change> };

const PREFIX = "weft.draft";
const listeners = new Set<() => void>();
// What the storage had no room for.
const unsaved = new Map<string, string>();

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export function keyOf(user: string, project: string, workflow: string, branch: string): string {
  return JSON.stringify([PREFIX, user, project, workflow, branch]);
}

function textAt(key: string): string | null {
  return unsaved.get(key) ?? localStorage.getItem(key);
}

function parsed(text: string | null): Stored {
  return text ? JSON.parse(text) : { base: null, changes: {} };
}

export function load(key: string): Stored {
  return parsed(textAt(key));
}

export function save(key: string, draft: Stored): void {
  const text = JSON.stringify(draft);
  unsaved.delete(key);
  try {
    if (Object.keys(draft.changes).length) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    unsaved.set(key, text);
  }
  for (const listener of listeners) listener();
}

export function isUnsaved(key: string): boolean {
  return unsaved.has(key);
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

export function useStored(key: string): Stored {
  const text = useSyncExternalStore(subscribe, () => textAt(key));
  return useMemo(() => parsed(text), [text]);
}

export function draftsIn(user: string, project: string) {
  const start = JSON.stringify([PREFIX, user, project]).slice(0, -1);
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(start))
    .sort()
    .map((key) => {
      const [workflow = "", branch = ""] = (JSON.parse(key) as string[]).slice(3);
      return { workflow, branch, files: Object.keys(load(key).changes).length };
    });
}
