import { Route, Switch } from "wouter";
import { Missing } from "@/parts/Page";
import { ProjectPage } from "./ProjectPage";
import { Projects } from "./Projects";
import { WorkflowPage } from "./WorkflowPage";
import "./studio.css";

export default function Studio() {
  return (
    <Switch>
      <Route path="/studio">
        <Projects />
      </Route>
      <Route path="/studio/:project">{({ project }) => <ProjectPage key={project} name={project} />}</Route>
      <Route path="/studio/:project/:workflow">
        {({ project, workflow }) => (
          <WorkflowPage key={`${project}/${workflow}`} project={project} workflow={workflow} />
        )}
      </Route>
      <Route>
        <Missing />
      </Route>
    </Switch>
  );
}
