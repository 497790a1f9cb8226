import { Send } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/api/hooks";
import { graphql } from "@/graphql";
import { Badge, type Tone } from "@/parts/Badge";
import { count, words } from "@/parts/format";
import { to, useParameters } from "@/parts/links";
import { Card } from "@/parts/Page";
import { Empty, Loaded, More } from "@/parts/States";
import { type Column, Table } from "@/parts/Table";
import { Time } from "@/parts/Time";
import type { AlertState, MonitorDeliveriesQuery } from "@/schema";
import { EnumChoice } from "../choices";
import { LIVE } from "../names";
import { CHANNELS, Subject, TRIGGERS } from "./wording";

const DELIVERIES = graphql(`
  query MonitorDeliveries($state: AlertState, $after: String) {
    alerts(state: $state, first: 25, after: $after) {
      nodes {
        id runId raisedAt state tries nextTryAt lastError
        subscription { trigger channel subscriber { name } subject { id kind name parent { name parent { name } } } }
      }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

const TONES: Record<AlertState, Tone> = { PENDING: "info", SENT: "good", FAILED: "bad", DROPPED: "warn" };
const STATES = Object.keys(TONES) as AlertState[];

const COLUMNS: Column<MonitorDeliveriesQuery["alerts"]["nodes"][number]>[] = [
  { head: "Raised", cell: ({ raisedAt }) => <Time at={raisedAt} /> },
  { head: "Job or schedule", cell: ({ subscription }) => <Subject of={subscription.subject} /> },
  { head: "Run", cell: ({ runId }) => (runId ? <Link href={to.run(runId)}>#{runId}</Link> : "A test") },
  { head: "When", cell: ({ subscription }) => TRIGGERS[subscription.trigger] },
  {
    head: "Sent to",
    cell: ({ subscription }) => (
      <>
        {CHANNELS[subscription.channel]} <span className="muted">of {subscription.subscriber.name}</span>
      </>
    ),
  },
  {
    head: "State",
    cell: ({ state, tries, nextTryAt, lastError }) => (
      <>
        <Badge tone={TONES[state]}>{words(state)}</Badge>{" "}
        <span className="muted small">
          {tries > 1 && count(tries, "try", "tries")}
          {nextTryAt && tries > 1 && (
            <>
              , next <Time at={nextTryAt} />
            </>
          )}
        </span>
        {lastError && state !== "SENT" && <div className="monitor-fault small">{lastError}</div>}
      </>
    ),
  },
];

export function Deliveries() {
  const [parameters, change] = useParameters();
  const state = STATES.find((name) => name === parameters.get("state"));
  const alerts = usePages(DELIVERIES, { state }, (result) => result.alerts, {
    every: LIVE,
    keepPrevious: true,
  });
  const filter = (
    <EnumChoice
      aria-label="State"
      none="Any state"
      names={STATES}
      value={state ?? ""}
      choose={(state) => change({ state })}
    />
  );
  const empty = (
    <Empty icon={Send} title={state ? "No delivery matches" : "No deliveries yet"}>
      Your alerts of the last 30 days show here. Send a test to try a subscription.
    </Empty>
  );
  return (
    <Card flush title="Deliveries" actions={filter}>
      <Loaded query={alerts}>
        {(rows) => (
          <Table label="Deliveries" rows={rows} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />
        )}
      </Loaded>
      <More of={alerts} />
    </Card>
  );
}
