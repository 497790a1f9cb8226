import { Chips, Section, Text, toggled } from "./formParts";
import { columnsOf, type Outline, type Target } from "./useOutline";

const MODES = { overwrite: "Overwrite", append: "Append", overwrite_partitions: "Overwrite partitions" };
const LISTS = { partitionBy: "Partition by", notNull: "Never null", unique: "Unique together" } as const;

type Props = { outline: Outline; target: Target; onChange: (target: Target) => void };

export function TargetFields({ outline, target, onChange }: Props) {
  const change = (changes: Partial<Target>) => onChange({ ...target, ...changes });
  const columns = columnsOf(outline, target.step);
  return (
    <div className="studio-form">
      <Section title="Store">
        <div className="studio-line">
          <select
            aria-label="Step"
            value={target.step}
            onChange={(event) => change({ step: event.target.value })}
          >
            {[...new Set([...outline.steps.map(({ name }) => name), target.step])].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <span className="muted small">in</span>
          <Text
            aria-label="Dataset"
            placeholder="database.table"
            required
            value={target.dataset}
            onChange={(dataset) => change({ dataset })}
          />
        </div>
        <div className="studio-line">
          <select
            aria-label="Mode"
            value={target.mode}
            onChange={(event) => change({ mode: event.target.value })}
          >
            {Object.entries(MODES).map(([mode, label]) => (
              <option key={mode} value={mode}>
                {label}
              </option>
            ))}
          </select>
          <span className="muted small">with at least</span>
          <input
            aria-label="Fewest rows"
            type="number"
            min={0}
            data-short
            placeholder="0"
            value={target.minRows || ""}
            onChange={(event) => change({ minRows: Math.trunc(Number(event.target.value)) })}
          />
          <span className="muted small">rows</span>
        </div>
      </Section>
      {(Object.keys(LISTS) as (keyof typeof LISTS)[]).map((key) => (
        <Section key={key} title={LISTS[key]}>
          {columns ? (
            <Chips
              options={columns}
              chosen={target[key]}
              onToggle={(name, isOn) => change({ [key]: toggled(target[key], name, isOn) })}
            />
          ) : (
            <div className="studio-line">
              <Text
                aria-label={LISTS[key]}
                placeholder="Columns, with commas"
                value={target[key].join(",")}
                onChange={(text) => change({ [key]: text ? text.replaceAll(" ", "").split(",") : [] })}
              />
            </div>
          )}
        </Section>
      ))}
    </div>
  );
}
