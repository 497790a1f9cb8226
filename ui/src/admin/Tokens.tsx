import { Globe, Plus, Ticket } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePages } from "@/api/hooks";
import { request } from "@/api/request";
import { graphql } from "@/graphql";
import { Badge } from "@/parts/Badge";
import { Button } from "@/parts/Button";
import { Copyable } from "@/parts/Copyable";
import { Dialog, FormButton } from "@/parts/Dialog";
import { EntityField } from "@/parts/EntityField";
import { Checkbox, Field } from "@/parts/Form";
import { moment } from "@/parts/format";
import { useParameters } from "@/parts/links";
import { Card, Page } from "@/parts/Page";
import { Empty, Loaded, More, Notice } from "@/parts/States";
import { Table } from "@/parts/Table";
import { Time } from "@/parts/Time";
import type { AdminTokensQuery } from "@/schema";
import { adding } from "./fields";
import { NameFilter, NameLink, None, useNameFilter } from "./Listing";
import { useViewer } from "./viewer";

const TOKENS = graphql(`
  query AdminTokens($text: String, $after: String) {
    users(where: { nameContains: $text }, first: 100, after: $after) {
      nodes { name viewerCan tokens { id label createdAt expiresAt revokedAt isBrowsers } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
const CREATE = graphql(
  `mutation AdminCreateToken($input: CreateTokenInput!) { createToken(input: $input) { secret } }`,
);
const REVOKE = graphql(`mutation AdminRevokeToken($id: ID!) { revokeToken(id: $id) { id } }`);

type Token = AdminTokensQuery["users"]["nodes"][number]["tokens"][number] & { user?: string };

const AT_ONCE = 50;

function isLive({ revokedAt, expiresAt }: Token): boolean {
  return !revokedAt && (!expiresAt || Date.parse(expiresAt) > Date.now());
}

export async function createToken(user: string, label: string | null, days: number | null): Promise<string> {
  const expiresAt = days ? new Date(Date.now() + days * 86_400_000).toISOString() : null;
  return (await request(CREATE, { input: { user, label, expiresAt } })).createToken.secret;
}

export function TokenList() {
  const text = useNameFilter();
  const pages = usePages(TOKENS, { text }, (result) => result.users, { keepPrevious: true });
  const mayMake = useViewer().isAdmin || pages.data?.some((user) => user.viewerCan.includes("ADMIN"));
  return (
    <Page
      title="Tokens"
      subtitle="A token carries all of its user's rights, for the API, Git and Spark."
      actions={mayMake && <NewToken />}
    >
      <div className="row spread">
        <NameFilter label="Filter by user" />
        <EndedToo />
      </div>
      <Card flush>
        <Loaded query={pages}>
          {(users) => (
            <>
              <TokenTable
                withUser
                tokens={users.flatMap(({ name, tokens }) =>
                  tokens.filter((token) => !token.isBrowsers).map((token) => ({ ...token, user: name })),
                )}
              />
              <More of={pages} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

type UserTokensProps = { user: { name: string; tokens: Token[] }; mayMake: boolean; hasBrowsers: boolean };

export function UserTokens({ user, mayMake, hasBrowsers }: UserTokensProps) {
  const tokens = user.tokens.toReversed();
  const browsers = tokens.filter((token) => token.isBrowsers);
  return (
    <>
      <Card
        title="Tokens"
        flush
        actions={
          <>
            <EndedToo />
            {mayMake && <NewToken user={user.name} />}
          </>
        }
      >
        <TokenTable tokens={tokens.filter((token) => !token.isBrowsers)} />
        {!mayMake && <p className="rows-foot muted small">An admin of the hub makes new ones.</p>}
      </Card>
      {(hasBrowsers || browsers.length > 0) && (
        <Card title="Signed-in browsers" flush>
          {browsers.length ? (
            <TokenTable tokens={browsers} />
          ) : (
            <Empty icon={Globe} title="No browser is signed in">
              Give them a password or a token to sign in with.
            </Empty>
          )}
        </Card>
      )}
    </>
  );
}

function EndedToo() {
  const [parameters, change] = useParameters();
  return (
    <Checkbox
      checked={parameters.has("ended")}
      onChange={(event) => change({ ended: event.target.checked ? 1 : null }, { replace: true })}
    >
      <span className="muted">Show ended ones</span>
    </Checkbox>
  );
}

function TokenTable({ tokens, withUser }: { tokens: Token[]; withUser?: boolean }) {
  const [most, setMost] = useState(AT_ONCE);
  const rows = useParameters()[0].has("ended") ? tokens : tokens.filter(isLive);
  const user = {
    head: "User",
    cell: (token: Token) => <NameLink section="users" of={{ kind: "USER", name: token.user ?? "" }} />,
  };
  return (
    <>
      <Table
        label="Tokens"
        rows={rows.slice(0, most)}
        keyOf={(token) => token.id}
        empty={
          <Empty icon={Ticket} title="No tokens to show">
            Make one for each program, so that each can be revoked alone.
          </Empty>
        }
        columns={[
          ...(withUser ? [user] : []),
          { head: "Label", cell: (token) => <span title={token.id}>{token.label ?? <None />}</span> },
          { head: "Created", cell: (token) => <Time at={token.createdAt} /> },
          {
            head: "Expires",
            cell: (token) =>
              token.expiresAt ? (
                <span className="nowrap">{moment(token.expiresAt)}</span>
              ) : (
                <None>Never</None>
              ),
          },
          {
            head: "Actions",
            as: "actions",
            cell: (token) =>
              isLive(token) ? (
                <Revoke token={token} />
              ) : (
                <Badge>{token.revokedAt ? "Revoked" : "Expired"}</Badge>
              ),
          },
        ]}
      />
      <More
        of={{
          hasNextPage: rows.length > most,
          isFetchingNextPage: false,
          fetchNextPage: () => setMost(most * 3),
        }}
      />
    </>
  );
}

function Revoke({ token }: { token: Token }) {
  const verb = token.isBrowsers ? "Sign out" : "Revoke";
  return (
    <FormButton
      title={token.isBrowsers ? "Sign this browser out?" : "Revoke this token?"}
      button={{ small: true, look: "quiet", children: verb }}
      submit={verb}
      isDangerous
      act={() => request(REVOKE, { id: token.id })}
    >
      <p>
        <b>{token.label ?? "It"}</b> stops working at once, and for good.
        {!token.isBrowsers && " Browsers that signed in with it are signed out."}
      </p>
    </FormButton>
  );
}

export function ExpiryField() {
  return (
    <Field label="Expires">
      <select name="days" defaultValue="90">
        {[1, 7, 30, 90, 365].map((days) => (
          <option key={days} value={days}>
            {days === 1 ? "In a day" : `In ${days} days`}
          </option>
        ))}
        <option value="">Never</option>
      </select>
    </Field>
  );
}

function NewToken({ user }: { user?: string }) {
  const [secret, setSecret] = useState<string>();
  return (
    <>
      <FormButton
        title="New token"
        button={user ? { small: true, icon: Plus, children: "New token" } : adding("New token")}
        submit="Create"
        act={(values) =>
          createToken(user ?? values.text("user"), values.optional("label"), values.number("days"))
        }
        onDone={setSecret}
      >
        {!user && <EntityField label="User" name="user" kinds={["USER"]} />}
        <Field label="Label" hint="What it is for.">
          <input name="label" autoComplete="off" placeholder="Nightly export" />
        </Field>
        <ExpiryField />
      </FormButton>
      {secret && (
        <ShownOnce title="Your new token" onClose={() => setSecret(undefined)}>
          <Copyable label="the token" text={secret} />
        </ShownOnce>
      )}
    </>
  );
}

export function ShownOnce(props: {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <Dialog {...props}>
      <Notice tone="warn">
        Copy it now. The hub keeps only the token's digest, and cannot show it again.
      </Notice>
      {props.children}
      <div className="form-actions">
        <Button look="primary" onClick={props.onClose}>
          Done
        </Button>
      </div>
    </Dialog>
  );
}
