import { Activity } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/api/hooks";
import { graphql } from "@/graphql";
import { Status } from "@/parts/Badge";
import { words } from "@/parts/format";
import { to, useParameters } from "@/parts/links";
import { Card } from "@/parts/Page";
import { Empty, Loaded, More } from "@/parts/States";
import { type Column, Table } from "@/parts/Table";
import { Time } from "@/parts/Time";
import type { MonitorRunRowsFragment, RunStatus } from "@/schema";
import { EnumChoice, FabricChoice, JobChoice } from "../choices";
import { JobLink, LIVE } from "../names";
import { Elapsed } from "./Elapsed";

const RUNS = graphql(`
  query MonitorRuns($of: ID!, $isAll: Boolean!, $fabric: String, $status: RunStatus, $after: String) {
    runs(fabric: $fabric, status: $status, first: 50, after: $after) @include(if: $isAll) { ...MonitorRunRows }
    entity(id: $of) @skip(if: $isAll) {
      ... on Job { runs(fabric: $fabric, status: $status, first: 50, after: $after) { ...MonitorRunRows } }
      ... on Schedule { runs(fabric: $fabric, status: $status, first: 50, after: $after) { ...MonitorRunRows } }
    }
  }
  fragment MonitorRunRows on RunPage {
    nodes {
      id status cause runDate error queuedAt startedAt endedAt
      job { name parent { name } } fabric { name } user { name } schedule { name }
    }
    pageInfo { hasNextPage endCursor }
  }
`);

const STATUSES: RunStatus[] = ["QUEUED", "RUNNING", "SUCCEEDED", "FAILED", "CANCELLED"];

const COLUMNS: Column<MonitorRunRowsFragment["nodes"][number]>[] = [
  { head: "Run", cell: (run) => <Link href={to.run(run.id)}>#{run.id}</Link> },
  { head: "Job", cell: (run) => <JobLink job={run.job} /> },
  {
    head: "Status",
    cell: (run) => (
      <div className="monitor-outcome">
        <Status of={run.status} />
        {run.status === "FAILED" && (
          <span className="clip muted small" title={run.error ?? ""}>
            {run.error}
          </span>
        )}
      </div>
    ),
  },
  { head: "Fabric", cell: (run) => run.fabric.name },
  { head: "Run date", cell: (run) => <span className="nowrap">{run.runDate}</span> },
  {
    head: "Cause",
    cell: (run) => (
      <>
        {words(run.cause)} <span className="muted nowrap">· {run.schedule?.name ?? run.user.name}</span>
      </>
    ),
  },
  { head: "Queued", cell: (run) => <Time at={run.queuedAt} /> },
  { head: "Duration", as: "number", cell: (run) => <Elapsed of={run} /> },
];

/** All runs, or those `of` a job or schedule. The filters are in the URL. */
export function RunTable({ of }: { of?: string }) {
  const [parameters, change] = useParameters();
  const [fabric, job] = [parameters.get("fabric"), of ? null : parameters.get("job")];
  const status = STATUSES.find((name) => name === parameters.get("status"));
  const runs = usePages(
    RUNS,
    { of: of ?? `job:${job}`, isAll: !of && !job, fabric, status },
    (result) => result.runs ?? result.entity?.runs,
    { every: LIVE, keepPrevious: true },
  );
  const empty =
    fabric || job || status ? (
      <Empty icon={Activity} title="No run matches">
        Widen the filters to see more.
      </Empty>
    ) : (
      <Empty icon={Activity} title="No runs yet">
        <p>
          Runs show here as they are queued. {!of && <Link href="/monitor/jobs">Choose a job to start.</Link>}
        </p>
      </Empty>
    );
  return (
    <>
      <div className="row monitor-filters">
        {!of && (
          <JobChoice aria-label="Job" none="All jobs" value={job ?? ""} choose={(job) => change({ job })} />
        )}
        <FabricChoice
          aria-label="Fabric"
          none="All fabrics"
          value={fabric ?? ""}
          choose={(fabric) => change({ fabric })}
        />
        <EnumChoice
          aria-label="Status"
          none="Any status"
          names={STATUSES}
          value={status ?? ""}
          choose={(status) => change({ status })}
        />
      </div>
      <Loaded query={runs}>
        {(rows) => (
          <Card flush>
            <Table
              label="Runs"
              rows={rows}
              columns={COLUMNS.filter(({ head }) => !of || head !== "Job")}
              keyOf={(run) => run.id}
              empty={empty}
            />
            <More of={runs} />
          </Card>
        )}
      </Loaded>
    </>
  );
}
