import { Pause, Play, TextCursorInput, Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import { useAction } from "@/api/hooks";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { Button } from "@/parts/Button";
import { Dialog, FormButton } from "@/parts/Dialog";
import { Field } from "@/parts/Form";
import { Failure } from "@/parts/States";
import { mayRun } from "../names";
import type { Schedule } from "./schedule";

const PAUSE = graphql(`mutation MonitorPause($id: String!) { changed: pauseSchedule(schedule: $id) { id } }`);
const RESUME = graphql(
  `mutation MonitorResume($id: String!) { changed: resumeSchedule(schedule: $id) { id } }`,
);
const DELETE = graphql(`mutation MonitorDeleteSchedule($id: ID!) { deleteEntity(entity: $id) { id } }`);
const RENAME = graphql(`
  mutation MonitorRenameSchedule($id: ID!, $name: String!) { renameEntity(entity: $id, name: $name) { id } }
`);

export function mayManage({ parent, scheduling, viewerCan }: Schedule): boolean {
  return viewerCan.includes("ADMIN") || (!!parent && mayRun(parent, scheduling?.fabric));
}

export function PauseOrResume({ schedule, small }: { schedule: Schedule; small?: boolean }) {
  const isPaused = schedule.scheduling?.isPaused;
  const action = useAction(() => request(isPaused ? RESUME : PAUSE, { id: schedule.id }));
  return (
    <>
      <Button
        small={small}
        icon={isPaused ? Play : Pause}
        busy={action.isPending}
        onClick={() => action.mutate()}
      >
        {isPaused ? "Resume" : "Pause"}
      </Button>
      {action.error && (
        <Dialog title={`${schedule.name} was not changed`} onClose={action.reset}>
          <Failure error={action.error} />
        </Dialog>
      )}
    </>
  );
}

export function RenameAndDelete({ schedule: { id, name } }: { schedule: Schedule }) {
  const [, go] = useLocation();
  return (
    <>
      <FormButton
        title={`Rename ${name}`}
        button={{ icon: TextCursorInput, children: "Rename" }}
        submit="Rename"
        act={(values) => request(RENAME, { id, name: values.text("name") })}
      >
        <Field label="Name">
          <input name="name" required defaultValue={name} />
        </Field>
      </FormButton>
      <FormButton
        title={`Delete ${name}?`}
        button={{ icon: Trash2, look: "danger", children: "Delete" }}
        submit="Delete"
        isDangerous
        act={async () => {
          await request(DELETE, { id });
          go("/monitor/schedules", { replace: true });
        }}
      >
        <p>It fires no more. Its past runs stay.</p>
      </FormButton>
    </>
  );
}
