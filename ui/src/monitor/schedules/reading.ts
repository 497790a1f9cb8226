import { graphql } from "@/graphql";

/** One operation for all schedules, a job's or a single one, so that they share their fields. */
export const SCHEDULES = graphql(`
  query MonitorSchedules($of: ID!, $isAll: Boolean!, $name: String, $after: String) {
    schedules(where: { nameContains: $name }, first: 50, after: $after) @include(if: $isAll) {
      nodes { ...MonitorSchedule } pageInfo { hasNextPage endCursor }
    }
    job: entity(id: $of) @skip(if: $isAll) {
      ... on Job {
        schedules(where: { nameContains: $name }, first: 50, after: $after) {
          nodes { ...MonitorSchedule } pageInfo { hasNextPage endCursor }
        }
      }
    }
    schedule: entity(id: $of) @skip(if: $isAll) {
      ... on Schedule { ...MonitorSchedule misses { count first caughtUp } }
    }
  }
  fragment MonitorSchedule on Schedule {
    id name viewerCan fault nextFireTimes(count: 5)
    parent { name viewerCan parent { name } }
    aspect(name: "scheduling") { version }
    scheduling {
      cron zone partition schemaName parameters isPaused
      afterJob { name parent { name } } afterDataset { name } fabric { name viewerCan } runAs { name }
    }
  }
`);
