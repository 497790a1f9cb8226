// The tabs that GraphiQL opens with. They name what `weft demo` loads.
import { graphql } from "@/graphql";

export const EXAMPLES = [
  graphql(`# Ctrl-Enter runs this, and Ctrl-Space completes.
query Datasets {
  datasets(first: 10) {
    totalCount
    nodes {
      name
      physicalDatasets {
        fabric { name }
        columns { name type }
      }
    }
  }
}
`),
  graphql(`query Find {
  search(text: "revenue") {
    nodes {
      entity { kind name }
    }
  }
}
`),
  graphql(`# What is made from one column.
query Downstream {
  lineage(of: "dataset:shop.orders", column: "amount", direction: DOWNSTREAM) {
    edges {
      source { name column }
      target { name column }
    }
  }
}
`),
  graphql(`query Code {
  workflow(project: "shop", name: "daily_revenue") {
    code {
      commit
      files { path content }
    }
  }
}
`),
  graphql(`# Run this, then change something in the app.
subscription Watch {
  changes {
    at
    action
    actor { name }
    entity { kind name }
  }
}
`),
].map(String);
