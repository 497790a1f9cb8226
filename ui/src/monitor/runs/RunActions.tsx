import { Ban, RotateCw, StepForward } from "lucide-react";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { FormButton } from "@/parts/Dialog";
import { Checkbox } from "@/parts/Form";
import { StartRun } from "../jobs/StartRun";
import { jobName, mayRun } from "../names";
import type { Run } from "./useRun";

const CANCEL = graphql(`mutation MonitorCancelRun($run: ID!) { cancelRun(run: $run) { id } }`);
const RESUME = graphql(`
  mutation MonitorResumeRun($run: ID!, $latest: Boolean!) { resumeRun(run: $run, latest: $latest) { id } }
`);

export function RunActions({ run, isOwn }: { run: Run; isOwn: boolean }) {
  const mayStart = mayRun(run.job, run.fabric) && !run.job.deletedAt;
  const hasStopped = run.status === "FAILED" || run.status === "CANCELLED";
  return (
    <>
      {!run.endedAt && (isOwn || mayRun(run.job, run.fabric)) && (
        <FormButton
          title={`Cancel run #${run.id}?`}
          button={{ icon: Ban, look: "danger", children: "Cancel run" }}
          submit="Stop its tasks"
          isDangerous
          act={() => request(CANCEL, { run: run.id })}
        >
          <p>Its running tasks are stopped. What it has written stays, and it can be resumed.</p>
        </FormButton>
      )}
      {hasStopped && mayStart && !run.parent && (
        <FormButton
          title={`Resume run #${run.id}`}
          button={{ icon: StepForward, look: "primary", children: "Resume" }}
          submit="Resume"
          act={(values) => request(RESUME, { run: run.id, latest: values.checked("latest") })}
        >
          <p>
            The tasks that succeeded are kept. The rest run for {run.runDate}, even those that append rows.
          </p>
          <Checkbox name="latest">Use the commit that is deployed now</Checkbox>
        </FormButton>
      )}
      {run.endedAt && mayStart && (
        <StartRun job={jobName(run.job)} like={run} button={{ icon: RotateCw, children: "Run again" }} />
      )}
    </>
  );
}
