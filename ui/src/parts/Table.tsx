import type { Key, ReactNode } from "react";

export type Column<Row> = {
  head: string;
  cell: (row: Row) => ReactNode;
  /** "actions" has a heading for screen readers only. */
  as?: "number" | "actions";
};

type Props<Row> = {
  label: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  keyOf: (row: Row, index: number) => Key;
  empty?: ReactNode;
};

export function Table<Row>({ label, rows, columns, keyOf, empty }: Props<Row>) {
  if (!rows.length && empty) return empty;
  const classOf = (column: Column<Row>) => (column.as ? "number nowrap" : undefined);
  return (
    <div className="scrolls" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.head} scope="col" className={classOf(column)}>
                {column.as === "actions" ? <span className="unseen">{column.head}</span> : column.head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)}>
              {columns.map((column) => (
                <td key={column.head} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
