import type { ComponentProps } from "react";
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import { useFabricNames } from "@/parts/FabricSelect";
import { words } from "@/parts/format";
import { useParameters } from "@/parts/links";
import { useSettled } from "@/parts/useSettled";
import { jobName } from "./names";

const JOBS = graphql(`query MonitorJobNames { jobs(first: 1000) { nodes { name parent { name } } } }`);

type ChoiceProps = Omit<ComponentProps<"select">, "onChange" | "value"> & {
  value: string;
  choose: (value: string) => void;
  /** The text of the empty choice. */
  none: string;
};

/** A value that is not among the names stays chosen, as when the person may not list it. */
function Choice(props: ChoiceProps & { names: string[]; say?: (name: string) => string }) {
  const { names, none, choose, say = String, ...select } = props;
  const all = select.value && !names.includes(select.value) ? [select.value, ...names] : names;
  return (
    <select {...select} onChange={(event) => choose(event.target.value)}>
      <option value="">{none}</option>
      {all.map((name) => (
        <option key={name} value={name}>
          {say(name)}
        </option>
      ))}
    </select>
  );
}

export function NameChoice(props: ChoiceProps & { names: string[] }) {
  return <Choice {...props} />;
}

export function EnumChoice(props: ChoiceProps & { names: string[] }) {
  return <Choice {...props} say={words} />;
}

export function FabricChoice(props: ChoiceProps) {
  return <Choice {...props} names={useFabricNames()} />;
}

export function JobChoice(props: ChoiceProps) {
  return <Choice {...props} names={useRead(JOBS, {}).data?.jobs.nodes.map(jobName).sort() ?? []} />;
}

/** A search box whose text is in the URL, and that text once the person pauses. */
export function useNameFilter(label: string) {
  const [parameters, change] = useParameters();
  const typed = parameters.get("q") ?? "";
  const box = (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed}
      onChange={(event) => change({ q: event.target.value }, { replace: true })}
    />
  );
  return [useSettled(typed.trim(), 150) || null, box] as const;
}
