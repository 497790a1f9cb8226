// From links to what is drawn: cards with rows, and the wires between them.
import { arrange, type Lane, type Point, pairOf } from "@/parts/layers";
import { type End, keyOf, type Link } from "./links";
import type { Found } from "./reading";

// drawing.css draws to the same sizes.
const [WIDTH, HEAD, ROW, TOOL, FOOT] = [216, 52, 24, 32, 6];
export const PAGE = 12;

export type Rect = Point & { width: number; height: number };
export type Row = { key: string; name: string; type?: string; isFollowed?: boolean; isChanged?: boolean };
export type Browsing = { page: number; filter: string };
export type Card = Rect & {
  end: End;
  /** The links between whole datasets that lead into it. */
  made: Link[];
  isExpanded: boolean;
  isFollowed: boolean;
  /** Those on this page, of `matches` that pass the filter. */
  rows: Row[];
  matches: number;
  /** Only if it has more than a page of columns. */
  browsing?: Browsing;
};
export type Wire = Rect & { link: Link; path: string; head: string; middle: Point; look: string };
export type Scene = { cards: Card[]; wires: Wire[]; bounds: Rect };
export type Choices = {
  expanded: string[];
  browsing: Record<string, Browsing>;
  followed?: [id: string, column: string];
};

export function sceneOf(found: Found, { expanded, browsing, followed }: Choices): Scene {
  const cards = new Map<string, Card>();
  const cardOf = (end: End) => {
    const fresh = {
      x: 0,
      y: 0,
      width: WIDTH,
      height: HEAD,
      made: [],
      rows: [],
      matches: 0,
      isFollowed: false,
    };
    const card = cards.get(end.id) ?? {
      ...fresh,
      end: { ...end, column: null },
      isExpanded: expanded.includes(end.id),
    };
    cards.set(end.id, card);
    return card;
  };
  if (found.start) cardOf(found.start);
  for (const link of found.links) {
    const ends = [cardOf(link.source), cardOf(link.target)];
    if (link.kind === "TABLE") ends[1]?.made.push(link);
    if (link.isFollowed) for (const card of ends) card.isFollowed = true;
  }

  const showRows = (links: Link[], isExpanded: boolean) => {
    const rows = rowsOf(found, links, followed);
    for (const [id, card] of cards) {
      if (card.isExpanded === isExpanded) turnTo(card, [...(rows.get(id)?.values() ?? [])], browsing[id]);
    }
  };
  // The other cards show only the columns that are linked to those in view.
  showRows(found.links, true);
  const isInView = ({ id, column }: End) => {
    const card = cards.get(id);
    return card?.isExpanded && (!column || card.rows.some((row) => row.key === keyOf(column)));
  };
  const links = found.links.filter(
    (one) =>
      one.kind === "TABLE" || one.isFollowed || one.change || isInView(one.source) || isInView(one.target),
  );
  showRows(links, false);

  const arrow = (link: Link) => ({ source: link.source.id, target: link.target.id });
  const { places, lanes } = arrange(
    [...cards].map(([id, card]) => ({ ...card, id })),
    links.map(arrow),
  );
  for (const [id, card] of cards) [card.x, card.y] = [places.get(id)?.x ?? 0, places.get(id)?.y ?? 0];

  const byColumn = new Set(links.filter((link) => link.kind !== "TABLE").map((link) => pairOf(arrow(link))));
  const wires = links
    .filter((link) => link.kind !== "TABLE" || link.change || !byColumn.has(pairOf(arrow(link))))
    .map((link) =>
      wireOf(link, cardOf(link.source), cardOf(link.target), lanes.get(pairOf(arrow(link))) ?? []),
    );
  const stress = ({ link }: Wire) => Number(!!(link.isFollowed || link.change));
  const inOrder = [...cards.values()].sort((a, b) => a.x - b.x || a.y - b.y);
  return {
    cards: inOrder,
    wires: wires.sort((a, b) => stress(a) - stress(b)),
    bounds: around([...inOrder, ...wires]),
  };
}

