import { ArrowRight, GitBranch, GitCompareArrows, X } from "lucide-react";
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import { Button } from "@/parts/Button";
import { Checkbox } from "@/parts/Form";
import { count } from "@/parts/format";
import { RefSelect } from "@/parts/RefSelect";
import { type ChangeView, DEEPEST, USUAL_DEPTH, type View } from "./view";

const PROJECTS = graphql(`query LineageProjects { projects(first: 1000) { nodes { name defaultBranch } } }`);

export function useProjects() {
  return useRead(PROJECTS, {}).data?.projects.nodes ?? [];
}

type Props = { view: View; change: ChangeView };

/** `likely` are the projects whose code is in the graph, nearest first. */
export function Refs({ view, change, likely }: Props & { likely: string[] }) {
  const projects = useProjects();
  const names = projects.map(({ name }) => name);
  const project = view.project ?? likely.find((name) => names.includes(name)) ?? names[0];
  if (!project) return null;
  const usual = projects.find(({ name }) => name === project)?.defaultBranch;
  return (
    <>
      <GitBranch className="muted" />
      <select
        aria-label="Project"
        title="The project whose branch is chosen. The others stay at their default branch."
        value={project}
        onChange={({ target }) => {
          const base = view.base && projects.find(({ name }) => name === target.value)?.defaultBranch;
          change({ project: target.value, ref: null, base, edge: null });
        }}
      >
        {[...new Set([...names, project])].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {view.base && (
        <>
          <RefSelect
            label="Compare from"
            project={project}
            value={view.base}
            onChange={(base) => change({ base })}
          />
          <ArrowRight className="muted" />
        </>
      )}
      <RefSelect
        label="Branch"
        project={project}
        value={view.ref}
        onChange={(ref) => change({ project, ref: ref === usual ? null : ref })}
      />
      {usual && (
        <Button
          icon={GitCompareArrows}
          aria-pressed={!!view.base}
          onClick={() => change({ project, base: view.base ? null : usual, edge: null, node: null })}
        >
          Compare
        </Button>
      )}
    </>
  );
}

export function Reach({ view, change }: Props) {
  const depths = [...new Set([1, 2, USUAL_DEPTH, 5, 10, DEEPEST, view.depth])].sort((a, b) => a - b);
  return (
    <>
      <select
        aria-label="Direction"
        value={view.direction}
        onChange={({ target }) => change({ direction: target.value })}
      >
        <option value="">Up and downstream</option>
        <option value="up">Upstream</option>
        <option value="down">Downstream</option>
      </select>
      <select
        aria-label="Depth"
        value={view.depth}
        onChange={({ target }) => change({ depth: target.value })}
      >
        {depths.map((depth) => (
          <option key={depth} value={depth}>
            {count(depth, "hop")}
          </option>
        ))}
      </select>
      {(view.column || view.expanded) && (
        <Checkbox
          checked={view.hasIndirect}
          onChange={({ target }) => change({ indirect: target.checked ? null : "no" })}
        >
          Indirect edges
        </Checkbox>
      )}
      {view.column && (
        <span className="lineage-following">
          <span className="clip">
            Following{" "}
            <strong>
              {(view.in ?? view.of).replace("dataset:", "")}.{view.column}
            </strong>
          </span>
          <Button
            look="quiet"
            small
            icon={X}
            label="Stop following"
            onClick={() => change({ column: null, in: null })}
          />
        </span>
      )}
    </>
  );
}
