import { graphql } from "@/graphql";
import type { CatalogSearchQuery, Kind, SearchFilter } from "@/schema";

export const SEARCH = graphql(`
  query CatalogSearch($text: String!, $where: SearchFilter, $first: Int! = 20, $after: String) {
    search(text: $text, where: $where, first: $first, after: $after) {
      totalCount isLowerBound corrections
      pageInfo { hasNextPage endCursor }
      facets { field values { value count } }
      nodes {
        id kind name
        snippets { field place line parts { text isMatch } source { kind } }
        entity {
          parent { kind name }
          ... on Dataset {
            info { title description } tags { names } ownership { owners { id kind name } } deprecation { reason }
            physicalDatasets { fabric { name } }
          }
          ... on Term {
            info { title description } tags { names } ownership { owners { id kind name } } deprecation { reason }
            meaning { definition }
          }
          ... on Report {
            info { title description } tags { names } ownership { owners { id kind name } } deprecation { reason }
          }
          ... on Workflow {
            info { title description } tags { names } ownership { owners { id kind name } } deprecation { reason }
          }
          ... on Schema { info { title description } tags { names } ownership { owners { id kind name } } }
          ... on Project { info { title description } tags { names } ownership { owners { id kind name } } }
          ... on Job { info { title description } tags { names } ownership { owners { id kind name } } }
          ... on Notebook { info { title description } tags { names } ownership { owners { id kind name } } }
          ... on Fabric { info { title description } tags { names } ownership { owners { id kind name } } }
          ... on DataSource { info { title description } tags { names } ownership { owners { id kind name } } }
        }
      }
    }
  }
`);

export type Results = CatalogSearchQuery["search"];
export type Hit = Results["nodes"][number];

export const FACETS = ["kind", "fabric", "project", "owner", "tag"];

/** The filter that the URL's query holds, perhaps without one facet. */
export function filterOf(parameters: URLSearchParams, without?: string): SearchFilter {
  const chosen = (field: string) =>
    field !== without && parameters.has(field) ? parameters.getAll(field) : null;
  return {
    kinds: chosen("kind") as Kind[] | null,
    fabrics: chosen("fabric"),
    projects: chosen("project"),
    owners: chosen("owner"),
    tags: chosen("tag"),
  };
}
