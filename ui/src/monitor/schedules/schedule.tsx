import { Link } from "wouter";
import { Badge } from "@/parts/Badge";
import { to } from "@/parts/links";
import type { MonitorScheduleFragment } from "@/schema";
import { JobLink } from "../names";

export type Schedule = MonitorScheduleFragment;

export function Trigger({ of: { scheduling } }: { of: Schedule }) {
  if (!scheduling) return null;
  const { cron, zone, afterJob, afterDataset, partition } = scheduling;
  if (afterJob) {
    return (
      <>
        After <JobLink job={afterJob} />
      </>
    );
  }
  if (afterDataset) {
    return (
      <>
        After a write to <Link href={to.dataset(afterDataset.name)}>{afterDataset.name}</Link>{" "}
        {partition && <code>{partition}</code>}
      </>
    );
  }
  return (
    <>
      <code>{cron}</code> <span className="muted">{zone}</span>
    </>
  );
}

export function ScheduleState({ of }: { of: Schedule }) {
  if (of.scheduling?.isPaused) return <Badge>Paused</Badge>;
  if (!of.fault) return <Badge tone="good">Active</Badge>;
  return (
    <Badge tone="bad" title={of.fault}>
      Cannot fire
    </Badge>
  );
}
