import { useParameters } from "@/parts/links";
import type { Dataset, Form } from "./dataset";

export type FormProps = { dataset: Dataset; form: Form };

export function FormSelect({ dataset, form, label = "Fabric" }: FormProps & { label?: string }) {
  const [, change] = useParameters();
  return (
    <label className="row">
      <span className="muted">{label}</span>
      <select value={form.fabric.name} onChange={({ target }) => change({ fabric: target.value })}>
        {dataset.physicalDatasets.map(({ fabric }) => (
          <option key={fabric.name}>{fabric.name}</option>
        ))}
      </select>
    </label>
  );
}
