import type { ComponentProps } from "react";
import { useLocation } from "wouter";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import type { Button } from "@/parts/Button";
import { FormButton } from "@/parts/Dialog";
import { Field } from "@/parts/Form";
import { to } from "@/parts/links";
import { RunSettings, type Settings, settingsOf } from "./RunSettings";

const START = graphql(`mutation MonitorStartRun($input: StartRunInput!) { startRun(input: $input) { id } }`);

type Props = { job: string; like?: Settings & { runDate: string }; button: ComponentProps<typeof Button> };

export function StartRun({ job, like, button }: Props) {
  const [, go] = useLocation();
  return (
    <FormButton
      title={`Run ${job}`}
      button={button}
      submit="Start"
      act={(values) =>
        request(START, { input: { job, runDate: values.optional("date"), ...settingsOf(values, like) } })
      }
      onDone={({ startRun }) => go(to.run(startRun.id))}
    >
      <RunSettings job={job} like={like} />
      <Field label="Run date" hint="Its tasks get it as run_date. If it is empty, today in UTC.">
        <input type="date" name="date" defaultValue={like?.runDate} />
      </Field>
    </FormButton>
  );
}
