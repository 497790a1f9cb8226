import { createTransport } from "@graphiql/toolkit";
import { createClient } from "graphql-ws";
import { hubUrl } from "@/api/request";

/** Without a token, the browser's cookie signs in. */
export function transportWith(token: string) {
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  const url = hubUrl("graphql");
  const socket = createClient({
    url: url.replace(/^http/, "ws"),
    connectionParams: headers,
    retryAttempts: 0,
  });
  return createTransport({
    url,
    headers,
    subscriptionClient: socket,
    enableIncrementalDelivery: false,
    method: "POST",
    supportedMethods: ["POST"],
  });
}
