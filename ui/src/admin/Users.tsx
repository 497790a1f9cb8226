import { Link, useLocation } from "wouter";
import { useRead } from "@/api/hooks";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { Badge } from "@/parts/Badge";
import { FormButton } from "@/parts/Dialog";
import { Checkbox, Field } from "@/parts/Form";
import { HeldGrants } from "@/parts/Grants";
import { address, to } from "@/parts/links";
import { Card, Facts, Missing, Page } from "@/parts/Page";
import { Loaded } from "@/parts/States";
import { Time } from "@/parts/Time";
import type { AdminUserQuery } from "@/schema";
import { Detail } from "./Detail";
import { adding, NameField } from "./fields";
import { LinkIdentity } from "./Identity";
import { Listing, NameLink, None } from "./Listing";
import { UserTokens } from "./Tokens";
import { useViewer } from "./viewer";

const USERS = graphql(`
  query AdminUsers($where: EntityFilter, $after: String) {
    list: users(where: $where, first: 50, after: $after) {
      nodes { id kind name email createdAt account { isService } teams(first: 5) { totalCount nodes { name } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
const USER = graphql(`
  query AdminUser($name: String!) {
    user(name: $name) {
      id kind name viewerCan email hasPassword createdAt
      identity { issuer subject }
      account { isService }
      teams(first: 100) { totalCount nodes { id name } }
      tokens { id label createdAt expiresAt revokedAt isBrowsers }
    }
    hub { singleSignOn { issuer } }
  }
`);
const CREATE = graphql(
  `mutation AdminCreateUser($input: CreateUserInput!) { createUser(input: $input) { name } }`,
);
const SET_EMAIL = graphql(
  `mutation AdminSetEmail($user: String, $email: String) { setEmail(user: $user, email: $email) { id } }`,
);
const SET_PASSWORD = graphql(`
  mutation AdminSetPassword($user: String!, $password: String, $current: String) {
    setPassword(user: $user, password: $password, current: $current) { id }
  }
`);

type User = NonNullable<AdminUserQuery["user"]>;

const SERVICE = <Badge tone="info">Service account</Badge>;

export function UserList() {
  const [, go] = useLocation();
  const create = useViewer().isAdmin && (
    <FormButton
      title="New user"
      button={adding("New user")}
      submit="Create"
      act={(values) =>
        request(CREATE, {
          input: {
            name: values.text("name"),
            email: values.optional("email"),
            isService: values.checked("service"),
          },
        })
      }
      onDone={({ createUser }) => go(to.admin("users", createUser.name))}
    >
      <NameField example="analyst" hint="A login or an email address. They can do nothing until granted." />
      <Field label="Email" hint="Optional. Their alerts go there.">
        <input name="email" type="email" />
      </Field>
      <Checkbox name="service">A service account: a program, with tokens and no password</Checkbox>
    </FormButton>
  );
  return (
    <Listing
      title="Users"
      subtitle="People and service accounts."
      kind="USER"
      operation={USERS}
      create={create}
      advice="Create one for each person and each program."
      columns={[
        {
          head: "Name",
          cell: (user) => (
            <span className="row">
              <NameLink section="users" of={user} /> {user.account?.isService && SERVICE}
            </span>
          ),
        },
        { head: "Email", cell: (user) => user.email ?? <None /> },
        { head: "Teams", cell: (user) => <Teams of={user.teams} /> },
        { head: "Created", cell: (user) => <Time at={user.createdAt} /> },
      ]}
    />
  );
}

function Teams({ of: { nodes, totalCount } }: { of: { nodes: { name: string }[]; totalCount: number } }) {
  if (!totalCount) return <None />;
  return (
    <span className="row">
      {nodes.map(({ name }) => (
        <Link key={name} href={to.admin("teams", name)}>
          {name}
        </Link>
      ))}
      {totalCount > nodes.length && <None>{`and ${totalCount - nodes.length} more`}</None>}
    </span>
  );
}

export function UserPage({ name }: { name: string }) {
  const query = useRead(USER, { name });
  return (
    <Loaded query={query}>
      {({ user, hub }) =>
        user ? (
          <Detail
            section={["Users", "users"]}
            entity={user}
            badges={user.account?.isService && SERVICE}
            loss="They are signed out at once. Their password and tokens end for good."
            views={{ Profile: <Profile user={user} hasProvider={!!hub?.singleSignOn} /> }}
          />
        ) : (
          <Missing what={`user named ${name}`} />
        )
      }
    </Loaded>
  );
}

export function Account() {
  const { name } = useViewer();
  const query = useRead(USER, { name });
  return (
    <Page title="Your account" subtitle={`You are signed in as ${name}.`}>
      <Loaded query={query}>{({ user }) => user && <Profile user={user} />}</Loaded>
    </Page>
  );
}

function Profile({ user, hasProvider }: { user: User; hasProvider?: boolean }) {
  const viewer = useViewer();
  const isOwn = viewer.name === user.name;
  const isManaged = user.viewerCan.includes("ADMIN");
  const isService = !!user.account?.isService;
  const actions = (
    <>
      {(isOwn || isManaged) && <SetEmail user={user} />}
      {(isOwn || viewer.isAdmin) && !isService && !user.identity && <SetPassword user={user} />}
      {viewer.isAdmin && !isService && (hasProvider || user.identity) && (
        <LinkIdentity user={user.name} isLinked={!!user.identity} />
      )}
    </>
  );
  return (
    <>
      <Card title="Profile" actions={actions}>
        <Facts
          of={{
            Email: user.email ?? <None />,
            Password:
              !isService &&
              !user.identity &&
              user.hasPassword !== null &&
              (user.hasPassword ? "Set" : <None>None: signs in with a token</None>),
            "Single sign-on": user.identity && `${user.identity.subject} at ${user.identity.issuer}`,
            Teams: <Teams of={user.teams} />,
            Created: <Time at={user.createdAt} />,
            Changes: (
              <Link href={address(["admin", "audit"], { actor: user.name })}>
                What {isOwn ? "you" : user.name} did
              </Link>
            ),
          }}
        />
      </Card>
      {(isOwn || isManaged) && (
        <UserTokens
          user={user}
          mayMake={viewer.isAdmin || (isManaged && (isOwn || isService))}
          hasBrowsers={!isService}
        />
      )}
      <HeldGrants holder={user.id} mayGrant={viewer.isAdmin} />
      {user.teams.nodes.map((team) => (
        <HeldGrants key={team.id} holder={team.id} mayGrant={false} />
      ))}
    </>
  );
}

function SetEmail({ user }: { user: User }) {
  return (
    <FormButton
      title={`Email of ${user.name}`}
      button={{ small: true, children: "Set email" }}
      submit="Save"
      act={(values) => request(SET_EMAIL, { user: user.name, email: values.optional("email") })}
    >
      <Field label="Email" hint="Alerts go there. Leave it empty to remove it.">
        <input name="email" type="email" defaultValue={user.email ?? ""} />
      </Field>
    </FormButton>
  );
}

function SetPassword({ user }: { user: User }) {
  const { isAdmin } = useViewer();
  const current = user.hasPassword && !isAdmin && (
    <Field label="Current password">
      <input name="current" type="password" required autoComplete="current-password" />
    </Field>
  );
  return (
    <>
      <FormButton
        title={`Password of ${user.name}`}
        button={{ small: true, children: "Set password" }}
        submit="Save"
        act={async (values) => {
          const password = values.exact("password");
          if (password !== values.exact("again"))
            throw new Error("The two passwords differ. Type them again.");
          await request(SET_PASSWORD, {
            user: user.name,
            password,
            current: values.exact("current") || null,
          });
        }}
      >
        {current}
        <Field
          label="New password"
          hint="A few words make a good one. Other browsers that used the old one are signed out."
        >
          <input name="password" type="password" required autoComplete="new-password" />
        </Field>
        <Field label="The same again">
          <input name="again" type="password" required autoComplete="new-password" />
        </Field>
      </FormButton>
      {user.hasPassword && (
        <FormButton
          title={`Remove the password of ${user.name}?`}
          button={{ small: true, children: "Remove password" }}
          submit="Remove"
          isDangerous
          act={(values) =>
            request(SET_PASSWORD, {
              user: user.name,
              password: null,
              current: values.exact("current") || null,
            })
          }
        >
          <p>From then on only a token signs them in.</p>
          {current}
        </FormButton>
      )}
    </>
  );
}
