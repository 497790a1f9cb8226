import { words } from "@/parts/format";
import type { Summary } from "@/schema";
import { Chips, List, Section, Text } from "./formParts";
import { type Column, orAll, plain } from "./formValues";
import type { StepForm } from "./useOutline";

const SUMMARIES: Summary[] = ["COUNT", "COUNT_DISTINCT", "SUM", "AVG", "MIN", "MAX"];
const typedInto = new WeakSet<Column>();

type ColumnsProps = {
  form: StepForm;
  known: string[];
  isGrouped: boolean;
  onChange: (all: Column[]) => void;
};

export function Columns({ form, known, isGrouped, onChange }: ColumnsProps) {
  const columns = isGrouped ? form.columns : orAll(form.columns);
  const options = isGrouped ? form.groupBy : ["*", ...known];
  // A row that is being typed into stays a row, even while it spells a column's name.
  const isChip = (column: Column) =>
    !column.summary && !column.name && !typedInto.has(column) && options.includes(column.expression);
  const toggle = (name: string, isOn: boolean) => {
    const leaves = (column: Column) =>
      isChip(column) && (isOn ? [column.expression, name].includes("*") : column.expression === name);
    onChange([...columns.filter((column) => !leaves(column)), ...(isOn ? [plain(name)] : [])]);
  };
  const changeRows = (next: Column[]) => {
    for (const column of next) if (!columns.includes(column)) typedInto.add(column);
    onChange(next);
  };
  return (
    <Section title={isGrouped ? "Measures" : "Columns"}>
      {!isGrouped && (
        <Chips
          options={options}
          chosen={columns.filter(isChip).map((each) => each.expression)}
          onToggle={toggle}
        />
      )}
      <List items={columns} noun="column" onChange={changeRows}>
        {(column, set) =>
          !isChip(column) && (
            <>
              {isGrouped && (
                <select
                  aria-label="Function"
                  value={column.summary ?? ""}
                  onChange={({ target }) => set({ summary: (target.value || null) as Summary | null })}
                >
                  {SUMMARIES.map((summary) => (
                    <option key={summary} value={summary}>
                      {words(summary).toLowerCase()}
                    </option>
                  ))}
                  <option value="">as is</option>
                </select>
              )}
              <Text
                aria-label="Expression"
                placeholder="Expression"
                options={known}
                value={column.expression}
                onChange={(expression) => set({ expression })}
              />
              <span className="muted small">as</span>
              <Text
                aria-label="Column's name"
                placeholder="Name"
                data-name
                value={column.name}
                onChange={(name) => set({ name })}
              />
            </>
          )
        }
      </List>
    </Section>
  );
}
