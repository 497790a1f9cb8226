import "graphiql/style.css";
import "../styles/theme.css";
import "./graphiql.css";
import { GraphiQL } from "graphiql";
import { buildSchema } from "graphql";
import { useEffect, useMemo, useState } from "react";
import { createRoot } from "react-dom/client";
import { hubUrl } from "@/api/request";
import { readSession, type Session } from "@/api/session";
import { useTheme } from "@/shell/theme";
import schemaText from "../../../schema.graphql";
import { EXAMPLES } from "./examples";
import { transportWith } from "./transport";

// The build gives each editor's worker its file.
declare const WORKERS: { json: string; graphql: string; editor: string };

Object.assign(globalThis, {
  MonacoEnvironment: {
    getWorker: (_id: string, label: string) =>
      new Worker(hubUrl(label === "json" || label === "graphql" ? WORKERS[label] : WORKERS.editor), {
        type: "module",
      }),
  },
});

// Built in, since the hub describes itself only to those who are signed in.
const SCHEMA = buildSchema(schemaText);
const TABS = EXAMPLES.map((query) => ({ query }));

function Explorer() {
  const [session, setSession] = useState<Session>();
  // In memory only.
  const [token, setToken] = useState("");
  const transport = useMemo(() => transportWith(token.trim()), [token]);
  useEffect(() => {
    document.title = "GraphiQL · Weft";
    readSession().then(setSession, () => setSession({ user: null }));
  }, []);

  return (
    <>
      <header className="weft-bar">
        <a href={hubUrl(".")} className="weft-brand">
          Weft
        </a>
        <h1>GraphiQL</h1>
        <p role="status">
          {token.trim()
            ? "Using the pasted token."
            : session?.user
              ? `Signed in as ${session.user}.`
              : session && (
                  <>
                    To run these, <a href={hubUrl(".")}>sign in</a> or paste a token.
                  </>
                )}
        </p>
        <input
          type="password"
          aria-label="Token"
          placeholder="Paste a token"
          autoComplete="off"
          value={token}
          onChange={(event) => setToken(event.target.value)}
        />
      </header>
      <main>
        <GraphiQL
          transport={transport}
          schema={SCHEMA}
          defaultTabs={TABS}
          forcedTheme={useTheme()}
          showPersistHeadersSettings={false}
        />
      </main>
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<Explorer />);
