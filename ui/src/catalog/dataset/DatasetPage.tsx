import { GitFork, Layers, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge } from "@/parts/Badge";
import { to } from "@/parts/links";
import { Missing } from "@/parts/Page";
import { Empty, Loaded } from "@/parts/States";
import { Time } from "@/parts/Time";
import { toTab } from "../addresses";
import { About, Description } from "../entity/About";
import { Frame } from "../entity/Frame";
import { mayWrite, type SubjectWith, useSubject } from "../entity/subject";
import { TermChips } from "../entity/Term";
import { Columns } from "./Columns";
import { type Dataset, type Drift, type Form, useChosenForm, useDataset, useDrift } from "./dataset";
import { Fabrics } from "./Fabrics";
import { Neighbours } from "./Neighbours";
import { Partitions } from "./Partitions";
import { Profile } from "./Profile";
import { Sample } from "./Sample";
import { Usage } from "./Usage";

type Props = { subject: SubjectWith<"deprecation">; dataset: Dataset };

export default function DatasetPage({ name, tab }: { name: string; tab?: string }) {
  const [subject, details] = [useSubject(`dataset:${name}`), useDataset(name)];
  return (
    <Loaded query={details}>
      {({ dataset }) =>
        dataset ? (
          <Loaded query={subject}>
            {({ entity }) =>
              entity && "deprecation" in entity && <Tabbed subject={entity} dataset={dataset} tab={tab} />
            }
          </Loaded>
        ) : (
          <Missing what={`dataset named ${name}`} />
        )
      }
    </Loaded>
  );
}

function Tabbed({ subject, dataset, tab }: Props & { tab?: string }) {
  const form = useChosenForm(dataset);
  const drift = useDrift(dataset, form);
  const onFabric = (view: (form: Form) => ReactNode) => ({
    content: form ? (
      view(form)
    ) : (
      <Empty icon={Layers} title="It has no table on a fabric that you may read">
        Run the workflow that writes it, or create {dataset.name} in Spark.
      </Empty>
    ),
  });
  return (
    <Frame
      subject={subject}
      tab={tab}
      badges={
        drift.found.length > 0 && (
          <Link href={toTab(subject, "fabrics")}>
            <Badge tone="warn">
              <TriangleAlert /> Differs between fabrics
            </Badge>
          </Link>
        )
      }
      actions={
        <Link href={to.lineage(dataset.name)} className="button">
          <GitFork /> Lineage
        </Link>
      }
      views={{
        overview: {
          content: <Overview subject={subject} dataset={dataset} form={form} drift={drift.found} />,
        },
        fabrics: onFabric((form) => <Fabrics dataset={dataset} form={form} drift={drift} />),
        partitions: onFabric((form) => <Partitions key={form.id} dataset={dataset} form={form} />),
        profile: onFabric((form) => <Profile key={form.id} dataset={dataset} form={form} />),
        sample: onFabric((form) => <Sample key={form.id} dataset={dataset} form={form} />),
        usage: { content: <Usage name={dataset.name} /> },
      }}
    />
  );
}

function Overview({ subject, dataset, form, drift }: Props & { form?: Form; drift: Drift[] }) {
  const forms = dataset.physicalDatasets;
  const written = forms.flatMap(({ lastWrite }) => lastWrite?.at ?? []).sort();
  const facts = {
    Fabrics: forms.map(({ fabric }) => fabric.name).join(", ") || "None yet",
    Written: written.length > 0 && <Time at={written.at(-1)} />,
    Reads: <Link href={toTab(subject, "usage")}>{dataset.usage.reads.toLocaleString("en")} in 30 days</Link>,
  };
  return (
    <div className="with-aside">
      <div className="stack">
        <Description subject={subject} fallback={form?.hiveMetastore?.comment} />
        <Columns subject={subject} dataset={dataset} form={form} drift={drift} />
      </div>
      <div className="stack">
        <About subject={subject} facts={facts}>
          <TermChips
            target={dataset.name}
            terms={dataset.terms.filter((use) => use.isWholeDataset).map((use) => use.term)}
            canEdit={mayWrite(subject)}
          />
        </About>
        <Neighbours name={dataset.name} />
      </div>
    </div>
  );
}
