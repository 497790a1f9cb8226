import { Ban, Check, Circle, Clock, LoaderCircle, type LucideIcon, X } from "lucide-react";
import type { ReactNode } from "react";
import { words } from "./format";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "info";

export function Badge({
  tone = "plain",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}) {
  return (
    <span className={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const STATUSES: Record<string, [Tone, LucideIcon]> = {
  QUEUED: ["plain", Clock],
  RUNNING: ["info", LoaderCircle],
  SUCCEEDED: ["good", Check],
  FAILED: ["bad", X],
  CANCELLED: ["warn", Ban],
  READY: ["plain", Clock],
  STOPPED: ["warn", Ban],
  TIMED_OUT: ["bad", Clock],
  LOST: ["bad", X],
};

export function toneOf(status: string): Tone {
  return STATUSES[status]?.[0] ?? "plain";
}

export function Status({ of }: { of: string }) {
  const Icon = STATUSES[of]?.[1] ?? Circle;
  return (
    <Badge tone={toneOf(of)}>
      <Icon className={of === "RUNNING" ? "spin" : undefined} />
      {words(of)}
    </Badge>
  );
}
