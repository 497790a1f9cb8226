import { Waves } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "@/api/hooks";
import { graphql } from "@/graphql";
import { to } from "@/parts/links";
import { Card } from "@/parts/Page";
import { Empty, Loaded, More } from "@/parts/States";
import { useNameFilter } from "../choices";
import { LIVE } from "../names";
import { Section } from "../Section";
import { Views } from "./Views";

const STREAMS = graphql(`
  query MonitorStreams($name: String, $after: String) {
    streams(where: { nameContains: $name }, first: 10, after: $after) {
      nodes { id name tables { id name fabric { name } streamViews { name viewerCan } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);

export function Streams() {
  const [name, box] = useNameFilter("Filter by stream name");
  const streams = usePages(STREAMS, { name }, (result) => result.streams, {
    every: 5 * LIVE,
    keepPrevious: true,
  });
  return (
    <Section name="Streams">
      <div className="row monitor-filters">{box}</div>
      <Loaded query={streams}>
        {(rows) => (
          <>
            {!rows.length && (
              <Card flush>
                <Empty icon={Waves} title={name ? "No stream matches" : "No streams yet"}>
                  Make one with <code>weft stream create</code>, and a view of it with{" "}
                  <code>weft stream view</code>.
                </Empty>
              </Card>
            )}
            {rows.map((stream) =>
              stream.tables.length ? (
                stream.tables.map((table) => (
                  <Card
                    key={table.id}
                    flush
                    title={`${table.name} on ${table.fabric.name}`}
                    actions={<Link href={to.dataset(table.name)}>Open in the catalog</Link>}
                  >
                    <Views stream={table.name} fabric={table.fabric.name} views={table.streamViews} />
                  </Card>
                ))
              ) : (
                <Card key={stream.id} title={stream.name}>
                  <p className="muted">
                    It is on no fabric where you may read it. <code>weft stream create</code> puts it on one.
                  </p>
                </Card>
              ),
            )}
            <More of={streams} />
          </>
        )}
      </Loaded>
    </Section>
  );
}
