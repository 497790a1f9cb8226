import { Redirect, Route, Switch } from "wouter";
import { Missing } from "@/parts/Page";
import { Alerts } from "./alerts/Alerts";
import { JobPage } from "./jobs/JobPage";
import { Jobs } from "./jobs/Jobs";
import { RunPage } from "./runs/RunPage";
import { RunTable } from "./runs/RunTable";
import { Section } from "./Section";
import { SchedulePage } from "./schedules/SchedulePage";
import { Schedules } from "./schedules/Schedules";
import { Streams } from "./streams/Streams";
import "./monitor.css";

export default function Monitor() {
  return (
    <Switch>
      <Route path="/monitor">
        <Section name="Runs">
          <RunTable />
        </Section>
      </Route>
      <Route path="/monitor/runs">
        <Redirect to="/monitor" replace />
      </Route>
      <Route path="/monitor/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/monitor/jobs" component={Jobs} />
      <Route path="/monitor/jobs/:project/:name">
        {({ project, name }) => <JobPage key={`${project}/${name}`} project={project} name={name} />}
      </Route>
      <Route path="/monitor/schedules" component={Schedules} />
      <Route path="/monitor/schedules/:id">{({ id }) => <SchedulePage key={id} id={id} />}</Route>
      <Route path="/monitor/alerts" component={Alerts} />
      <Route path="/monitor/streams" component={Streams} />
      <Missing />
    </Switch>
  );
}
