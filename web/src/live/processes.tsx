// Who is using the GPUs. A process on two GPUs has two rows.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import type { Gpu, Process } from "../data/api";
import { printable } from "../ui/format";
import { Icon } from "../ui/icon";
import { Quantity, reasonMeanings } from "../ui/reading";
import { seriesStyle } from "../ui/theme";

type Row = Process & { gpu: number };
type Key = keyof Row;

interface Column {
  key: Key;
  title: string;
  /** The unit of a figure, which sorts largest first. */
  unit?: string;
  /** What stands in for a null. A column without it is left out when it holds nothing else. */
  unknown?: string;
}

const columns: Column[] = [
  { key: "gpu", title: "GPU" },
  { key: "mig_instance", title: "MIG GI" },
  { key: "pid", title: "PID" },
  { key: "user", title: "User", unknown: "not visible" },
  { key: "name", title: "Name", unknown: "not visible" },
  { key: "type", title: "Type" },
  { key: "busy_percent", title: "Busy", unit: "%" },
  { key: "memory_bytes", title: "Memory", unit: "B", unknown: "unknown" },
  { key: "command", title: "Command" },
];

function compare(a: Row[Key], b: Row[Key], direction: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return (
    direction * (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b)))
  );
}

function cell(row: Row, { key, unit, unknown }: Column): ComponentChildren {
  const value = row[key];
  if (value === null) return <span class="missing">{unknown ?? "–"}</span>;
  if (key === "gpu")
    return (
      <span class="gpu-index" style={seriesStyle(row.gpu)}>
        {value}
      </span>
    );
  if (typeof value === "number") return unit ? <Quantity value={value} unit={unit} /> : value;
  const text = printable(value);
  return (
    <span class="text" title={text}>
      {text}
    </span>
  );
}

function Unlisted({ gpus }: { gpus: Gpu[] }) {
  const reasons = new Set(gpus.flatMap((gpu) => gpu.processes_missing ?? []));
  return (
    <>
      {[...reasons].map((reason) => (
        <p key={reason} class="table-note">
          The processes of GPU{" "}
          {gpus
            .filter((gpu) => gpu.processes_missing === reason)
            .map((gpu) => gpu.index)
            .join(", ")}{" "}
          cannot be listed ({reason}). {reasonMeanings[reason]}
        </p>
      ))}
    </>
  );
}

export function Processes({ gpus }: { gpus: Gpu[] }) {
  const [order, setOrder] = useState<{ key: Key; direction: number }>({ key: "gpu", direction: 1 });
  const rows: Row[] = gpus
    .flatMap((gpu) => gpu.processes.map((process) => ({ ...process, gpu: gpu.index })))
    .sort((a, b) => compare(a[order.key], b[order.key], order.direction) || a.gpu - b.gpu || a.pid - b.pid);
  const shown = columns.filter(({ key, unknown }) => unknown ?? rows.some((row) => row[key] !== null));
  const sortBy = ({ key, unit }: Column) =>
    setOrder({ key, direction: key === order.key ? -order.direction : unit ? -1 : 1 });

  return (
    <div class="panel">
      {rows.length > 0 && (
        <div class="scroller">
          <table class="processes">
            <thead>
              <tr>
                {shown.map((column) => (
                  <th
                    key={column.key}
                    scope="col"
                    data-column={column.key}
                    aria-sort={
                      column.key !== order.key ? undefined : order.direction > 0 ? "ascending" : "descending"
                    }
                  >
                    <button type="button" onClick={() => sortBy(column)}>
                      {column.title}
                      <Icon name="chevron" />
                    </button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={`${row.gpu}/${row.mig_instance}/${row.pid}/${row.type}`}>
                  {shown.map((column) => (
                    <td key={column.key} data-column={column.key}>
                      {cell(row, column)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {rows.length === 0 && gpus.some((gpu) => !gpu.processes_missing) && (
        <p class="table-note">No processes were found.</p>
      )}
      <Unlisted gpus={gpus} />
    </div>
  );
}
