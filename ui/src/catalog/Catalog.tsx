import { lazy } from "react";
import { Route, Switch } from "wouter";
import { Missing } from "@/parts/Page";
import { Search } from "./search/Search";
import "./catalog.css";

const DatasetPage = lazy(() => import("./dataset/DatasetPage"));
const EntityPage = lazy(() => import("./entity/EntityPage"));

// The router leaves the escapes of `/`, `#` and the like in a part of the path.
const decoded = (part: string) =>
  part.replace(/%(2[346BCF]|3[ABDF]|40)/gi, (code) => decodeURIComponent(code));

export default function Catalog() {
  return (
    <Switch>
      <Route path="/">
        <Search />
      </Route>
      <Route path="/datasets/:name/:tab?">
        {({ name, tab }) => <DatasetPage key={name} name={decoded(name)} tab={tab} />}
      </Route>
      <Route path="/entities/:reference/:tab?">
        {({ reference, tab }) => <EntityPage key={reference} reference={decoded(reference)} tab={tab} />}
      </Route>
      <Route>
        <Missing />
      </Route>
    </Switch>
  );
}