function rowsOf(found: Found, links: Link[], followed: Choices["followed"]) {
  const all = new Map<string, Map<string, Row>>();
  const rowOf = (id: string, name: string) => {
    const rows = all.get(id) ?? new Map<string, Row>();
    const row = rows.get(keyOf(name)) ?? { key: keyOf(name), name };
    all.set(id, rows.set(row.key, row));
    return row;
  };
  for (const [id, columns] of found.columns)
    for (const { name, type } of columns) rowOf(id, name).type ??= type;
  for (const link of links) {
    for (const end of [link.source, link.target]) {
      const row = end.column ? rowOf(end.id, end.column) : undefined;
      if (row && link.isFollowed && link.kind === "DIRECT") row.isFollowed = true;
      if (row && link.change) row.isChanged = true;
    }
  }
  if (followed) rowOf(...followed).isFollowed = true;
  return all;
}

function turnTo(card: Card, all: Row[], { page, filter }: Browsing = { page: 0, filter: "" }) {
  const isWide = all.length > PAGE;
  const stress = (row: Row) => Number(isWide && !!(row.isFollowed || row.isChanged));
  const matching = all.filter((row) => !isWide || row.key.includes(filter.trim().toLowerCase()));
  const last = Math.max(Math.ceil(matching.length / PAGE) - 1, 0);
  card.browsing = isWide ? { page: Math.min(page, last), filter } : undefined;
  const first = Math.min(page, last) * PAGE;
  card.rows = matching.sort((a, b) => stress(b) - stress(a)).slice(first, first + PAGE);
  card.matches = matching.length;
  // A wide table keeps its height, so that its filter and pager stay under the pointer.
  const rows = Math.max(card.rows.length, Number(card.isExpanded));
  card.height = HEAD + (isWide ? 2 * TOOL + PAGE * ROW : rows && rows * ROW + FOOT);
}

/** A column on another page is met at the pager. */
function heightOf(card: Card, column: string | null): number {
  if (!column) return card.y + HEAD / 2;
  const index = card.rows.findIndex((row) => row.key === keyOf(column));
  if (index < 0) return card.y + card.height - TOOL / 2;
  return card.y + HEAD + (card.browsing ? TOOL : FOOT / 2) + (index + 0.5) * ROW;
}

function wireOf(link: Link, from: Card, to: Card, lanes: Lane[]): Wire {
  const start = { x: from.x + WIDTH, y: heightOf(from, link.source.column), width: 0 };
  const end = { x: to.x - 6, y: heightOf(to, link.target.column), width: 0 };
  // One that closes a circle goes back over the cards.
  const back = { x: start.x, y: Math.min(from.y, to.y) - 12, width: end.x - start.x };
  const stops = [...(end.x < start.x ? [back] : lanes), end];
  let [path, at, middle] = [`M${start.x} ${start.y}`, start as Point, start as Point];
  for (const { x, y, width } of stops) {
    const bend = x > at.x ? (x - at.x) / 2 : 28;
    const [out, into] = x > at.x ? [bend, -bend] : width ? [bend, bend] : [-bend, -bend];
    path += `C${at.x + out} ${at.y} ${x + into} ${y} ${x} ${y}h${width}`;
    middle = { x: (at.x + x) / 2, y: (at.y + y) / 2 };
    at = { x: x + width, y };
  }
  const look = [link.kind.toLowerCase(), link.isFollowed && "followed", link.change]
    .filter(Boolean)
    .join(" ");
  const box = around([start, ...stops].map(({ x, y }) => ({ x, y, width: 0, height: 0 })));
  return { ...box, link, path, head: `M${end.x - 1} ${end.y - 3.5}l7 3.5l-7 3.5z`, middle, look };
}

function around(rects: Rect[]): Rect {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of rects) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}
