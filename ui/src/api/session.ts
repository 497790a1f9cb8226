import { hubUrl, send } from "./request";

export type Session = { user: string | null; provider?: string };
export type Proof = { user: string; password: string } | { token: string } | { link: string };

const PATH = "api/v1/session";
const ASKED_FOR = "addressAskedFor";
export const CALLBACK = "sso/callback";

export const readSession = () => send("GET", PATH) as Promise<Session>;
export const signIn = (proof: Proof) => send("POST", PATH, proof) as Promise<Session>;

export async function leaveForProvider(): Promise<void> {
  const { url } = (await send("POST", "api/v1/sso/start")) as { url: string };
  sessionStorage.setItem(ASKED_FOR, location.href);
  location.assign(url);
}

/** If the provider has just sent the browser here, it signs in and goes back to the address asked for. */
export async function returnFromProvider(): Promise<void> {
  if (location.origin + location.pathname !== hubUrl(CALLBACK)) return;
  const brought = Object.fromEntries(new URLSearchParams(location.search));
  // It was never in a URL, and replaceState takes no other origin, so no link can choose it.
  history.replaceState(null, "", sessionStorage.getItem(ASKED_FOR) ?? document.baseURI);
  sessionStorage.removeItem(ASKED_FOR);
  await send("POST", "api/v1/sso/finish", brought);
}

export async function signOut(): Promise<void> {
  await send("DELETE", PATH);
  // A new page, so that nothing that this user read is left in memory.
  location.assign(document.baseURI);
}
