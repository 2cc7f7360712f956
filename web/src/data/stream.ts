// The stream of samples, which notices by itself that the server is gone and keeps trying.
import { eventsUrl, type Status } from "./api";

const retryMs = 1500;
const shortestPatienceMs = 5000;
// setTimeout fires at once when given more.
const longestTimerMs = 2 ** 31 - 1;

interface Listener {
  /** `first` is set on the first sample of each connection. */
  onSample(status: Status, first: boolean): void;
  onLost(): void;
}

/** Returns the function that stops it. */
export function followSamples(listener: Listener): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;

  function after(delayMs: number, action: () => void) {
    clearTimeout(timer);
    timer = setTimeout(action, Math.min(delayMs, longestTimerMs));
  }

  // EventSource's own retry is no use: it gives up for good on a proxy's 502, and waits for ever on a
  // connection that is open but silent, as after a dropped tunnel or a frozen server.
  function lose() {
    source?.close();
    listener.onLost();
    after(retryMs, connect);
  }

  function connect() {
    let first = true;
    source = new EventSource(eventsUrl);
    source.onerror = lose;
    source.onmessage = (event: MessageEvent<string>) => {
      const status = JSON.parse(event.data) as Status;
      after(status.longest_gap_ms + Math.max(2000, status.interval_ms), lose);
      listener.onSample(status, first);
      first = false;
    };
    after(shortestPatienceMs, lose);
  }

  connect();
  return () => {
    clearTimeout(timer);
    source?.close();
  };
}
