import { Route, Switch } from "wouter";
import { Missing } from "@/parts/Page";
import { NotebookList } from "./NotebookList";
import { NotebookPage } from "./NotebookPage";
import "./notebooks.css";

export default function Notebooks() {
  return (
    <Switch>
      <Route path="/notebooks" component={NotebookList} />
      <Route path="/notebooks/:project/:name">
        {({ project, name }) => <NotebookPage key={`${project}/${name}`} project={project} name={name} />}
      </Route>
      <Missing />
    </Switch>
  );
}
