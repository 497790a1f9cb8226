import { createClient } from "graphql-ws";
import { useEffect, useEffectEvent, useState } from "react";
import { retryFailed } from "./hooks";
import { type Failure, HubError, hubUrl, type Operation } from "./request";

const socket = createClient({ url: hubUrl("graphql").replace(/^http/, "ws"), retryAttempts: 0 });
const RETRY_MS = 2000;

// The hub is back, so what could not be read meanwhile is read again.
socket.on("connected", () => retryFailed());

/**
 * Follows a subscription until it ends, or `key` changes; a null key follows nothing. After a lost connection it
 * asks `variables` again, so they can say where to go on. Gives the error that holds it up, if any.
 */
export function useLive<Result, Variables>(
  operation: Operation<Result, Variables>,
  key: string | null,
  variables: () => NoInfer<Variables>,
  onNext: (result: Result) => void,
): HubError | null {
  const [error, setError] = useState<HubError | null>(null);
  const currentVariables = useEffectEvent(variables);
  const deliver = useEffectEvent(onNext);

  useEffect(() => {
    if (key === null) return;
    let stop = () => {};
    const fail = (failure: HubError) => {
      stop();
      setError(failure);
      if (failure.code !== "UNAVAILABLE") return;
      const timer = setTimeout(start, RETRY_MS);
      stop = () => clearTimeout(timer);
    };
    const start = () => {
      stop = socket.subscribe<Result>(
        { query: String(operation), variables: currentVariables() as Record<string, unknown> },
        {
          next: ({ data, errors }) => {
            if (errors?.[0]) return fail(HubError.of(errors[0] as Failure));
            setError(null);
            if (data) deliver(data);
          },
          error: (cause) =>
            fail(
              Array.isArray(cause)
                ? HubError.of(cause[0])
                : new HubError("UNAVAILABLE", "The connection to the hub was lost. Trying again."),
            ),
          complete: () => {},
        },
      );
    };
    const forget = socket.on("connected", () => setError(null));
    start();
    return () => {
      forget();
      stop();
    };
  }, [operation, key]);

  return error;
}
