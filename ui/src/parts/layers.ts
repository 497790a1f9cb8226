// A layered layout in a fixed number of sweeps, so that its time grows only with the graph's size.

export type Box = { id: string; width: number; height: number };
export type Point = { x: number; y: number };
/** Where an edge that skips layers crosses one of them. */
export type Lane = Point & { width: number };
type Arrow = { source: string; target: string };

type Item = Point & { width: number; height: number; rank: number; before: Item[]; after: Item[] };

const [ACROSS, DOWN, LANE] = [72, 24, 10];
const SWEEPS = 8;
// Past this, edges go straight, behind whatever is in their way.
const MOST_LANES = 6000;

export const pairOf = ({ source, target }: Arrow) => `${source}>${target}`;

/** Each box's top left corner, and by `pairOf` the lanes that are kept free for each edge. */
export function arrange(boxes: Box[], edges: Arrow[]) {
  const items = new Map(boxes.map(({ id, width, height }) => [id, newItem(width, height)]));
  const ends = new Map<string, [Item, Item]>();
  for (const edge of edges) {
    const [from, to] = [items.get(edge.source), items.get(edge.target)];
    if (!from || !to || from === to || ends.has(pairOf(edge))) continue;
    ends.set(pairOf(edge), [from, to]);
    join(from, to);
  }
  const all = ranked([...items.values()]);
  for (const item of all) [item.before, item.after] = [[], []];

  const lanes = new Map<string, Item[]>();
  let room = MOST_LANES;
  for (const [pair, [from, to]] of ends) {
    const skipped = to.rank - from.rank - 1;
    if (skipped < 0) continue;
    const own = Array.from({ length: skipped > room ? 0 : skipped }, (_, n) =>
      newItem(0, 0, from.rank + n + 1),
    );
    room -= own.length;
    [...own, to].reduce(join, from);
    all.push(...own);
    lanes.set(pair, own);
  }

  const layers: Item[][] = Array.from({ length: greatest(all, (item) => item.rank + 1) }, () => []);
  for (const item of all) layers[item.rank]?.push(item);
  place(layers);
  return { places: items as Map<string, Point>, lanes: lanes as Map<string, Lane[]> };
}

function newItem(width: number, height: number, rank = 0): Item {
  return { x: 0, y: 0, width, height, rank, before: [], after: [] };
}

function join(from: Item, to: Item): Item {
  from.after.push(to);
  to.before.push(from);
  return to;
}

function greatest(items: Item[], measure: (item: Item) => number): number {
  return items.reduce((most, item) => Math.max(most, measure(item)), 0);
}

/** Sets each one's layer. An edge that closes a circle is left to point backwards. */
function ranked(items: Item[]): Item[] {
  const [seen, order] = [new Set<Item>(), new Map<Item, number>()];
  for (const root of items) {
    const path = seen.has(root) ? [] : [root];
    for (let item = path.at(-1); item; item = path.at(-1)) {
      seen.add(item);
      const next = item.before.find((one) => !seen.has(one));
      if (next) path.push(next);
      else {
        item.rank = greatest(item.before, (one) => (order.has(one) ? one.rank + 1 : 0));
        order.set(item, order.size);
        path.pop();
      }
    }
  }
  // What feeds more than it reads moves up to its first reader, which shortens the edges.
  for (const item of [...order.keys()].reverse()) {
    const ahead = item.after.filter((one) => one.rank > item.rank);
    if (ahead.length > item.before.length) item.rank = Math.min(...ahead.map((one) => one.rank)) - 1;
  }
  return items;
}

function place(layers: Item[][]) {
  let x = 0;
  for (const layer of layers) {
    const width = greatest(layer, (item) => item.width);
    for (const item of layer) [item.x, item.width] = [x, width];
    x += width && width + ACROSS;
    spread(layer.map((item) => [item, 0]));
  }
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      const wishes = layer.map((item): [Item, number] => {
        const near =
          sweep === SWEEPS ? [...item.before, ...item.after] : sweep % 2 ? item.after : item.before;
        const sum = near.reduce((total, one) => total + one.y + one.height / 2, 0);
        return [item, near.length ? sum / near.length : item.y + item.height / 2];
      });
      spread(wishes.sort((a, b) => a[1] - b[1]));
    }
  }
}

/** Puts each middle as near its wish as their order allows: those that would overlap move as one. */
function spread(wishes: [Item, number][]) {
  const groups: { sum: number; size: number }[] = [];
  let offset = 0;
  for (const [item, wish] of wishes) {
    const margin = (item.height ? DOWN : LANE) / 2;
    item.y = offset + margin;
    offset = item.y + item.height + margin;
    const group = { sum: wish - item.y - item.height / 2, size: 1 };
    for (
      let last = groups.at(-1);
      last && last.sum / last.size > group.sum / group.size;
      last = groups.at(-1)
    ) {
      group.sum += last.sum;
      group.size += last.size;
      groups.pop();
    }
    groups.push(group);
  }
  let start = 0;
  for (const { sum, size } of groups) {
    for (const [item] of wishes.slice(start, start + size)) item.y += Math.round(sum / size);
    start += size;
  }
}
