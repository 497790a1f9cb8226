// What has been typed and not saved yet. It outlives a change of view, and the browser asks before it is lost.
import { useState } from "react";

const drafts = new Map<string, unknown>();

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

export function useDraft<Value>(key: string, initial: Value) {
  const [value, setValue] = useState(() => (drafts.has(key) ? (drafts.get(key) as Value) : initial));
  const change = (next: Value) => {
    if (next === "" && initial === "") drafts.delete(key);
    else drafts.set(key, next);
    setValue(next);
  };
  return [value, change] as const;
}

function keysUnder(prefix: string): string[] {
  return [...drafts.keys()].filter((key) => `${key}/`.startsWith(`${prefix}/`));
}

export function hasDraft(prefix: string): boolean {
  return keysUnder(prefix).length > 0;
}

export function forgetDraft(prefix: string): void {
  for (const key of keysUnder(prefix)) drafts.delete(key);
}
