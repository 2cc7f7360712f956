// The GPUs taken together. A total that leaves a GPU out says so.
import type { Gpu } from "../data/api";
import { Term, useCatalogue } from "../ui/help";
import { Quantity } from "../ui/reading";

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const totals = [
  { id: "busy_percent", title: "Mean busy", combine: (values: number[]) => sum(values) / values.length },
  { id: "memory_used_bytes", title: "Memory", whole: "memory_total_bytes", combine: sum },
  { id: "power_watts", title: "Power", whole: "power_limit_watts", combine: sum },
  { id: "temperature_celsius", title: "Hottest", combine: (values: number[]) => Math.max(...values) },
];

const known = (gpus: Gpu[], id: string) => gpus.flatMap((gpu) => gpu.metrics[id] ?? []);

export function Totals({ gpus }: { gpus: Gpu[] }) {
  const catalogue = useCatalogue();
  return (
    <ul class="totals">
      {totals.map(({ id, title, whole, combine }) => {
        const counted = gpus.filter((gpu) => gpu.metrics[id] !== undefined);
        if (counted.length === 0) return null;
        const wholes = whole ? known(counted, whole) : [];
        return (
          <li key={id}>
            <Term id={id}>{title}</Term>{" "}
            <Quantity
              value={combine(known(counted, id))}
              whole={wholes.length === counted.length ? sum(wholes) : null}
              unit={catalogue.get(id)?.unit ?? null}
            />
            {counted.length < gpus.length && (
              <small>
                {" "}
                ({counted.length} of {gpus.length} GPUs)
              </small>
            )}
          </li>
        );
      })}
    </ul>
  );
}
