import { NotebookText, Plus, Undo2 } from "lucide-react";
import { useState } from "react";
import { Button } from "@/parts/Button";
import { Empty } from "@/parts/States";
import type { CellKind } from "@/schema";
import { CellView } from "./CellView";
import { type Cell, KINDS, newCell } from "./cells";
import type { Runs } from "./useRuns";

type Props = { cells: Cell[]; onChange: (cells: Cell[]) => void; runs: Runs; onCancel: (cell: Cell) => void };

export function CellList({ cells, onChange, runs, onCancel }: Props) {
  // A new object each time, so that the same cell can be given the focus twice.
  const [focus, setFocus] = useState<{ id: string }>();
  const [deleted, setDeleted] = useState<{ cell: Cell; place: number }[]>([]);
  const last = deleted.at(-1);

  const insert = (place: number, cell: Cell) => {
    onChange(cells.toSpliced(place, 0, cell));
    setFocus({ id: cell.id });
  };
  const advance = (place: number, { kind, text }: Cell) => {
    const next = cells[place + 1];
    if (next) setFocus({ id: next.id });
    else if (text.trim()) insert(place + 1, newCell(kind === "MARKDOWN" ? "SQL" : kind));
  };
  const undo = last && (
    <div key={last.cell.id} className="notebook-deleted row spread muted" role="status">
      Deleted a {KINDS[last.cell.kind]} cell.
      <Button
        small
        autoFocus
        icon={Undo2}
        onClick={() => {
          insert(last.place, last.cell);
          setDeleted(deleted.slice(0, -1));
        }}
      >
        Undo
      </Button>
    </div>
  );

  const views = cells.map((cell, place) => (
    <CellView
      key={cell.id}
      cell={cell}
      number={place + 1}
      isLast={place === cells.length - 1}
      run={runs.of(cell)}
      focus={focus?.id === cell.id ? focus : undefined}
      onChange={(changes) => onChange(cells.with(place, { ...cell, ...changes }))}
      onRun={(isShifted) => {
        runs.run([cell]);
        if (isShifted) advance(place, cell);
      }}
      onCancel={() => onCancel(cell)}
      onMove={(by) => onChange(cells.toSpliced(place, 1).toSpliced(place + by, 0, cell))}
      onAdd={() => insert(place + 1, newCell(cell.kind === "MARKDOWN" ? "SQL" : cell.kind))}
      onDelete={() => {
        onCancel(cell);
        onChange(cells.toSpliced(place, 1));
        setDeleted([...deleted, { cell, place }]);
      }}
    />
  ));
  return (
    <div className="stack">
      {last && undo ? views.toSpliced(last.place, 0, undo) : views}
      {!cells.length && (
        <Empty icon={NotebookText} title="This notebook has no cells">
          Add the first one below.
        </Empty>
      )}
      <div className="row notebook-add">
        {Object.entries(KINDS).map(([kind, name]) => (
          <Button
            key={kind}
            small
            icon={Plus}
            aria-label={`Add a ${name} cell`}
            onClick={() => insert(cells.length, newCell(kind as CellKind))}
          >
            {name}
          </Button>
        ))}
        <span className="grow" />
        <span className="muted small">
          <kbd>Shift-Enter</kbd> runs and moves on, <kbd>Ctrl-Enter</kbd> runs and stays
        </span>
      </div>
    </div>
  );
}
