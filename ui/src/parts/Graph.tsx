import { Graph as Layout, layout } from "@dagrejs/dagre";
import { Background, Controls, type Edge, type Node, ReactFlow, type ReactFlowProps } from "@xyflow/react";
import "@xyflow/react/dist/style.css";
import "./graph.css";

export type Box = { id: string; width: number; height: number };

/** Places boxes from left to right along their edges, and gives each one's top left corner. */
export function layOut(boxes: Box[], edges: { source: string; target: string }[]) {
  const graph = new Layout().setGraph({ rankdir: "LR", nodesep: 24, ranksep: 64 });
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  for (const { source, target } of edges) graph.setEdge(source, target, {});
  layout(graph);
  return new Map(
    boxes.map(({ id, width, height }) => {
      const { x, y } = graph.node(id);
      return [id, { x: x - width / 2, y: y - height / 2 }];
    }),
  );
}

/** It takes its parent's height. A node draws itself in a `.graph-box`. */
export function Graph<N extends Node, E extends Edge>(props: ReactFlowProps<N, E> & { label: string }) {
  const { label, children, ...flow } = props;
  return (
    <section className="graph" aria-label={label}>
      <ReactFlow
        fitView
        fitViewOptions={{ maxZoom: 1, padding: 0.12 }}
        minZoom={0.05}
        nodesDraggable={false}
        nodesConnectable={false}
        {...flow}
      >
        <Background gap={20} />
        <Controls showInteractive={false} />
        {children}
      </ReactFlow>
    </section>
  );
}
