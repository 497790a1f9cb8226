import { useSyncExternalStore } from "react";

export type Theme = "light" | "dark";

const KEY = "weft-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

function current(): Theme {
  return (localStorage.getItem(KEY) as Theme | null) ?? (system.matches ? "dark" : "light");
}

function apply() {
  document.documentElement.dataset.scheme = current();
  for (const listener of listeners) listener();
}

system.addEventListener("change", apply);
apply();

export function setTheme(theme: Theme) {
  // Choosing the system's own goes back to following it.
  if ((theme === "dark") === system.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, theme);
  apply();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, current);
}
