import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { FormButton } from "@/parts/Dialog";
import { Field } from "@/parts/Form";

const LINK = graphql(
  `mutation AdminLinkUser($user: String!, $subject: String!) { linkUser(user: $user, subject: $subject) { id } }`,
);
const UNLINK = graphql(`mutation AdminUnlinkUser($user: String!) { unlinkUser(user: $user) { id } }`);

export function LinkIdentity({ user, isLinked }: { user: string; isLinked: boolean }) {
  return isLinked ? (
    <FormButton
      title={`Unlink ${user} from the provider?`}
      button={{ small: true, children: "Unlink" }}
      submit="Unlink"
      isDangerous
      act={() => request(UNLINK, { user })}
    >
      <p>They are signed out, and leave the teams that their groups gave them.</p>
    </FormButton>
  ) : (
    <FormButton
      title={`Link ${user} to the provider`}
      button={{ small: true, children: "Link to provider" }}
      submit="Link"
      act={(values) => request(LINK, { user, subject: values.text("subject") })}
    >
      <Field label="Subject" hint="That person then signs in as this user, whose password is removed.">
        <input name="subject" required autoComplete="off" />
      </Field>
    </FormButton>
  );
}
