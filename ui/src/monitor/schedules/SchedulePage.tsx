import { useState } from "react";
import { useRead } from "@/api/hooks";
import { count, moment } from "@/parts/format";
import { address, useParameters } from "@/parts/links";
import { Card, Facts, Missing, Page, Tabs } from "@/parts/Page";
import { Loaded, Notice } from "@/parts/States";
import type { MonitorSchedulesQuery } from "@/schema";
import { Subscriptions } from "../alerts/Subscriptions";
import { BackfillSchedule } from "../jobs/Backfill";
import { JobLink, LIVE, ParameterList } from "../names";
import { RunTable } from "../runs/RunTable";
import { FireTimes } from "./FireTimes";
import { SCHEDULES } from "./reading";
import { mayManage, PauseOrResume, RenameAndDelete } from "./ScheduleActions";
import { EditSchedule } from "./ScheduleForm";
import { ScheduleState, Trigger } from "./schedule";

type Found = Extract<MonitorSchedulesQuery["schedule"], { misses: unknown }>;

export function SchedulePage({ id }: { id: string }) {
  const query = useRead(SCHEDULES, { of: id, isAll: false }, { every: 5 * LIVE });
  const [outcome, setOutcome] = useState<string>();
  const schedule = query.data?.schedule?.id ? (query.data.schedule as Found) : undefined;
  if (query.data && !schedule) return <Missing what="schedule at this address" />;
  const actions = schedule && mayManage(schedule) && (
    <>
      <PauseOrResume schedule={schedule} />
      <EditSchedule schedule={schedule} />
      <BackfillSchedule
        id={id}
        name={schedule.name}
        hasSlots={!!schedule.scheduling?.cron}
        tell={setOutcome}
      />
      {schedule.viewerCan.includes("ADMIN") && <RenameAndDelete schedule={schedule} />}
    </>
  );
  return (
    <Page
      title={schedule?.name ?? "Schedule"}
      crumbs={[["Schedules", "/monitor/schedules"]]}
      badges={schedule && <ScheduleState of={schedule} />}
      actions={actions}
    >
      {outcome && <Notice tone="good">{outcome}</Notice>}
      <Loaded query={query}>{() => schedule && <Overview schedule={schedule} />}</Loaded>
    </Page>
  );
}

function Overview({ schedule }: { schedule: Found }) {
  const { id, parent, scheduling, nextFireTimes, misses } = schedule;
  const [parameters] = useParameters();
  const showsAlerts = parameters.get("view") === "alerts";
  if (!scheduling) return null;
  const whyNoTimes = scheduling.isPaused
    ? "None while it is paused. What passes meanwhile is not made up for."
    : scheduling.cron
      ? "Its expression names no time to come."
      : "It waits for an event, not for a time.";
  const path = ["monitor", "schedules", id];
  return (
    <>
      {schedule.fault && <Notice tone="bad">{schedule.fault}</Notice>}
      <div className="monitor-pair monitor-level">
        <Card title="Settings">
          <Facts
            of={{
              Job: parent && <JobLink job={parent} />,
              Fires: <Trigger of={schedule} />,
              "Time zone": !scheduling.cron && scheduling.zone,
              Fabric: scheduling.fabric.name,
              "Runs as": scheduling.runAs.name,
              Database: scheduling.schemaName,
              Parameters: <ParameterList of={scheduling.parameters} />,
            }}
          />
        </Card>
        <Card title="Next fire times">
          {nextFireTimes.length ? (
            <FireTimes times={nextFireTimes} zone={scheduling.zone} />
          ) : (
            <p className="muted">{whyNoTimes}</p>
          )}
        </Card>
      </div>
      {misses.length > 0 && (
        <Card title="Missed while no hub ran">
          {misses.map((miss) => (
            <p key={miss.first}>
              {count(miss.count, "slot")} from {moment(miss.first)} until {moment(miss.caughtUp)}, which ran
              late.
            </p>
          ))}
          <p className="muted">A backfill can run them.</p>
        </Card>
      )}
      <Tabs
        label="Schedule"
        tabs={[
          { label: "Runs", href: address(path), isCurrent: !showsAlerts },
          { label: "Alerts", href: address(path, { view: "alerts" }), isCurrent: showsAlerts },
        ]}
      />
      {showsAlerts ? <Subscriptions subject={id} /> : <RunTable of={id} />}
    </>
  );
}
