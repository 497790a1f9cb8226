import { Play } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import { count, duration } from "@/parts/format";
import { address, to, useParameters } from "@/parts/links";
import { Card, Facts, Missing, Page, Tabs } from "@/parts/Page";
import { Loaded, Notice } from "@/parts/States";
import type { MonitorJobQuery } from "@/schema";
import { Subscriptions } from "../alerts/Subscriptions";
import { jobName, LIVE, mayRun, ParameterList } from "../names";
import { RunTable } from "../runs/RunTable";
import { ScheduleTable } from "../schedules/Schedules";
import { TaskGraph } from "../TaskGraph";
import { BackfillJob, CancelQueued } from "./Backfill";
import { StartRun } from "./StartRun";

const JOB = graphql(`
  query MonitorJob($project: String!, $name: String!) {
    job(project: $project, name: $name) {
      id name viewerCan parent { name } info { description }
      plan { commit parameters fault tasks { name kind after retries timeout } }
      queued: runs(status: QUEUED, first: 1) { nodes { id } }
      schedules(first: 1) { totalCount }
      alertSubscriptions(first: 1) { totalCount }
    }
  }
`);

type Job = NonNullable<MonitorJobQuery["job"]>;

export function JobPage({ project, name }: { project: string; name: string }) {
  const query = useRead(JOB, { project, name }, { every: 3 * LIVE });
  const [outcome, setOutcome] = useState<string>();
  const [job, title] = [query.data?.job, `${project}/${name}`];
  if (job === null) return <Missing what={`job named ${title}`} />;
  const actions =
    job && mayRun(job) ? (
      <>
        {job.queued.nodes.length > 0 && <CancelQueued job={title} tell={setOutcome} />}
        <BackfillJob job={title} tell={setOutcome} />
        <StartRun job={title} button={{ look: "primary", icon: Play, children: "Run" }} />
      </>
    ) : (
      job && <span className="muted">To run it, ask for the grant “use” on it.</span>
    );
  return (
    <Page
      title={title}
      crumbs={[["Jobs", "/monitor/jobs"]]}
      subtitle={
        job && (
          <>
            <div>{job.info?.description}</div>
            <Link href={to.entity(job.id, "overview")}>Owners, tags and comments</Link>
          </>
        )
      }
      actions={actions}
    >
      {outcome && <Notice tone="good">{outcome}</Notice>}
      <Loaded query={query}>
        {() =>
          job && (
            <>
              <Plan plan={job.plan} project={project} />
              <Lists job={job} project={project} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Plan({ plan, project }: { plan: Job["plan"]; project: string }) {
  if (!plan)
    return <Notice>Its file is not on the default branch. It runs only where it is deployed.</Notice>;
  if (plan.fault) return <Notice tone="bad">It does not build on the default branch. {plan.fault}</Notice>;
  const tasks = plan.tasks.map((task) => {
    const limits = [
      task.retries > 0 && count(task.retries, "retry", "retries"),
      task.timeout && `limit ${duration(task.timeout)}`,
    ];
    const said = limits.filter(Boolean).join(", ");
    return {
      ...task,
      detail: (
        <span className="clip" title={said}>
          {said}
        </span>
      ),
    };
  });
  return (
    <div className="with-aside monitor-level">
      <Card flush>
        <TaskGraph tasks={tasks} />
      </Card>
      <Card title="On the default branch">
        <Facts
          of={{
            Project: <Link href={to.project(project)}>{project}</Link>,
            Commit: <code title={plan.commit}>{plan.commit.slice(0, 8)}</code>,
            Parameters: <ParameterList of={plan.parameters} />,
          }}
        />
      </Card>
    </div>
  );
}

function Lists({ job, project }: { job: Job; project: string }) {
  const [parameters] = useParameters();
  const view = ["schedules", "alerts"].find((name) => name === parameters.get("view")) ?? null;
  const tab = (label: string, name: string | null, count?: number) => ({
    label,
    count,
    href: address(["monitor", "jobs", project, job.name], { view: name }),
    isCurrent: view === name,
  });
  return (
    <>
      <Tabs
        label="Job"
        tabs={[
          tab("Runs", null),
          tab("Schedules", "schedules", job.schedules.totalCount),
          tab("Alerts", "alerts", job.alertSubscriptions.totalCount),
        ]}
      />
      {view === null && <RunTable of={job.id} />}
      {view === "schedules" && <ScheduleTable job={jobName(job)} mayCreate={mayRun(job)} />}
      {view === "alerts" && <Subscriptions subject={job.id} />}
    </>
  );
}
