import { Link } from "wouter";
import { to } from "@/parts/links";
import type { AlertChannel, AlertTrigger } from "@/schema";
import { JobLink, jobName, type Nested } from "../names";

export const TRIGGERS: Record<AlertTrigger, string> = {
  JOB_FAILED: "A run fails",
  JOB_COMPLETED: "A run succeeds",
  JOB_LATE: "A run is late",
  AGENT_LOST: "An agent is lost",
};

export const CHANNELS: Record<AlertChannel, string> = {
  USER_EMAIL: "Own email",
  EMAIL: "Email",
  WEBHOOK: "Webhook",
};

export function Subject({ of }: { of: Nested & { id: string; kind: string } }) {
  if (of.kind === "JOB") return <JobLink job={of} />;
  return (
    <Link href={to.schedule(of.id)}>
      {of.parent && `${jobName(of.parent)}/`}
      {of.name}
    </Link>
  );
}
