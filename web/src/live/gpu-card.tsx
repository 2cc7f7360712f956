// One GPU at a glance. Warning colours come from the server's alerts, never from limits of the page's own.
import { useState } from "preact/hooks";

import type { Alert, Gpu, Reason } from "../data/api";
import type { History } from "../data/history";
import { Term, useCatalogue } from "../ui/help";
import { Icon } from "../ui/icon";
import { Meter, Missing, Quantity, Reading, reasonMeanings } from "../ui/reading";
import { seriesStyle } from "../ui/theme";
import { Sparkline } from "./sparkline";

const gauges = [
  { id: "memory_used_bytes", title: "Memory", whole: "memory_total_bytes", alert: "memory" },
  { id: "power_watts", title: "Power", whole: "power_limit_watts", alert: "power" },
  { id: "temperature_celsius", title: "Temp", whole: "temperature_limit_celsius", alert: "temperature" },
  { id: "core_clock_mhz", title: "Clock", whole: "core_clock_max_mhz" },
];

function worstSeverity(alerts: Alert[]) {
  return alerts.some((alert) => alert.severity === "critical")
    ? "critical"
    : alerts.length > 0
      ? "warning"
      : "";
}

function Gauges({ gpu, alerts, history, compact }: Omit<Props, "selected" | "onToggle">) {
  return (
    <div class="gauges">
      <div class="busy" data-metric="busy_percent">
        <Term id="busy_percent" vendor={gpu.vendor}>
          Busy
        </Term>
        <Reading of={gpu} id="busy_percent" />
        <Sparkline history={history} gpu={gpu.index} />
      </div>
      {gauges.map(({ id, title, whole, alert }) => (
        <div
          key={id}
          class={`gauge ${worstSeverity(alerts.filter((firing) => firing.id === alert))}`}
          data-metric={id}
        >
          <Term id={id} vendor={gpu.vendor}>
            {id === "memory_used_bytes" && gpu.unified_memory ? "Memory (shared)" : title}
          </Term>
          <Reading of={gpu} id={id} whole={compact ? undefined : whole} />
          <Meter value={gpu.metrics[id]} whole={gpu.metrics[whole]} />
        </div>
      ))}
    </div>
  );
}

function Unavailable({ reason, note }: { reason: Reason; note: string | null }) {
  return (
    <div class="unavailable">
      <strong>{reason}</strong>
      <p>{note ?? reasonMeanings[reason]}</p>
    </div>
  );
}

function MigInstances({ gpu }: { gpu: Gpu }) {
  return (
    <ul class="mig" aria-label="MIG instances">
      {gpu.mig_instances.map((instance) => (
        <li key={`${instance.gpu_instance}/${instance.compute_instance}`} title={instance.uuid ?? undefined}>
          <span>
            <b>MIG {instance.profile}</b> GI {instance.gpu_instance} · CI {instance.compute_instance}
            {instance.sm_count !== null && ` · ${instance.sm_count} SMs`}
          </span>
          {instance.memory_used_bytes === null ? (
            <Missing reason={undefined} />
          ) : (
            <Quantity value={instance.memory_used_bytes} whole={instance.memory_total_bytes} unit="B" />
          )}
          <Meter value={instance.memory_used_bytes} whole={instance.memory_total_bytes} />
        </li>
      ))}
    </ul>
  );
}

function AllReadings({ gpu }: { gpu: Gpu }) {
  const unsupported = (id: string) => Number(gpu.missing[id] === "unsupported");
  const metrics = [...useCatalogue().values()]
    .filter((metric) => metric.scope === "gpu")
    .sort((a, b) => unsupported(a.id) - unsupported(b.id));
  return (
    <dl class="all-readings">
      {metrics.map(({ id }) => (
        <div key={id} data-metric={id}>
          <dt>
            <Term id={id} vendor={gpu.vendor} />
          </dt>
          <dd>
            <Reading of={gpu} id={id} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface Props {
  gpu: Gpu;
  alerts: Alert[];
  history: History;
  compact: boolean;
  selected: boolean;
  onToggle: () => void;
}

export function GpuCard({ gpu, alerts, history, compact, selected, onToggle }: Props) {
  const [expanded, setExpanded] = useState(false);
  const name = gpu.name ?? "Unknown model";
  return (
    <article
      class={`panel card ${worstSeverity(alerts)}`}
      style={seriesStyle(gpu.index)}
      aria-label={`GPU ${gpu.index}`}
    >
      <h3>
        <button
          type="button"
          class="card-title"
          aria-pressed={selected}
          onClick={onToggle}
          title={`${name}\nClick to pick this GPU for the charts and processes.`}
        >
          <span class="gpu-index">{gpu.index}</span> <span class="gpu-name">{name}</span>
        </button>
        {alerts.length > 0 && <Icon name="warning" />}
      </h3>
      {gpu.unavailable ? (
        <Unavailable reason={gpu.unavailable} note={gpu.note} />
      ) : (
        <>
          <Gauges gpu={gpu} alerts={alerts} history={history} compact={compact} />
          {gpu.mig_instances.length > 0 && <MigInstances gpu={gpu} />}
          {gpu.note && <p class="card-note">{gpu.note}</p>}
        </>
      )}
      <div class="card-foot">
        <span class="address">{gpu.pci_address}</span>
        {gpu.clock_events.map((event) => (
          <span key={event.id} class={event.abnormal ? "chip warning" : "chip"}>
            <Term id="clock_event_reasons" vendor={gpu.vendor}>
              {event.title}
            </Term>
          </span>
        ))}
        <button
          type="button"
          class="disclosure"
          aria-label="All readings"
          aria-expanded={expanded}
          onClick={() => setExpanded(!expanded)}
        >
          <span>All readings</span> <Icon name="chevron" />
        </button>
      </div>
      {expanded && <AllReadings gpu={gpu} />}
    </article>
  );
}
