// What the viewer should know before reading any figure.
import type { Status } from "../data/api";
import { formatClock, formatDuration } from "./format";
import { Icon } from "./icon";

export function LostServer({ status }: { status: Status | undefined }) {
  return (
    <p class="lost-server" role="alert">
      <strong>{status ? "Lost the server." : "Cannot reach the server."}</strong>{" "}
      {status && `The figures below are from ${formatClock(status.time_ms)}. `}
      Reconnecting…
    </p>
  );
}

export function DriverReleased() {
  return (
    <div class="notice warning" role="status">
      <Icon name="info" />
      <p>
        <strong>The monitor has let go of the driver,</strong> so that a GPU can be reset. Readings return
        when it is told to pick the driver up again.
      </p>
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (notes.length === 0) return null;
  return (
    <div class="notice">
      <Icon name="info" />
      <div>
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </div>
    </div>
  );
}

export function Alerts({ status }: { status: Status }) {
  const criticalFirst = [...status.alerts].sort(
    (a, b) => Number(b.severity === "critical") - Number(a.severity === "critical"),
  );
  return (
    <ul class="alerts" aria-label="Alerts" aria-live="polite" aria-relevant="additions">
      {criticalFirst.map((alert) => (
        <li key={`${alert.id}/${alert.gpu}`} class={`notice ${alert.severity}`}>
          <Icon name="warning" />
          <p>
            <span class="severity">{alert.severity}</span> <strong>{alert.summary}</strong>{" "}
            <span class="action">{alert.action}</span>
          </p>
          <time title={`Since ${new Date(alert.since_ms).toLocaleString()}`}>
            for {formatDuration(status.time_ms - alert.since_ms)}
          </time>
        </li>
      ))}
    </ul>
  );
}
