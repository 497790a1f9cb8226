import { Archive } from "lucide-react";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { FormButton } from "@/parts/Dialog";
import { EntityLink } from "@/parts/EntityLink";
import { Notice } from "@/parts/States";
import { DeprecationFields, deprecationOf } from "../fields";
import { AspectDialog } from "./AspectForm";
import { REMOVE_ASPECT } from "./Aspects";
import { mayWrite, type SubjectWith, versionOf } from "./subject";

const SET = graphql(`
  mutation CatalogDeprecate($id: ID!, $input: DeprecationInput!, $version: Int) {
    setDeprecation(entity: $id, input: $input, expectedVersion: $version) { reason }
  }
`);

type Props = { subject: SubjectWith<"deprecation"> };

export function DeprecateButton({ subject }: Props) {
  const { id, kind, deprecation } = subject;
  const known = deprecation?.replacement;
  const written = known && (known.kind === "WORKFLOW" ? `${known.parent?.name}/${known.name}` : known.name);
  const referenceTo = (typed: string | null) => {
    if (known && typed === written) return known.id;
    return !typed || typed.includes(":") ? typed : `${kind.toLowerCase()}:${typed}`;
  };
  return (
    <AspectDialog
      title={`Deprecate ${subject.name}`}
      button={deprecation ? { small: true, children: "Edit" } : { icon: Archive, children: "Deprecate" }}
      subject={subject}
      aspect="deprecation"
      save={(values, version) => {
        const given = deprecationOf(values);
        return request(SET, {
          id,
          version,
          input: { ...given, replacement: referenceTo(given.replacement) },
        });
      }}
    >
      <DeprecationFields
        {...deprecation}
        replacement={written}
        example={kind === "WORKFLOW" ? "PROJECT/WORKFLOW" : `another ${kind.toLowerCase()}'s name`}
      />
    </AspectDialog>
  );
}

export function DeprecationNotice({ subject }: Props) {
  const { id, deprecation } = subject;
  if (!deprecation) return null;
  const actions = mayWrite(subject) && (
    <>
      <DeprecateButton subject={subject} />
      <FormButton
        title="Take back the deprecation?"
        button={{ small: true, children: "Undeprecate" }}
        submit="Undeprecate"
        act={() =>
          request(REMOVE_ASPECT, { id, name: "deprecation", version: versionOf(subject, "deprecation") })
        }
      >
        <p>The notice goes, and stays in the history.</p>
      </FormButton>
    </>
  );
  return (
    <Notice tone="warn" action={actions}>
      <strong>Deprecated{deprecation.removeOn && `, to be removed on ${deprecation.removeOn}`}:</strong>{" "}
      {deprecation.reason}
      {deprecation.replacement && (
        <div>
          Use <EntityLink entity={deprecation.replacement} /> instead.
        </div>
      )}
    </Notice>
  );
}
