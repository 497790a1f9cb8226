import { send } from "./request";

export type Session = { user: string | null };
export type Proof = { user: string; password: string } | { token: string } | { link: string };

const PATH = "api/v1/session";

export const readSession = () => send("GET", PATH) as Promise<Session>;
export const signIn = (proof: Proof) => send("POST", PATH, proof) as Promise<Session>;

export async function signOut(): Promise<void> {
  await send("DELETE", PATH);
  // A new page, so that nothing that this user read is left in memory.
  location.assign(document.baseURI);
}
