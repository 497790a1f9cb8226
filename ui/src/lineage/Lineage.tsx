import { Route, Switch } from "wouter";
import { Missing } from "@/parts/Page";
import { Explorer } from "./Explorer";
import { Picker } from "./Picker";
import { useView } from "./view";
import "./lineage.css";
import "./drawing.css";

export default function Lineage() {
  const [view, change] = useView();
  return (
    <Switch>
      <Route path="/lineage">
        {view.of || view.base ? <Explorer key={view.of} view={view} change={change} /> : <Picker />}
      </Route>
      <Route>
        <Missing />
      </Route>
    </Switch>
  );
}
