// The hub reads and rewrites the code. Each of these asks it for the files after one edit.
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import type { StepFormInput, TargetInput } from "@/schema";
import type { Edit } from "./useDraft";

const STEP = graphql(`
  query StudioWithStep($input: DraftInput!, $name: String!, $form: StepFormInput!, $isNew: Boolean!) {
    draft(input: $input) { files: withStep(name: $name, form: $form, isNew: $isNew) { path content } }
  }
`);
const CODE_STEP = graphql(`
  query StudioWithCodeStep($input: DraftInput!, $name: String!, $source: String!, $python: Boolean!) {
    draft(input: $input) { files: withCodeStep(name: $name, source: $source, python: $python) { path content } }
  }
`);
const RENAME = graphql(`
  query StudioWithStepRenamed($input: DraftInput!, $name: String!, $newName: String!) {
    draft(input: $input) { files: withStepRenamed(name: $name, newName: $newName) { path content } }
  }
`);
const CONNECT = graphql(`
  query StudioWithConnection($input: DraftInput!, $name: String!, $source: String!, $replacing: String) {
    draft(input: $input) {
      files: withConnection(name: $name, source: $source, replacing: $replacing) { path content }
    }
  }
`);
const REMOVE = graphql(`
  query StudioWithoutStep($input: DraftInput!, $name: String!) {
    draft(input: $input) { files: withoutStep(name: $name) { path content } }
  }
`);
const TARGET = graphql(`
  query StudioWithTarget($input: DraftInput!, $target: TargetInput!, $replacing: String) {
    draft(input: $input) { files: withTarget(target: $target, replacing: $replacing) { path content } }
  }
`);
const REMOVE_TARGET = graphql(`
  query StudioWithoutTarget($input: DraftInput!, $step: String!) {
    draft(input: $input) { files: withoutTarget(step: $step) { path content } }
  }
`);
const SCHEMAS = graphql(`
  query StudioWithSchemas($input: DraftInput!) { draft(input: $input) { files: withSchemas { path content } } }
`);

export function putStep(name: string, form: StepFormInput, isNew: boolean): Edit {
  return async (input) => (await request(STEP, { input, name, form, isNew })).draft.files;
}

export function addCodeStep(name: string, source: string, python: boolean): Edit {
  return async (input) => (await request(CODE_STEP, { input, name, source, python })).draft.files;
}

export function renameStep(name: string, newName: string): Edit {
  return async (input) => (await request(RENAME, { input, name, newName })).draft.files;
}

export function connect(name: string, source: string, replacing: string): Edit {
  return async (input) => (await request(CONNECT, { input, name, source, replacing })).draft.files;
}

export function removeStep(name: string): Edit {
  return async (input) => (await request(REMOVE, { input, name })).draft.files;
}

export function putTarget(target: TargetInput, replacing: string | null): Edit {
  return async (input) => (await request(TARGET, { input, target, replacing })).draft.files;
}

export function removeTarget(step: string): Edit {
  return async (input) => (await request(REMOVE_TARGET, { input, step })).draft.files;
}

export const pullSchemas: Edit = async (input) => (await request(SCHEMAS, { input })).draft.files;

const CHECK = graphql(`query StudioCheckPaths($input: DraftInput!) { draft(input: $input) { __typename } }`);

/** The hub refuses a path that no repository may hold. */
export function addFile(path: string): Edit {
  return async (input) => {
    const files = [{ path, content: "" }];
    await request(CHECK, { input: { ...input, files } });
    return files;
  };
}
