// What every page of an entity shows, whatever its kind.
import { useRead } from "@/api/hooks";
import { graphql } from "@/graphql";
import type { CatalogEntityQuery } from "@/schema";

const ENTITY = graphql(`
  query CatalogEntity($id: ID!) {
    entity(id: $id, includeDeleted: true) {
      id kind name createdAt deletedAt viewerCan
      parent { id kind name parent { name } }
      aspects { name version }
      ... on Dataset {
        info { title description } tags { names } ownership { ...CatalogOwners } deprecation { ...CatalogDeprecation }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Term {
        info { title description } tags { names } ownership { ...CatalogOwners } deprecation { ...CatalogDeprecation }
        threads(resolved: false, first: 1) { totalCount }
        meaning { definition synonyms }
      }
      ... on Report {
        info { title description } tags { names } ownership { ...CatalogOwners } deprecation { ...CatalogDeprecation }
        threads(resolved: false, first: 1) { totalCount }
        presentation { url isDashboard }
        inputs { datasets { dataset { id kind name } columns } }
      }
      ... on Workflow {
        info { title description } tags { names } ownership { ...CatalogOwners } deprecation { ...CatalogDeprecation }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Schema {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Project {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Job {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Notebook {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Fabric {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on DataSource {
        info { title description } tags { names } ownership { ...CatalogOwners }
        threads(resolved: false, first: 1) { totalCount }
      }
      ... on Hub { info { title description } }
      ... on User { info { title description } }
      ... on Team { info { title description } }
      ... on Stream { info { title description } }
      ... on Schedule { info { title description } }
      ... on Agent { info { title description } }
      ... on Cluster { info { title description } }
      ... on Secret { info { title description } }
      ... on AspectDefinition { info { title description } }
      ... on PhysicalDataset { fabric { name } }
    }
  }
  fragment CatalogOwners on Ownership { owners { id kind name } }
  fragment CatalogDeprecation on Deprecation { reason removeOn replacement { id kind name parent { name } } }
`);

export type Subject = NonNullable<CatalogEntityQuery["entity"]>;
export type SubjectWith<Field extends string> = Extract<Subject, Record<Field, unknown>>;

export function useSubject(id: string) {
  return useRead(ENTITY, { id });
}

export function mayWrite(subject: Subject): boolean {
  return !subject.deletedAt && subject.viewerCan.includes("WRITE");
}

/** As `expectedVersion` takes it. */
export function versionOf(subject: Subject, aspect: string): number {
  return subject.aspects.find(({ name }) => name === aspect)?.version ?? 0;
}
