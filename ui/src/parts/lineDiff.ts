/** A line's numbers count from 1. One that was added has no `old`, and one that was removed no `new`. */
export type DiffLine = { text: string; old?: number; new?: number };
type Pair = [before: number, after: number];

// A stretch with more pairs of lines than this, and no line to anchor it, shows as replaced.
const MOST_PAIRS = 250_000;

export function lineDiff(before: string, after: string): DiffLine[] {
  const [a, b] = [linesOf(before), linesOf(after)];
  const lines: DiffLine[] = [];
  let [i, j] = [0, 0];
  const advance = ([toI, toJ]: Pair) => {
    for (; i < toI; i++) lines.push({ text: a[i] ?? "", old: i + 1 });
    for (; j < toJ; j++) lines.push({ text: b[j] ?? "", new: j + 1 });
  };
  const keep = () => lines.push({ text: a[i] ?? "", old: ++i, new: ++j });
  const compareUpTo = ([endI, endJ]: Pair) => {
    while (i < endI && j < endJ && a[i] === b[j]) keep();
    let tail = 0;
    while (i < endI - tail && j < endJ - tail && a[endI - tail - 1] === b[endJ - tail - 1]) tail++;
    const [fromI, fromJ] = [i, j];
    for (const [x, y] of commonLines(a.slice(i, endI - tail), b.slice(j, endJ - tail))) {
      advance([fromI + x, fromJ + y]);
      keep();
    }
    advance([endI - tail, endJ - tail]);
    while (i < endI) keep();
  };
  for (const anchor of a.length * b.length > MOST_PAIRS ? anchors(a, b) : []) {
    compareUpTo(anchor);
    keep();
  }
  compareUpTo([a.length, b.length]);
  return lines;
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}

/** A longest common subsequence. */
function commonLines(a: string[], b: string[]): Pair[] {
  if (!a.length || !b.length || a.length * b.length > MOST_PAIRS) return [];
  const width = b.length + 1;
  const lengths = new Uint16Array((a.length + 1) * width);
  const at = (i: number, j: number) => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = a[i] === b[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (at(i + 1, j) >= at(i, j + 1)) i++;
    else j++;
  }
  return pairs;
}

/** Of the lines that each text has once, the most that are in the same order in both. */
function anchors(a: string[], b: string[]): Pair[] {
  const [inA, inB] = [onlyPlaces(a), onlyPlaces(b)];
  type Link = { pair: Pair; previous?: Link };
  const ends: Link[] = [];
  for (const [text, i] of inA) {
    const j = inB.get(text) ?? -1;
    if (i < 0 || j < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle]?.pair[1] ?? 0) < j) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair: [i, j], previous: ends[low - 1] };
  }
  const pairs: Pair[] = [];
  for (let link = ends.at(-1); link; link = link.previous) pairs.push(link.pair);
  return pairs.reverse();
}

/** -1 for a line that repeats. */
function onlyPlaces(lines: string[]): Map<string, number> {
  const places = new Map<string, number>();
  for (const [index, text] of lines.entries()) places.set(text, places.has(text) ? -1 : index);
  return places;
}
