// Runs a request until it succeeds.
import { useEffect, useState } from "preact/hooks";

const retryMs = 3000;

/**
 * Starts again whenever `request` changes, and keeps the last answer meanwhile. A null request waits.
 * `error` says why the last try failed.
 */
export function useRequest<T>(request: ((signal: AbortSignal) => Promise<T>) | null) {
  const [state, setState] = useState<{ answer?: T; error?: string }>({});
  useEffect(() => {
    if (!request) return;
    const abort = new AbortController();
    let timer: number | undefined;
    const attempt = () => {
      request(abort.signal).then(
        (answer) => !abort.signal.aborted && setState({ answer }),
        (error: Error) => {
          if (abort.signal.aborted) return;
          setState(({ answer }) => ({ answer, error: error.message }));
          timer = setTimeout(attempt, retryMs);
        },
      );
    };
    attempt();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [request]);
  return state;
}
