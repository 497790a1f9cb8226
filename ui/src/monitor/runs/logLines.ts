import type { MonitorFollowRunSubscription } from "@/schema";

type Piece = MonitorFollowRunSubscription["run"]["log"][number];
export type Source = Omit<Piece, "text">;
export type Line = { number: number; source: Source; text: string };

// Browsers limit an element's height, the strictest to about 17 million pixels.
export const MOST_LINES = 500_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours and carriage returns
const UNPRINTED = /\x1b\[[0-9;]*[A-Za-z]|\r/g;

/** A run's log as lines. A piece may end within a line, and another task's may come before the rest of it. */
export class LogLines {
  lines: Line[] = [];
  private count = 0;
  private readonly unfinished = new Map<string, Line>();

  add({ text, ...source }: Piece): void {
    const key = `${source.runId} ${source.task} ${source.attempt}`;
    const parts = text.replace(UNPRINTED, "").split("\n");
    let line = this.unfinished.get(key);
    for (const [place, part] of parts.entries()) {
      if (place > 0) line = undefined;
      if (line) line.text += part;
      else if (part || place < parts.length - 1) {
        line = { number: ++this.count, source, text: part };
        this.lines.push(line);
      }
    }
    if (line) this.unfinished.set(key, line);
    else this.unfinished.delete(key);
    if (this.lines.length > MOST_LINES) this.lines = this.lines.slice(-MOST_LINES);
  }
}
