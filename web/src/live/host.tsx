import type { Readings } from "../data/api";
import { Term } from "../ui/help";
import { Meter, Reading } from "../ui/reading";

const figures = [
  { id: "cpu_busy_percent", fullScale: 100 },
  { id: "cpu_iowait_percent", fullScale: 100 },
  { id: "load_average" },
  { id: "ram_used_bytes", whole: "ram_total_bytes" },
  { id: "swap_used_bytes", whole: "swap_total_bytes" },
  { id: "disk_used_bytes", whole: "disk_total_bytes" },
];

export function HostFigures({ host }: { host: Readings }) {
  return (
    <div class="panel host-figures">
      {figures.map(({ id, whole, fullScale }) => (
        <div key={id} data-metric={id}>
          <Term id={id} />
          <Reading of={host} id={id} whole={whole} />
          <Meter value={host.metrics[id]} whole={whole ? host.metrics[whole] : fullScale} />
        </div>
      ))}
    </div>
  );
}
