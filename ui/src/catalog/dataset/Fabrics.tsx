import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { asText, isObject } from "@/api/json";
import { Badge } from "@/parts/Badge";
import { Diff } from "@/parts/Diff";
import { EntityLink } from "@/parts/EntityLink";
import { useFabricNames } from "@/parts/FabricSelect";
import { Checkbox } from "@/parts/Form";
import { count, words } from "@/parts/format";
import { to, useParameters } from "@/parts/links";
import { Card, Facts } from "@/parts/Page";
import { Failure, Notice } from "@/parts/States";
import { Time } from "@/parts/Time";
import type { DriftKind } from "@/schema";
import { columnNames, columnsByName, type Form, isSameColumn, type useDrift } from "./dataset";
import { type FormProps, FormSelect } from "./FormSelect";

type Line = { head: string; cell: (form: Form) => ReactNode; kind?: DriftKind; column?: string };

const namesOf = (columns: Form["columns"]) => columns.map(({ name }) => name).join(", ");

const OF_TABLES: Line[] = [
  { head: "Table", cell: ({ name }) => name },
  {
    head: "Type",
    kind: "TABLE_OR_VIEW",
    cell: ({ hiveMetastore }) => words(hiveMetastore?.tableType.replace("VIRTUAL_", "") ?? ""),
  },
  { head: "Format", kind: "FORMAT", cell: ({ hiveMetastore }) => hiveMetastore?.format },
  {
    head: "Partitioned by",
    kind: "PARTITION_KEYS",
    cell: ({ columns }) => namesOf(columns.filter((each) => each.isPartitionKey)),
  },
  { head: "Location", cell: ({ hiveMetastore: table }) => table?.location && <code>{table.location}</code> },
  {
    head: "Query",
    kind: "VIEW_TEXT",
    cell: ({ hiveMetastore: table }) => table?.viewText && <pre>{table.viewText}</pre>,
  },
  {
    head: "Source",
    cell: ({ mapping }) =>
      mapping && (
        <>
          <EntityLink entity={mapping.source} />{" "}
          {[mapping.remoteSchema, mapping.remoteTable, mapping.path].filter(Boolean).join(".")}
        </>
      ),
  },
  {
    head: "Last written",
    cell: ({ lastWrite }) =>
      lastWrite && (
        <>
          <Time at={lastWrite.at} />{" "}
          {lastWrite.run && <Link href={to.run(lastWrite.run.id)}>by run {lastWrite.run.id}</Link>}
        </>
      ),
  },
  { head: "Properties", cell: ({ hiveMetastore }) => properties(hiveMetastore?.parameters) },
];

function properties(parameters: unknown): ReactNode {
  const entries = Object.entries(isObject(parameters) ? parameters : {});
  return (
    entries.length > 0 && (
      <details>
        <summary>{count(entries.length, "property", "properties")}</summary>
        <Facts of={Object.fromEntries(entries.map(([key, value]) => [key, asText(value)]))} />
      </details>
    )
  );
}

export function Fabrics({ dataset, form: base, drift }: FormProps & { drift: ReturnType<typeof useDrift> }) {
  const [parameters, change] = useParameters();
  const forms = [base, ...dataset.physicalDatasets.filter((form) => form !== base)];
  const lacking = useFabricNames().filter((name) => !forms.some(({ fabric }) => fabric.name === name));
  const isOnlyDrift = parameters.has("only") && drift.found.length > 0;
  const driftIn = ({ kind, column }: Line) =>
    drift.found.filter((each) => (column ? isSameColumn(each.column, column) : each.kind === kind));

  const tables = new Map(forms.map((form) => [form, columnsByName(form)]));
  const ofColumns = columnNames(forms).map(
    (column): Line => ({
      head: column,
      column,
      cell: (form) => {
        const type = tables.get(form)?.get(column.toLowerCase())?.type;
        return type ? <code>{type}</code> : <i>Missing</i>;
      },
    }),
  );
  const order: Line = { head: "Column order", kind: "COLUMN_ORDER", cell: ({ columns }) => namesOf(columns) };
  const rows = (lines: Line[]) =>
    lines.map((line) => {
      const differing = driftIn(line).map(({ fabric }) => fabric);
      if (!differing.length && (isOnlyDrift || line === order || !forms.some(line.cell))) return null;
      return (
        <tr key={line.head}>
          <th scope="row" className={line.column ? "mono" : "muted"}>
            {line.head}
          </th>
          {forms.map((form) => {
            const differs = differing.includes(form.fabric.name);
            return (
              <td key={form.id} className={differs ? "catalog-drifted" : undefined}>
                <div className="row catalog-cell">
                  <div className="grow">{line.cell(form) || <span className="muted">–</span>}</div>
                  {differs && (
                    <Badge tone="warn">
                      <TriangleAlert /> Drift
                    </Badge>
                  )}
                </div>
              </td>
            );
          })}
        </tr>
      );
    });

  const actions = forms.length > 1 && (
    <>
      {drift.found.length > 0 && (
        <Checkbox checked={isOnlyDrift} onChange={() => change({ only: isOnlyDrift ? null : "drift" })}>
          Only what differs
        </Checkbox>
      )}
      <FormSelect dataset={dataset} form={base} label="Compare with" />
    </>
  );
  return (
    <div className="stack">
      <Failure error={drift.error} />
      {drift.found.length > 0 ? (
        <Notice tone="warn">
          {count(drift.found.length, "difference")} from {base.fabric.name}. Locations, properties and letter
          case do not count.
        </Notice>
      ) : (
        drift.isKnown &&
        forms.length > 1 && (
          <Notice tone="good">No drift: its tables have the same columns, types and format.</Notice>
        )
      )}
      {lacking.length > 0 && <Notice>It has no table that you may read on {lacking.join(", ")}.</Notice>}
      <Card flush title="On each fabric" actions={actions}>
        <div className="scrolls" tabIndex={0}>
          <table
            className="catalog-forms"
            aria-label="On each fabric"
            style={{ minWidth: 200 + 260 * forms.length }}
          >
            <thead>
              <tr>
                <th scope="col">Fabric</th>
                {forms.map(({ id, fabric }) => (
                  <th key={id} scope="col">
                    {fabric.name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>{rows([...OF_TABLES, order])}</tbody>
            <tbody>
              <tr className="catalog-section">
                <th scope="rowgroup" colSpan={forms.length + 1}>
                  Columns
                </th>
              </tr>
              {rows(ofColumns)}
            </tbody>
          </table>
        </div>
      </Card>
      {drift.found
        .filter(({ kind }) => kind === "VIEW_TEXT")
        .map(({ fabric, left, right }) => (
          <Card key={fabric} title={`The query, from ${base.fabric.name} to ${fabric}`}>
            <Diff label={`The query on ${fabric}`} before={left ?? ""} after={right ?? ""} />
          </Card>
        ))}
    </div>
  );
}
