// Unsaved edits, kept in this browser for each user, notebook and ref.
import { type RefObject, useEffect, useEffectEvent, useState } from "react";
import { refresh } from "@/api/hooks";
import { areSame, type Cell, type Content, type File, identified, type Place } from "./cells";

/** `saved` is what the commit `base` has: null if the notebook is new. */
export type Draft = { base: string; saved: Content[] | null; cells: Cell[] };

const prefixOf = (user: string) => `weft.notebook/${user}/`;
const keyOf = (user: string, { project, name, ref }: Place) => `${prefixOf(user)}${project}/${name}/${ref}`;
const isEdited = ({ saved, cells }: Draft) => !saved || !areSame(saved, cells);

export function readDraft(user: string, place: Place): Draft | null {
  return JSON.parse(localStorage.getItem(keyOf(user, place)) ?? "null");
}

export function keepDraft(user: string, place: Place, draft: Draft | null): void {
  if (draft && isEdited(draft)) localStorage.setItem(keyOf(user, place), JSON.stringify(draft));
  else localStorage.removeItem(keyOf(user, place));
}

export function draftedPlaces(user: string): Place[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefixOf(user)));
  return keys.sort().map((key) => {
    const [project = "", name = "", ...ref] = key.slice(prefixOf(user).length).split("/");
    return { project, name, ref: ref.join("/") };
  });
}

/** Without edits it follows the file. `latest` carries cells' ids from one ref to the next. */
export function useDraft(user: string, place: Place, file: File, latest: RefObject<Cell[]>) {
  const saved = file.source === null ? null : file.cells;
  const fromFile = () => ({ base: file.commit, saved, cells: identified(file.cells, latest.current) });
  const [draft, setDraft] = useState<Draft>(() => readDraft(user, place) ?? fromFile());
  const [isKept, setKept] = useState(true);
  const isBehind = saved && draft.saved ? !areSame(saved, draft.saved) : saved !== draft.saved;

  const change = (next: Draft) => {
    latest.current = next.cells;
    setDraft(next);
    try {
      keepDraft(user, place, next);
      setKept(true);
    } catch {
      setKept(false);
    }
  };
  const followFile = useEffectEvent(() => {
    const isSaved = saved && areSame(saved, draft.cells);
    if (isSaved || !isBehind) change({ base: file.commit, saved, cells: draft.cells });
    else if (saved && !isEdited(draft)) change(fromFile());
    else change(saved ? draft : { ...draft, base: file.commit, saved });
  });
  useEffect(() => followFile(), [file.commit, file.source]);

  // Two tabs show one draft, so that neither overwrites what was typed in the other.
  const followTab = useEffectEvent(({ key, newValue }: StorageEvent) => {
    if (key !== keyOf(user, place)) return;
    const next: Draft = newValue ? JSON.parse(newValue) : fromFile();
    latest.current = next.cells;
    setDraft(next);
    // The other tab may have saved it.
    if (!newValue) refresh();
  });
  useEffect(() => {
    addEventListener("storage", followTab);
    return () => removeEventListener("storage", followTab);
  }, []);

  return {
    ...draft,
    isEdited: isEdited(draft),
    isBehind,
    isKept,
    setCells: (cells: Cell[]) => change({ ...draft, cells }),
    discard: () => (saved ? change(fromFile()) : keepDraft(user, place, null)),
  };
}
