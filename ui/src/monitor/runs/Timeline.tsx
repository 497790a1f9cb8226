import { ChartGantt } from "lucide-react";
import { Status, toneOf } from "@/parts/Badge";
import { duration, moment } from "@/parts/format";
import { Card } from "@/parts/Page";
import { Empty } from "@/parts/States";
import { Table } from "@/parts/Table";
import { useNow } from "@/parts/Time";
import { Elapsed } from "./Elapsed";
import type { Task } from "./useRun";

export function Timeline({ tasks }: { tasks: Task[] }) {
  const now = useNow(1000);
  const attempts = tasks
    .flatMap(({ name, attempts }) => attempts.map((attempt) => ({ ...attempt, name })))
    .map((attempt) => {
      const from = Date.parse(attempt.startedAt);
      return { ...attempt, from, until: attempt.endedAt ? Date.parse(attempt.endedAt) : Math.max(now, from) };
    })
    .sort((one, other) => one.from - other.from);
  const start = attempts[0]?.from ?? now;
  const span = attempts.reduce((longest, { until }) => Math.max(longest, until - start), 1);
  const share = (milliseconds: number) => `${(100 * milliseconds) / span}%`;
  return (
    <Card flush>
      <Table
        label="Attempts"
        rows={attempts}
        keyOf={({ name, number }) => `${name} ${number}`}
        columns={[
          { head: "Task", cell: ({ name }) => name },
          { head: "Attempt", cell: ({ number }) => number },
          { head: "Status", cell: ({ status }) => <Status of={status} /> },
          {
            head: `Over ${duration(span / 1000)}`,
            cell: ({ status, startedAt, from, until }) => (
              <div className="monitor-track">
                <div
                  className={toneOf(status)}
                  role="img"
                  aria-label={`Began ${moment(startedAt)}`}
                  title={`Began ${moment(startedAt)}`}
                  style={{ left: share(from - start), width: share(until - from) }}
                />
              </div>
            ),
          },
          { head: "Duration", as: "number", cell: (attempt) => <Elapsed of={attempt} /> },
        ]}
        empty={
          <Empty icon={ChartGantt} title="No attempts">
            An attempt shows here when an agent takes a task.
          </Empty>
        }
      />
    </Card>
  );
}
